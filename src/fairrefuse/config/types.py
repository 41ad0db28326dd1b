"""The kinds of block and of value that the schema is built from."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Item = TypeVar("Item")


class Section(BaseModel):
    """A block of settings, read whole: a key that it does not know is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class Settings(Section):
    """A block of params.yaml. The docstring under each key describes it."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class View(Section):
    """Some keys of a stored document. The others are passed over."""

    model_config = ConfigDict(extra="ignore")


def _distinct(values: Sequence[Any]) -> Sequence[Any]:
    if len(set(values)) < len(values):
        raise ValueError("each entry may appear only once")
    return values


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _flag_as_word(value: Any) -> Any:
    """YAML reads a bare `yes` as a flag."""
    return str(value).lower() if isinstance(value, bool) else value


_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "w": 604800}


def seconds_in(duration: str) -> float:
    """The length of a duration such as 14d."""
    found = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(s|min|h|d|w)(?:ours?|ays?|eeks?)?", duration.strip().lower())
    if not found or float(found[1]) * _SECONDS[found[2]] > 100 * 365 * 86400:
        raise ValueError("write a number and one of s, min, h, d or w, as in 14d, of at most 100 years")
    return float(found[1]) * _SECONDS[found[2]]


def _duration(text: str) -> str:
    seconds_in(text)
    return text


Duration = Annotated[str, AfterValidator(_duration)]
Count = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=1)]
Natural = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=0, lt=2**32)]
Amount = Annotated[float, BeforeValidator(_not_a_flag), Field(ge=0)]
Share = Annotated[Amount, Field(le=1)]
Word = Annotated[str, BeforeValidator(_flag_as_word)]
# Names become paths, stage names and shell words.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Distinct = Annotated[list[Item], AfterValidator(_distinct)]
OneOrMore = Annotated[list[Item], Field(min_length=1), AfterValidator(_distinct)]
