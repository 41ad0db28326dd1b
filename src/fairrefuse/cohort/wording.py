"""Small pieces of the messages about a source."""

from typing import Any

from fairrefuse.base.errors import printable
from fairrefuse.reading.delimited import abridge

NAMED_ON_TERMINAL = 20


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def with_names(finding: dict[str, Any]) -> str:
    """A stored finding for the terminal, where people may be named."""
    names = abridge(finding["samples"], NAMED_ON_TERMINAL)
    return printable(f"{finding['message']} ({names})" if names else finding["message"])
