"""Reading settings into the schema, with errors that name the key."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.migrations import migrate_params
from fairrefuse.base.yaml_limits import read_yaml
from fairrefuse.config.params import Params
from fairrefuse.config.types import Section

Parsed = TypeVar("Parsed", bound=Section)


def load_params(path: Path = paths.PARAMS) -> Params:
    """A study's parameters, from a params.yaml of this or any earlier release."""
    return parse_params_file(read_yaml(path), path)


def parse_params_file(content: Any, path: Path) -> Params:
    """The same, from the `content` that the file at `path` has or is about to get."""
    return parse_params(Params, migrate_params(content), origin=str(path))


def parse_params(schema: type[Parsed], content: Any, *, origin: str, under: str = "") -> Parsed:
    """`content` as an instance of `schema`.

    Args:
        schema: `Params`, one of its blocks, or a plugin's own `Parameters`.
        content: Plain data. Missing keys get their defaults.
        origin: Where it came from, to start an error's message.
        under: The key that holds `content`, if that is not the whole file.
    """
    try:
        return schema.model_validate(content)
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
