"""What a scanned cohort is like. A check takes a `Scan`, and yields findings and tables.

To add one, write its file here and list it in `CHECKS` of steps/check.py.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from fairrefuse.cohort.finding import Finding

Cell = str | int | float | None


@dataclass(frozen=True)
class Table:
    """Reports show it, so it holds no ids and describes no small group, unless it is `private`."""

    title: str
    columns: list[str]
    rows: list[list[Cell]]
    private: bool = False  # for the terminal alone


Observations = Iterator[Finding | Table]
