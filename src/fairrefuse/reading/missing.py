"""The user's codes for missing values."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from fairrefuse.base.names import name_key
from fairrefuse.cohort.account import Account


class MissingCodes:
    """`reading.missing`: each entry is a code for every column, or `COLUMN=CODE` for one."""

    def __init__(self, entries: Sequence[str], account: Account) -> None:
        self._codes = [
            (name_key(column), code) for column, _, code in (entry.rpartition("=") for entry in entries)
        ]
        self._entries, self._account = entries, account
        self.emptied = 0  # cells, so far

    def uncounted(self) -> "MissingCodes":
        """The same codes, for a trial that the account should not show."""
        return MissingCodes(self._entries, Account())

    def in_text(self, cells: pd.Series) -> pd.Series:
        """The cells, with the codes emptied."""
        if not (codes := self._of(str(cells.name))):
            return cells
        spellings = {_spelling(code) for code in codes}
        coded = cells.isin([cell for cell in cells.unique() if _spelling(cell) in spellings])
        self.count(int(coded.sum()))
        return cells.mask(coded, "")

    def in_numbers(self, values: np.ndarray, columns: Sequence[str | None]) -> np.ndarray:
        """[row, column], with NaN for the codes. A column that is None stays as it is."""
        if not self._codes:
            return values
        coded = np.zeros(values.shape, dtype=bool)
        for index, column in enumerate(columns):
            for code in map(_spelling, self._of(column) if column else ()):
                if isinstance(code, float):
                    coded[:, index] |= values[:, index] == code
        self.count(int(coded.sum()))
        return np.where(coded, np.nan, values)

    def words(self, column: str) -> bool:
        """Whether one of a column's codes is not a number."""
        return any(isinstance(_spelling(code), str) for code in self._of(column))

    def lists(self, column: str, value: float) -> bool:
        return float(f"{value:.7g}") in map(_spelling, self._of(column))

    def _of(self, column: str) -> list[str]:
        return [code for key, code in self._codes if key in ("", name_key(column))]

    def count(self, cells: int) -> None:
        self.emptied += cells
        self._account.set_aside("cell", cells, "a code for a missing value", "reading.missing")


def _spelling(cell: str) -> str | float:
    with suppress(ValueError):
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    return cell.strip().casefold()
