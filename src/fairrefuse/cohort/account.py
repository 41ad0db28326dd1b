"""The account of a source: everything in it is either used or named, with the reason."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from fairrefuse.base.names import matching
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.cohort import Finding, Use


@dataclass(frozen=True)
class Account:
    """Where readers record what they did with one `source`, a file or folder."""

    source: str = ""
    uses: list[Use] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    _named: set[Use] = field(default_factory=set)  # a folder's files each report the same columns

    def of(self, source: str) -> "Account":
        """The same account, for another file."""
        return replace(self, source=source)

    def use(self, unit: str, which: Collection[str] | int, role: str, parameter: str = "") -> None:
        """`which` is their names or, if they have none, their number."""
        self._add(unit, which, role, True, parameter)

    def set_aside(self, unit: str, which: Collection[str] | int, reason: str, parameter: str = "") -> None:
        self._add(unit, which, reason, False, parameter)

    def warn(self, kind: str, message: str, samples: Iterable[str] = ()) -> None:
        self.findings.append(Finding(kind, message, samples=tuple(samples)))

    def note(self, kind: str, message: str, samples: Iterable[str] = ()) -> None:
        self.findings.append(Finding(kind, message, warning=False, samples=tuple(samples)))

    def stop(
        self, kind: str, message: str, samples: Iterable[str] = (), *, detail: str = "", **settings: Any
    ) -> None:
        """Record that nothing may train until `settings` are given. Reading goes on, to find the other stops."""
        self.findings.append(
            Finding(kind, message, True, tuple(samples), "stops", settings=settings, detail=detail)
        )

    def overridden(self, kind: str, message: str, parameter: str) -> None:
        """Record that the user's `parameter` overruled a safe default, so that the report names it."""
        self.findings.append(Finding(kind, message, overridden_by=parameter))

    def set_aside_unless_kept(
        self, kind: str, columns: Collection[str], reason: str, keep: Collection[str]
    ) -> list[str]:
        """The `columns` to drop: those that `keep` does not name. `reason` is as in "a copy of the label"."""
        kept = matching(columns, keep)
        dropped = [column for column in columns if column not in kept]
        self.set_aside("column", dropped, reason, "reading.keep")
        if dropped:
            message = (
                f"Set aside as {reason}: {abridge(dropped, 12)}. `reading.keep` (--keep) overrides this."
            )
            self.findings.append(Finding(kind, message, consequence="set_aside", settings={"keep": dropped}))
        if kept:
            message = f"Used at the user's request, though found to be {reason}: {abridge(kept, 12)}."
            self.findings.append(
                Finding(kind, message, consequence="set_aside", overridden_by="reading.keep")
            )
        return dropped

    def _add(self, unit: str, which: Collection[str] | int, role: str, used: bool, parameter: str) -> None:
        number, names = (which, ()) if isinstance(which, int) else (len(which), tuple(which))
        entry = Use(self.source, unit, number, names, role, used, parameter)
        if number and entry not in self._named:
            self.uses.append(entry)
            if names:
                self._named.add(entry)


def merged(uses: Iterable[Use]) -> list[Use]:
    """One entry for each use of a source, whichever order threads reported them in."""
    alike: dict[Use, list[Use]] = {}
    for use in uses:
        alike.setdefault(replace(use, count=0, names=()), []).append(use)
    sources = list(dict.fromkeys(use.source for use in alike))
    entries = []
    for key, parts in alike.items():
        names = tuple(dict.fromkeys(name for own in sorted({it.names for it in parts}) for name in own))
        entries.append(replace(key, names=names, count=len(names) or sum(it.count for it in parts)))
    return sorted(entries, key=lambda use: (sources.index(use.source), not use.used, use.unit, use.role))
