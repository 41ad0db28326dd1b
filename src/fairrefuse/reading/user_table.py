"""A user's table of predictions, from a file or a DataFrame, read column by column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.reading.delimited import header_names, refuse_repeats
from fairrefuse.reading.files import on_disk
from fairrefuse.reading.labels import parse_labels
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.numbers import MISSING, parse_numbers
from fairrefuse.reading.table_file import PARQUET, open_table, read_parquet, table_suffix


@dataclass(frozen=True)
class UserTable:
    """Every cell is trimmed text. The index is the line number; without lines, the row's, from 1."""

    cells: pd.DataFrame
    where: str

    @classmethod
    def read(cls, path: Path, anchor: str, advice: str, encoding: str = "utf-8") -> Self:
        """The header is the first line that names the column `anchor`."""
        file = on_disk(path)
        if table_suffix(path.name) in PARQUET:
            return cls.of(read_parquet(file).to_pandas(ignore_metadata=True), file.where)
        table = cls(open_table(file, [anchor], encoding=encoding).text(), file.where)
        table.column(anchor, advice)
        return table._with_rows()

    @classmethod
    def of(cls, frame: pd.DataFrame, where: str) -> Self:
        if named := [name for name in frame.index.names if name and name not in frame.columns]:
            frame = frame.reset_index(named)
        cells = frame.set_axis(header_names(list(map(str, frame.columns)), where), axis=1)
        cells = cells.drop(columns="", errors="ignore").astype("str").fillna("")
        cells = cells.set_axis(pd.RangeIndex(1, len(cells) + 1))
        return cls(cells.assign(**{name: cells[name].str.strip() for name in cells}), where)._with_rows()

    def _with_rows(self) -> Self:
        if self.cells.empty:
            raise FairReFuseError(f"{self.where} has no rows. Add one for each prediction.")
        return self

    def rows(self, kept: pd.Series) -> Self:
        return type(self)(self.cells[kept], self.where)

    def without_codes(self, missing: Sequence[str]) -> Self:
        """`missing` is as `reading.missing`."""
        codes = MissingCodes(missing, Account())
        return type(self)(
            self.cells.assign(**{name: codes.in_text(self.cells[name]) for name in self.cells}), self.where
        )

    def find(self, *names: str) -> pd.Series | None:
        column = find_column(list(self.cells.columns), *names)
        refuse_repeats(self.cells.columns, [column or ""], self.where)
        return None if column is None else self.cells[column]

    def column(self, name: str, advice: str) -> pd.Series:
        if (cells := self.find(name)) is None:
            raise FairReFuseError(
                f"{self.where} has no column `{name}`, only {abridge(list(self.cells.columns))}. {advice}"
            )
        return cells

    def refuse(self, cells: pd.Series, faulty: pd.Series | np.ndarray, complaint: str) -> None:
        if faulty.any():
            line = cells.index[np.argmax(faulty)]
            raise FairReFuseError(f"{self._place(cells, line)}: {cells[line][:40]!r} {complaint}")

    def filled(self, cells: pd.Series) -> pd.Series:
        self.refuse(cells, cells.str.lower().isin(MISSING), "is a missing value. Fill it in.")
        return cells

    def numbers(self, cells: pd.Series) -> pd.Series:
        """A number in every cell. Scores have no thousands, so a comma in one is the decimal mark."""
        numbers = parse_numbers(
            self.filled(cells),
            lambda row: self._place(cells, cells.index[row]),
            decimal="comma" if cells.str.contains(",").any() else "point",
        )
        self.refuse(cells, ~np.isfinite(numbers), "is not a finite number. Correct it.")
        return pd.Series(numbers, index=cells.index)

    def classes(self, cells: pd.Series, advice: str, positive: str | None = None) -> pd.Series:
        """0 or 1, and missing where the cell is."""
        try:
            return parse_labels(cells, self.where, positive).reindex(cells.index)
        except FairReFuseError as error:
            # The reader's advice names keys of params.yaml, which do not apply to this file.
            message = str(error).replace("`reading.positive_label` is", "the positive label is")
            message = message.replace("in `reading.missing` (--missing)", "in --missing")
            raise FairReFuseError(re.sub(r"Use 0 and 1.*", lambda _: advice, message)) from None

    def _place(self, cells: pd.Series, line: object) -> str:
        return f"{self.where}, line {line}, column `{cells.name}`"
