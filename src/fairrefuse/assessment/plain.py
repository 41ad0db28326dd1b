"""Typed results as the plain data that JSON files and tables hold."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

DECIMALS = 6

# As a field's metadata: its own keys stand beside those of its owner, or it has no key while it is None.
INLINE, OPTIONAL = {"inline": True}, {"optional": True}

Content = TypeVar("Content")


def as_row(result: Any) -> dict[str, Any]:
    """A result's cells by column name. The cells themselves, such as estimates, stay as they are."""
    row: dict[str, Any] = {}
    for column in fields(result):
        cell = getattr(result, column.name)
        if cell is None and column.metadata:
            continue
        if column.metadata.get("inline"):
            row |= as_row(cell) if is_dataclass(cell) else cell
        else:
            row[column.name] = cell
    return row


def as_json(content: Any) -> Any:
    """Any result as dictionaries, lists and scalars. One that has a `json_row` method chooses its keys."""
    if is_dataclass(content):
        content = content.json_row() if hasattr(content, "json_row") else as_row(content)
    if isinstance(content, dict):
        return {key: as_json(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [as_json(value) for value in content]
    return content


def rounded(content: Content) -> Content:
    """The same result without the last bits of every float, which differ between CPUs."""
    result: Any = content
    if isinstance(content, float):
        result = round(float(content), DECIMALS) + 0.0
    elif isinstance(content, dict):
        result = {key: rounded(value) for key, value in content.items()}
    elif isinstance(content, list | tuple):
        result = [rounded(value) for value in content]
    elif is_dataclass(content) and not isinstance(content, type):
        result = replace(content, **{name: rounded(value) for name, value in vars(content).items()})
    return result
