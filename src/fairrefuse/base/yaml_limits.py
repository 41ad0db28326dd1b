"""Refusing YAML that would exhaust the stack or the memory, before any of it is built."""

from pathlib import Path
from typing import Any

import yaml

from fairrefuse.base.errors import FairReFuseError

MOST_BYTES = 4_000_000
MOST_LEVELS = 30
# An alias repeats its anchor, so a few lines can stand for billions of values.
MOST_REPEATED_VALUES = 100_000


def read_yaml(file: Path) -> Any:
    """The file's content as plain data."""
    return parse_yaml(checked_yaml(file), file)


def parse_yaml(text: bytes, file: Path) -> Any:
    """`text` as plain data. It must be within the limits; `file` is named in errors."""
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        raise _invalid(file, error) from None


def checked_yaml(file: Path) -> bytes:
    """The file's bytes, if they are YAML within the limits."""
    if not file.is_file():
        raise FairReFuseError(f"{file} is not here. Run this in a study's folder.")
    if file.stat().st_size > MOST_BYTES:
        raise FairReFuseError(f"{file} is larger than {MOST_BYTES // 10**6} MB. Restore it from git.")
    text = file.read_bytes()
    try:
        _require_small_tree(text, file)
    except yaml.YAMLError as error:
        raise _invalid(file, error) from None
    return text


def _invalid(file: Path, error: Exception) -> FairReFuseError:
    return FairReFuseError(f"{file} is not valid YAML: {error}")


def _require_small_tree(text: bytes, file: Path) -> None:
    anchors: dict[str | None, tuple[float, int]] = {}  # the number of values under each, and its height
    unclosed: list[tuple[str | None, float]] = []  # each open list or mapping, with the count at its start
    deepest = [0]  # the lowest level reached under each of them
    values = repeated = 0.0
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, values))
            deepest.append(len(unclosed))
            anchors[event.anchor] = (float("inf"), 0)  # an alias inside it would repeat it for ever
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), reached = unclosed.pop(), deepest.pop()
            anchors[anchor] = (values - before, reached - len(unclosed))
            deepest[-1] = max(deepest[-1], reached)
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchors.get(event.anchor, (1, 0))
            values, repeated = values + size, repeated + size
            deepest[-1] = max(deepest[-1], len(unclosed) + height)
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor] = (1, 0)
            values += 1
        line = event.start_mark.line + 1 if event.start_mark else 1
        if deepest[-1] > MOST_LEVELS:
            raise FairReFuseError(
                f"{file}, line {line}, is nested more than {MOST_LEVELS} levels deep. "
                "Check its brackets and indentation."
            )
        if repeated > MOST_REPEATED_VALUES:
            raise FairReFuseError(
                f"{file}, line {line}: its aliases (*name) repeat more than "
                f"{MOST_REPEATED_VALUES:,} values. Write the values out."
            )
