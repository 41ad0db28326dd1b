"""Reading params.yaml into a model, with errors that name the key."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from fairrefuse.core import paths
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.yaml_limits import read_yaml


class Section(BaseModel):
    """A block of params.yaml, read whole: a key that it does not know is a mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True)


class View(Section):
    """The keys that one stage reads. dvc.yaml tracks exactly these for it."""

    model_config = ConfigDict(extra="ignore")


def distinct(values: Sequence[Any]) -> Sequence[Any]:
    if len(set(values)) < len(values):
        raise ValueError("each entry may appear only once")
    return values


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


Count = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=1)]
Natural = Annotated[int, BeforeValidator(_not_a_flag), Field(ge=0, lt=2**32)]
Amount = Annotated[float, BeforeValidator(_not_a_flag), Field(ge=0)]
Share = Annotated[Amount, Field(le=1)]
# Names become paths, stage names and shell words.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
Modalities = Annotated[list[Name], Field(min_length=1), AfterValidator(distinct)]
Seeds = Annotated[list[Natural], Field(min_length=1), AfterValidator(distinct)]

# The values of each plugin's own parameters, by the plugin's name.
PluginValues = dict[Name, dict[str, Any]]

ParamsT = TypeVar("ParamsT", bound=Section)


def load_params(model: type[ParamsT], path: Path = paths.PARAMS) -> ParamsT:
    return parse_params(model, read_yaml(path), origin=str(path))


def parse_params(model: type[ParamsT], content: Any, *, origin: str, under: str = "") -> ParamsT:
    """`under` is the key that holds `content`, if that is not the whole file."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        faults = "; ".join(_describe(fault, under) for fault in error.errors())
        raise FairReFuseError(f"{origin}: {faults}.") from None


def _describe(fault: Any, under: str) -> str:
    key = ".".join(str(part) for part in (under, *fault["loc"]) if part != "")
    if fault["type"] == "extra_forbidden":
        return f"`{key}` is not a parameter: check its spelling, or remove it"
    reason = fault["msg"].removeprefix("Value error, ")
    reason = reason[0].lower() + reason[1:]
    if isinstance(fault["input"], dict) or not key:
        return f"`{key}`: {reason}" if key else reason
    return f"`{key}` is {fault['input']!r:.200}: {reason}"
