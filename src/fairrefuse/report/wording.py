"""How numbers and names are written, the same in every output."""

from collections.abc import Mapping
from typing import Any

DECIMALS = 6
UNDEFINED = "undefined"


def rounded(content: Any) -> Any:
    """Drop the last bits of every float, which differ between CPUs."""
    if isinstance(content, float):
        return round(float(content), DECIMALS) + 0.0
    if isinstance(content, Mapping):
        return {key: rounded(value) for key, value in content.items()}
    if isinstance(content, list | tuple):
        return [rounded(value) for value in content]
    return content


def number(value: float | None, decimals: int = 2) -> str:
    return UNDEFINED if value is None else f"{value:z.{decimals}f}"


def interval(estimate: Mapping[str, Any], decimals: int = 2) -> str:
    low, high = estimate["low"], estimate["high"]
    if low is None:
        return ""
    return f"[{number(low, decimals)}, {'inf' if high is None else number(high, decimals)}]"


def with_interval(estimate: Mapping[str, Any], decimals: int = 2) -> str:
    return f"{number(estimate['value'], decimals)} {interval(estimate, decimals)}".rstrip()


def printable(text: str) -> str:
    """A user's text with its control characters spelled out, so that it cannot drive a terminal."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)
