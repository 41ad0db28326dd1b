"""A table of features in any format, with each column read as numbers or as text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.delimited import Delimited, header_names
from fairrefuse.reading.files import File
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.numbers import Decimal, is_mostly_numbers, parse_numbers
from fairrefuse.reading.numeric_table import plain_numbers, read_cells, read_if_regular, to_numbers
from fairrefuse.reading.table_file import PARQUET, open_table, read_parquet, table_suffix
from fairrefuse.reading.times import is_date


@dataclass(frozen=True)
class TypedTable:
    """`values` is [row, column] for the columns in `numeric`. The other columns are in `text`."""

    numeric: Sequence[str]
    values: np.ndarray
    text: pd.DataFrame

    def column(self, name: str) -> pd.Series:
        if name in self.text:
            return self.text[name]
        return pd.Series(self.values[:, self.numeric.index(name)], name=name)

    def without_codes(self, missing: MissingCodes, columns: Collection[str]) -> "TypedTable":
        values = missing.in_numbers(self.values, [name if name in columns else None for name in self.numeric])
        words = {name: missing.in_text(self.text[name]) for name in self.text if name in columns}
        return TypedTable(self.numeric, values, self.text.assign(**words))

    def rows(self, kept: np.ndarray) -> "TypedTable":
        return TypedTable(self.numeric, self.values[kept], self.text[kept].reset_index(drop=True))


@dataclass(frozen=True)
class FeatureFile:
    """An opened table. Parquet stays as it is, since text would be ten times slower to read."""

    where: str
    content: Delimited | pa.Table

    @classmethod
    def open(
        cls,
        file: File,
        anchors: Sequence[str],
        usual: Sequence[str],
        settings: ReadingSettings,
        account: Account,
    ) -> Self:
        if table_suffix(file.name) in PARQUET:
            return cls(file.where, read_parquet(file))
        table = open_table(
            file, anchors, usual, encoding=settings.encoding, account=account, ignore=settings.ignore
        )
        return cls(file.where, table)

    @property
    def columns(self) -> list[str]:
        return self.content.columns if isinstance(self.content, Delimited) else self.content.column_names

    def dated_columns(self) -> list[str]:
        """Those that start with a date or a clock time."""
        table = self.content
        if not isinstance(table, Delimited):
            return [it.name for it in table.schema if pa.types.is_temporal(it.type)]
        return [
            name
            for name, cell in zip(table.header, table.first_cells(), strict=False)
            if name and is_date(cell)
        ]

    def read(
        self, columns: Sequence[str], text: Collection[str], decimal: Decimal, missing: MissingCodes
    ) -> TypedTable:
        """Those of `columns` that hold mostly numbers are numbers, unless `text` lists them."""
        table = self.content
        if not isinstance(table, Delimited):
            return self._from_arrow(columns, text, missing)
        first = dict(zip(table.header, table.first_cells(), strict=False))
        worded = [it for it in columns if it not in text and not _may_be_a_number(first.get(it, ""))]
        words = {*text, *worded}
        numeric = [name for name in columns if name not in words]
        if found := read_if_regular(table, numeric, [it for it in columns if it in words], decimal):
            typed = TypedTable(numeric, *found)
            if not _numeric(typed.text[worded], missing.uncounted()):
                return typed
        cells = read_cells(table, columns)
        numbers = _numeric(cells.drop(columns=list(text)), missing)
        values = to_numbers(table, pd.DataFrame(numbers, index=cells.index), decimal)
        return TypedTable(list(numbers), values, cells.drop(columns=list(numbers)))

    def _from_arrow(self, columns: Sequence[str], text: Collection[str], missing: MissingCodes) -> TypedTable:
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
        return TypedTable(list(numbers), values, cells.drop(columns=list(numbers), errors="ignore"))

    def _place(self, column: str, row: int) -> str:
        return f"{self.where}, row {row + 1}, column `{column}`"


def typed_frame(
    frame: pd.DataFrame, text: Collection[str] = (), missing: MissingCodes | None = None
) -> TypedTable:
    """A table that is already in memory, with its missing codes applied."""
    missing = missing or MissingCodes((), Account())
    names = (
        header_names(list(map(str, frame.columns)), "The table")
        if not frame.columns.is_unique
        else list(map(str, frame.columns))
    )
    if not text and all(dtype.kind in "fiub" for dtype in frame.dtypes):
        values = missing.in_numbers(frame.to_numpy(float, na_value=np.nan), names)
        return TypedTable(names, values, pd.DataFrame(index=range(len(frame))))
    columns = [cells.astype("str") if cells.dtype.kind == "O" else cells for _, cells in frame.items()]
    file = FeatureFile("The table", pa.table([pa.Array.from_pandas(cells) for cells in columns], names))
    table = file.read(names, set(text) & set(names), "auto", missing)
    return table.without_codes(missing, names)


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
