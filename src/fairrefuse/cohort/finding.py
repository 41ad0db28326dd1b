"""The one type for everything that reading and checking have to say about the data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fairrefuse.cohort.ids import natural_order

Consequence = Literal["noted", "set_aside", "stops"]
# The kind of the findings that only say what became of a file, column, row or cell.
ACCOUNT = "account"


@dataclass(frozen=True)
class Finding:
    """A fact about the data, shown by `fairrefuse check` and in the report.

    Args:
        kind: A short key for scripts and for `--accept`, such as `unlisted`.
        message: One sentence. Reports show it, so it must not contain anyone's id.
        warning: Whether it is shown as a warning. If not, it is a note.
        samples: The ids that it concerns. Reports never show them.
        consequence: `noted` changes nothing, `set_aside` means that some data is not used, and `stops`
            ends the run before training, unless `reading.accept` lists the kind.
        settings: What settles a stop, or brings back what was set aside, as `attribute` or keys of
            `reading`: `{"missing": ["phq9=99"]}`. A value of None is for the user to fill in.
        overridden_by: The parameter with which the user overruled the consequence, if they did.
        detail: More for the terminal, where people and files may be named. Reports never show it.
        source: The file, folder or modality that it concerns.
        unit: For a line of the account: `file`, `sheet`, `column`, `row`, `cell` or `sample`.
        count: How many of that unit.
        names: Their names, if they have any.
        parameter: The key of params.yaml that changes what became of them.

    Example:
        >>> Finding("clipped", "Some recordings are clipped.", samples=("p01", "p07")).warning
        True
    """

    kind: str
    message: str
    warning: bool = True
    samples: tuple[str, ...] = ()
    consequence: Consequence = "noted"
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    overridden_by: str = ""
    detail: str = ""
    source: str = ""
    unit: str = ""
    count: int = 0
    names: tuple[str, ...] = ()
    parameter: str = ""

    @property
    def stops(self) -> bool:
        """Whether the run must end."""
        return self.consequence == "stops" and not self.overridden_by

    @property
    def used(self) -> bool:
        """Whether the data that it concerns is still used."""
        return self.consequence != "set_aside" or bool(self.overridden_by)

    def to_json(self) -> dict[str, Any]:
        """Its entry in data/findings.json, under `account` or `findings`."""
        if self.kind == ACCOUNT:
            what = {"source": self.source, "unit": self.unit, "count": self.count, "names": list(self.names)}
            return what | {"role": self.message, "used": self.used, "parameter": self.parameter}
        keys = ("kind", "message", "warning", "samples", "consequence", "settings", "overridden_by", "detail")
        return {key: getattr(self, key) for key in keys} | {"samples": list(self.samples)}


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for those that differ only in what they list, whichever order threads reported them in."""
    alike: dict[Finding, list[Finding]] = {}
    for finding in findings:
        alike.setdefault(replace(finding, samples=(), names=(), count=0), []).append(finding)
    joined = []
    for finding, parts in alike.items():
        samples = sorted({sample for part in parts for sample in part.samples}, key=natural_order)
        names = dict.fromkeys(name for listed in sorted({part.names for part in parts}) for name in listed)
        count = len(names) or sum(part.count for part in parts)
        joined.append(replace(finding, samples=tuple(samples), names=tuple(names), count=count))
    return joined
