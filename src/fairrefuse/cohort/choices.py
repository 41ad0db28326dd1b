"""Choices that only the user can make, and the one stop that asks for them all."""

import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.finding import Finding
from fairrefuse.config.options import as_options

_MOST_ATTEMPTS = 10
Outcome = TypeVar("Outcome")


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
        suggested: dict[str, Any] = {}
        for stop in stops:
            suggested |= stop.added_to(suggested)
        raise ChoiceNeededError("\n".join(dict.fromkeys(map(str, stops))), **suggested)
    return settled


def _as_error(stop: Finding) -> ChoiceNeededError:
    parts = [
        stop.message,
        stop.detail,
        f"({abridge(stop.samples)})" if stop.samples else "",
        f"If the data is right, list {stop.kind} in `reading.accept` (--accept); the report says so.",
    ]
    return ChoiceNeededError(" ".join(filter(None, parts)), **(stop.settings or {"accept": [stop.kind]}))


def asking_once(attempt: Callable[[Mapping[str, Any]], Outcome], chosen: Mapping[str, Any]) -> Outcome:
    """What `attempt({})` gives. If it needs a choice, one error asks for all that it needs.

    To find those, `attempt` is called again with the likeliest answers, which add to the `chosen` settings.
    """
    needed: list[ChoiceNeededError] = []
    suggested: dict[str, Any] = {}
    for _ in range(_MOST_ATTEMPTS):
        try:
            outcome = attempt(suggested)
        except ChoiceNeededError as error:
            needed.append(error)
            earlier, suggested = suggested, suggested | error.added_to({**chosen, **suggested})
            if None in suggested.values() or suggested == earlier:
                break
        except FairReFuseError:
            if not needed:
                raise
            break
        else:
            if not needed:
                return outcome
            break
    lines = dict.fromkeys(line for error in needed for line in str(error).split("\n"))
    raise ChoiceNeededError("\n".join(lines), **suggested)


def with_command(
    error: ChoiceNeededError, command: Iterable[object], choices: Mapping[str, Any]
) -> FairReFuseError:
    """The error, ending in a line that runs `command` with the `choices` as its options."""
    words = [str(word) for word in command if word is not None]
    lead = "Fill in VALUE, and run" if None in choices.values() else "If that fits your data, run"
    return FairReFuseError(f"{error}\n{lead}:\n{shlex.join(['fairrefuse', *words, *as_options(choices)])}")
