"""What a check returns."""

from dataclasses import dataclass, field

from fairrefuse.cohort.cohort import Finding

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Reports show it, so it holds no ids and describes no small group, unless it is `private`."""

    title: str
    columns: list[str]
    rows: list[list[Cell]]
    private: bool = False  # for the terminal alone


@dataclass(frozen=True)
class Result:
    findings: list[Finding] = field(default_factory=list)
    table: Table | None = None
