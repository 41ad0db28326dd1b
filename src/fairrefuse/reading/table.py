"""One type for a table from any file or DataFrame, with each column read as numbers or as text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.delimited import Delimited, header_names, refuse_repeats
from fairrefuse.reading.files import File
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.numbers import Decimal, is_mostly_numbers, parse_numbers
from fairrefuse.reading.numeric_table import plain_numbers, read_cells, read_if_regular, to_numbers
from fairrefuse.reading.table_file import PARQUET, open_table, read_parquet, table_suffix
from fairrefuse.reading.tidying import tidied
from fairrefuse.reading.times import is_date


@dataclass(frozen=True)
class Columns:
    """Some columns of a `Table`, each read as numbers or as text.

    Args:
        numeric: The names of those that are numbers.
        values: Their cells, as [row, column], with NaN where missing.
        text: The other columns' trimmed cells.
    """

    numeric: Sequence[str]
    values: np.ndarray
    text: pd.DataFrame

    def column(self, name: str) -> pd.Series:
        if name in self.text:
            return self.text[name]
        return pd.Series(self.values[:, self.numeric.index(name)], name=name)

    def without_codes(self, missing: MissingCodes, columns: Collection[str]) -> "Columns":
        values = missing.in_numbers(self.values, [name if name in columns else None for name in self.numeric])
        words = {name: missing.in_text(self.text[name]) for name in self.text if name in columns}
        return Columns(self.numeric, values, self.text.assign(**words))

    def take(self, rows: np.ndarray) -> "Columns":
        return Columns(self.numeric, self.values[rows], self.text[rows].reset_index(drop=True))


@dataclass
class Table:
    """Any file or DataFrame of rows and columns, opened but not yet parsed.

    Args:
        where: How messages name it.
        content: Parquet and DataFrames stay typed, since text would be ten times slower to read.
    """

    where: str
    content: Delimited | pa.Table
    # Inferring a plan and applying it ask for much the same columns, so the last answer is kept.
    _last: tuple[Columns, int] | None = field(default=None, repr=False)

    @classmethod
    def open(
        cls,
        file: File,
        anchors: Sequence[str],
        usual: Sequence[str],
        settings: ReadingSettings,
        account: Account,
    ) -> Self:
        """The table in a file. Its header names one of the `anchors`, or else one of the `usual` columns."""
        if table_suffix(file.name) in PARQUET:
            return cls(file.where, tidied(read_parquet(file), file.where, account))
        text = open_table(
            file, anchors, usual, encoding=settings.encoding, account=account, ignore=settings.ignore
        )
        return cls(file.where, tidied(text, file.where, account))

    @classmethod
    def of(cls, frame: pd.DataFrame, where: str) -> Self:
        """The table of a DataFrame, without its index and its unnamed columns."""
        names = header_names(list(map(str, frame.columns)), where)
        columns = {
            name: pa.Array.from_pandas(cells.astype("str") if cells.dtype.kind == "O" else cells)
            for name, (_, cells) in zip(names, frame.items(), strict=True)
            if name
        }
        return cls(where, tidied(pa.table(columns), where, Account()))

    @property
    def columns(self) -> list[str]:
        return self.content.columns if isinstance(self.content, Delimited) else self.content.column_names

    def first(self, column: str) -> str:
        """A column's first cell, as text."""
        return self._first_row.get(column, "")

    @cached_property
    def _first_row(self) -> dict[str, str]:
        table = self.content
        if isinstance(table, Delimited):
            return dict(zip(table.header, table.first_cells(), strict=False))
        cells = {name: table[name][0].as_py() for name in table.column_names} if len(table) else {}
        return {name: "" if cell is None else str(cell).strip() for name, cell in cells.items()}

    def dated_columns(self) -> list[str]:
        """Those that start with a date or a clock time."""
        table = self.content
        schema = () if isinstance(table, Delimited) else table.schema
        typed = {entry.name for entry in schema if pa.types.is_temporal(entry.type)}
        return [name for name in self.columns if name in typed or is_date(self.first(name))]

    def require_named(self, needed: Collection[str]) -> None:
        """Refuse two `needed` columns of one name, and values without a name but in a first column."""
        refuse_repeats(self.columns, needed, self.where)
        table = self.content
        if isinstance(table, Delimited) and (
            places := [place for place, name in enumerate(table.header) if place and not name]
        ):
            for _, cells in table.rows():
                if filled := [place for place in places if cells[place]]:
                    raise FairReFuseError(
                        f"{self.where} has values but no name in column {filled[0] + 1}. Name or delete it."
                    )

    def read(
        self, columns: Sequence[str], text: Collection[str], decimal: Decimal, missing: MissingCodes
    ) -> Columns:
        """Those of `columns` that hold mostly numbers are numbers, unless `text` lists them."""
        last = self._last and self._last[0]
        if not (last and set(text) <= set(last.text) and set(columns) <= {*last.numeric, *last.text}):
            tally = missing.uncounted()
            self._last = self._parse(columns, text, decimal, tally), tally.emptied
        typed, emptied = self._last  # type: ignore[misc]
        missing.count(emptied)
        return typed

    def _parse(
        self, columns: Sequence[str], text: Collection[str], decimal: Decimal, missing: MissingCodes
    ) -> Columns:
        table = self.content
        if not isinstance(table, Delimited):
            return self._from_arrow(columns, text, missing)
        worded = [name for name in columns if name not in text and not _may_be_a_number(self.first(name))]
        words = {*text, *worded}
        numeric = [name for name in columns if name not in words]
        if found := read_if_regular(table, numeric, [name for name in columns if name in words], decimal):
            typed = Columns(numeric, *found)
            if not _numeric(typed.text[worded], missing.uncounted()):
                return typed
        cells = read_cells(table, columns)
        numbers = _numeric(cells.drop(columns=list(text)), missing)
        values = to_numbers(table, pd.DataFrame(numbers, index=cells.index), decimal)
        return Columns(list(numbers), values, cells.drop(columns=list(numbers)))

    def _from_arrow(self, columns: Sequence[str], text: Collection[str], missing: MissingCodes) -> Columns:
        numbers, words = {}, {}
        for name in columns:
            column = self.content[name]  # type: ignore[index]
            if pa.types.is_duration(column.type):
                column = pa.array(column.to_pandas().dt.total_seconds())
            if name not in text and _holds_numbers(column.type):
                single = pa.types.is_float32(column.type)
                numbers[name] = (column if single else column.cast(pa.float64(), safe=False)).to_numpy(False)
                continue
            try:
                words[name] = column.cast(pa.string()).to_pandas().astype("str").fillna("").str.strip()
            except pa.ArrowException:
                raise FairReFuseError(
                    f"{self.where}, column `{name}` holds {column.type}. "
                    "Save it as plain numbers, or list it in `reading.ignore` (--ignore)."
                ) from None
        cells = pd.DataFrame(words, index=range(len(self.content)))  # type: ignore[arg-type]
        for name, own in _numeric(cells.drop(columns=list(text)), missing).items():
            numbers[name] = parse_numbers(own, partial(self._place, name))
        values = np.array(list(numbers.values())).reshape(len(numbers), len(cells)).T
        return Columns(list(numbers), values, cells.drop(columns=list(numbers), errors="ignore"))

    def _place(self, column: str, row: int) -> str:
        return f"{self.where}, row {row + 1}, column `{column}`"


def _holds_numbers(kind: pa.DataType) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def _may_be_a_number(cell: str) -> bool:
    try:
        float(cell or 0)
    except ValueError:
        return False
    return True


def _numeric(cells: pd.DataFrame, missing: MissingCodes) -> dict[str, pd.Series]:
    """The columns of numbers, without the words that stand for missing ones."""
    found = {}
    for name in cells:
        column = cells[name]
        judged = missing.uncounted().in_text(column) if missing.words(name) else column
        if plain_numbers(judged) is not None or is_mostly_numbers(judged):
            found[name] = missing.in_text(column) if missing.words(name) else column
    return found
