"""A table, which the page, CSV, LaTeX and the terminal each draw in their own way."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.plain import as_row
from fairrefuse.base.spreadsheet import write_csv

Row = dict[str, Any]  # by column: text, a number, None or an Estimate

_BESIDE_A_VALUE = ("low", "high", "verdict", "group", "more_people")


@dataclass(frozen=True)
class Table:
    """Rows that all have the same columns, with the number of decimals to show."""

    title: str
    rows: list[Row]
    decimals: int = 2
    column_decimals: Mapping[str, int] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0])

    def places(self, column: str) -> int:
        return self.column_decimals.get(column, self.decimals)

    def only(self, **wanted: Iterable[str]) -> Self:
        """The rows whose cell in each named column is among the given values."""
        rows = [row for row in self.rows if all(row[column] in values for column, values in wanted.items())]
        return replace(self, rows=rows)

    def without(self, *columns: str) -> Self:
        rows = [{column: cell for column, cell in row.items() if column not in columns} for row in self.rows]
        return replace(self, rows=rows)


def rows_of(results: Iterable[object]) -> list[Row]:
    """One row for each of an assessment's typed results."""
    return [as_row(result) for result in results]


def pick(cells: Mapping[str, Any], columns: Iterable[str]) -> Row:
    """Those of the `columns` that there are, in the order asked for."""
    return {column: cells[column] for column in columns if column in cells}


def write_rows(rows: Sequence[Row], path: Path) -> None:
    """Write CSV. An estimate takes several columns; an undefined value is empty, an infinite limit `inf`."""
    flat = [dict(_flattened(row)) for row in rows]
    header: list[str] = max(map(list, flat), key=len)
    write_csv(header, ([row.get(column) for column in header] for row in flat), path)


def _flattened(row: Row) -> Iterator[tuple[str, object]]:
    for column, cell in row.items():
        if isinstance(cell, Estimate):
            if cell.high is None and cell.low is not None:
                cell = replace(cell, high=math.inf)
            yield column, cell.value
            yield from ((f"{column}_{key}", part) for key, part in pick(vars(cell), _BESIDE_A_VALUE).items())
        else:
            yield column, cell
