"""Small pieces of messages."""

from collections.abc import Collection
from itertools import islice
from typing import Any

from fairrefuse.base.errors import printable

NAMED_ON_TERMINAL = 20


def abridge(names: Collection[str], most: int = 12) -> str:
    shown = ", ".join(islice(names, most))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_names(finding: dict[str, Any]) -> str:
    """A stored finding for the terminal, where people may be named."""
    names = abridge(finding["samples"], NAMED_ON_TERMINAL)
    return printable(f"{finding['message']} ({names})" if names else finding["message"])
