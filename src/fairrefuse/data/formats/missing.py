"""The user's codes for missing values, and finding values that look like such codes."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from fairrefuse.data.account import Account
from fairrefuse.data.formats.delimited import name_key

_USUAL_CODE = re.compile(r"-[1-9]|-?(9+|7+|8+|9+[678]|6{2,}|5{3,})|-9+\.9+|9{2,}\.9+")
_MOST_CODES = 3


class MissingCodes:
    """`reading.missing`: each entry is a code for every column, or `COLUMN=CODE` for one."""

    def __init__(self, entries: Sequence[str], account: Account) -> None:
        self._codes = [(name_key(column), code) for column, _, code in (it.rpartition("=") for it in entries)]
        self._entries, self._account = entries, account

    def uncounted(self) -> "MissingCodes":
        """The same codes, for a trial that the account should not show."""
        return MissingCodes(self._entries, Account())

    def in_text(self, cells: pd.Series) -> pd.Series:
        """The cells, with the codes emptied."""
        if not (codes := self._of(str(cells.name))):
            return cells
        spellings = {_spelling(code) for code in codes}
        coded = cells.isin([cell for cell in cells.unique() if _spelling(cell) in spellings])
        self._count(coded.to_numpy())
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
        self._count(coded)
        return np.where(coded, np.nan, values)

    def words(self, column: str) -> bool:
        """Whether one of a column's codes is not a number."""
        return any(isinstance(_spelling(code), str) for code in self._of(column))

    def _of(self, column: str) -> list[str]:
        return [code for key, code in self._codes if key in ("", name_key(column))]

    def _count(self, coded: np.ndarray) -> None:
        self._account.set_aside("cell", int(coded.sum()), "a code for a missing value", "reading.missing")


def _spelling(cell: str) -> str | float:
    with suppress(ValueError):
        return float(cell.replace(",", ".").replace("\u2212", "-"))
    return cell.strip().casefold()


def is_usual_code(value: float) -> bool:
    return bool(_USUAL_CODE.fullmatch(f"{value:.7g}"))


def suspected_codes(values: np.ndarray) -> list[float]:
    """Values far outside a column's others. A usual code such as -99 need not be as far, or as often."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    times = dict(zip(distinct.tolist(), counts.tolist(), strict=True))
    ends = [(low, high) for low in range(_MOST_CODES + 1) for high in range(_MOST_CODES + 1) if low + high]
    for low, high in sorted(ends, key=sum, reverse=True):
        if len(distinct) - low - high >= 2:
            rest = distinct[low : len(distinct) - high]
            outside = [*distinct[:low].tolist(), *distinct[len(distinct) - high :].tolist()]
            if all(_is_far(value, times[value], rest) for value in outside):
                return outside
    return []


def _is_far(value: float, times: int, rest: np.ndarray) -> bool:
    lowest, highest = float(rest[0]), float(rest[-1])
    gap = max(lowest - value, value - highest) / (highest - lowest)
    if not is_usual_code(value):
        return value != 0 and times >= 3 and len(rest) >= 5 and gap > 3
    if value < 0 <= lowest:
        return value <= -7 or (times > 1 and len(rest) > 3 and value < lowest - 0.5 and lowest % 1 == 0)
    if abs(value) < 10:  # also an ordinary count
        return times > 1 and gap >= 0.5 and abs(value) >= 7 and highest <= 6
    return gap > (0.5 if times > 1 else 2)
