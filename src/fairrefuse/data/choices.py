"""Choices that only the user can make, and the one stop that asks for them all."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.cohort import Finding
from fairrefuse.data.formats.delimited import abridge, name_key


class ChoiceNeededError(FairReFuseError):
    """`suggested` is the likeliest answer, as `attribute` or keys of `reading`. None is to be filled in."""

    def __init__(self, message: str, **suggested: Any) -> None:
        super().__init__(message)
        self.suggested = suggested

    def added_to(self, chosen: Mapping[str, Any]) -> dict[str, Any]:
        """The suggested keys, where a list or a mapping keeps what has been `chosen` for it."""
        return {key: _added(chosen.get(key), value) for key, value in self.suggested.items()}


def _added(earlier: Any, value: Any) -> Any:
    if isinstance(value, list):
        return list(dict.fromkeys([*(earlier or ()), *value]))
    if isinstance(value, dict):
        return {**(earlier or {}), **{key: _added((earlier or {}).get(key), value[key]) for key in value}}
    return value


def matching(columns: Collection[str], patterns: Collection[str]) -> list[str]:
    """The columns that `patterns` lists, by name or as a shell pattern, in any letter case."""
    names = {name_key(pattern) for pattern in patterns if not set(pattern) & set("*?[")}
    return [
        column
        for column in columns
        if column in patterns
        or name_key(column) in names
        or any(fnmatchcase(column.casefold(), pattern.casefold()) for pattern in patterns)
    ]


def as_one(errors: Sequence[ChoiceNeededError]) -> ChoiceNeededError:
    """One error with every message and every suggestion."""
    suggested: dict[str, Any] = {}
    for error in errors:
        suggested |= error.added_to(suggested)
    return ChoiceNeededError("\n".join(dict.fromkeys(map(str, errors))), **suggested)


def require_settled(findings: Iterable[Finding], accept: Collection[str]) -> list[Finding]:
    """The findings, with the stops whose kinds are in `accept` marked as overridden.

    Raises:
        ChoiceNeededError: For all the other stops together.
    """
    settled = [
        replace(finding, overridden_by="reading.accept")
        if finding.stops and finding.kind in accept
        else finding
        for finding in findings
    ]
    if stops := [_as_error(finding) for finding in settled if finding.stops]:
        raise as_one(stops)
    return settled


def _as_error(stop: Finding) -> ChoiceNeededError:
    parts = [
        stop.message,
        stop.detail,
        f"({abridge(stop.samples)})" if stop.samples else "",
        f"If the data is right as it is, list {stop.kind} in `reading.accept` (--accept); the report says so.",
    ]
    return ChoiceNeededError(" ".join(filter(None, parts)), **(stop.settings or {"accept": [stop.kind]}))
