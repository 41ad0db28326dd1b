"""How readers add findings, so that everything in a source is either used or named, with the reason."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from fairrefuse.base.names import matching
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.finding import ACCOUNT, Consequence, Finding


@dataclass(frozen=True)
class Account:
    """Appends to `findings`, on behalf of one `source`: a file or a folder."""

    source: str = ""
    findings: list[Finding] = field(default_factory=list)
    _named: set[Finding] = field(default_factory=set)  # a folder's files each report the same columns

    @classmethod
    def resumed(cls, findings: list[Finding], source: str) -> "Account":
        """The account of the first file in `findings`, which lists the people, or else of `source`."""
        return cls(
            next((finding.source for finding in findings if finding.kind == ACCOUNT), source), findings
        )

    def of(self, source: str) -> "Account":
        """The same account, for another file."""
        return replace(self, source=source)

    def use(self, unit: str, which: Collection[str] | int, role: str, parameter: str = "") -> None:
        """Record what some units are used as. `which` is their names or, if they have none, their number."""
        self._add(unit, which, role, "noted", parameter)

    def set_aside(self, unit: str, which: Collection[str] | int, reason: str, parameter: str = "") -> None:
        """Record why some units are not used."""
        self._add(unit, which, reason, "set_aside", parameter)

    def warn(self, kind: str, message: str, samples: Iterable[str] = ()) -> None:
        self.findings.append(Finding(kind, message, samples=tuple(samples)))

    def note(self, kind: str, message: str, samples: Iterable[str] = ()) -> None:
        self.findings.append(Finding(kind, message, warning=False, samples=tuple(samples)))

    def stop(
        self, kind: str, message: str, samples: Iterable[str] = (), *, detail: str = "", **settings: Any
    ) -> None:
        """Record that nothing may train without `settings`. Reading goes on, to find the other stops."""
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

    def _add(
        self, unit: str, which: Collection[str] | int, role: str, consequence: Consequence, parameter: str
    ) -> None:
        count, names = (which, ()) if isinstance(which, int) else (len(which), tuple(which))
        line = Finding(
            ACCOUNT,
            role,
            False,
            (),
            consequence,
            source=self.source,
            unit=unit,
            count=count,
            names=names,
            parameter=parameter,
        )
        if count and line not in self._named:
            self.findings.append(line)
            if names:
                self._named.add(line)
