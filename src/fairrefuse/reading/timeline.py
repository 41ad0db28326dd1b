"""The time of a table's rows: which columns tell it, how to read them, and each sample's timeline."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd

from fairrefuse.base.names import find_column, name_key, named
from fairrefuse.cohort.account import Account
from fairrefuse.config import ReadingSettings
from fairrefuse.reading import opensmile, times
from fairrefuse.reading.columns import ORDER_COLUMNS, TIME_COLUMNS, bookkeeping
from fairrefuse.reading.table import Columns, Table

_YEAR_1995 = 7.9e8  # in seconds since 1970


def find_time(table: Table, settings: ReadingSettings, other_than: Collection[str | None] = ()) -> list[str]:
    """The column that would order a sample's rows: one with a usual name, or the only one of dates.

    A clock time comes after its date, if the table has one.
    """
    unwanted = {*other_than, *named(table.columns, settings.ignore)}
    columns = [name for name in table.columns if name not in unwanted]
    names = [*filter(None, [settings.time_column]), *TIME_COLUMNS]
    column = find_column(columns, *names, *(["start"] if opensmile.wrote(columns) else []))
    if column is None:
        dated = [name for name in table.dated_columns() if name not in {*unwanted, *bookkeeping(columns)}]
        column = dated[0] if len(dated) == 1 else find_column(dated, "start", "start_time")
    if not (column := column or find_column(columns, *ORDER_COLUMNS)):
        return []
    date = find_column(table.columns, "date")
    if date and date != column and date in table.dated_columns() and times.is_clock_time(table.first(column)):
        return [date, column]
    return [column]


def time_cells(table: Columns, columns: Sequence[str]) -> pd.Series:
    """Each row's time as it was written: numbers, or text with the date in front."""
    cells = table.column(columns[-1])
    if len(columns) > 1:
        cells = (table.text[columns[0]].str.removesuffix(" 00:00:00") + " " + cells).rename(columns[-1])
    return cells if cells.dtype.kind == "f" else cells.str.strip()


def infer_time_format(cells: pd.Series, settings: ReadingSettings, account: Account) -> str | None:
    """How to read times that could be read in two ways, or None if they explain themselves."""
    given, name = settings.time_format, str(cells.name)
    if cells.dtype.kind == "f":
        numbers = cells.to_numpy(dtype=np.float64)
        if times.serial_dates(numbers) is None or re.search("sec|frametime|times$", name_key(name)):
            return (
                given
                if given in times.NUMBER_UNITS and times.serial_dates(numbers) is not None
                else times.SECONDS
            )
        if given in times.NUMBER_UNITS:
            return given
        if re.search("date|day", name_key(name)) or times.step_by_fractions_of_a_day(numbers):
            return times.DAYS
        # 45300 is a day in 2024, and also 12:35 in seconds since midnight.
        _ask(name, "a spreadsheet's count of days, or seconds", times.NUMBER_UNITS, account)
        return times.SECONDS
    if times.is_pattern(given):
        return given
    if not times.are_clock_times(cells):
        return times.date_order(cells)
    if given in times.CLOCK_UNITS:
        return given
    if times.may_be_minutes(cells):
        _ask(name, "minutes and seconds, or hours and minutes", times.CLOCK_UNITS, account)
    return times.HOURS


def _ask(column: str, doubt: str, formats: Sequence[str], account: Account) -> None:
    account.stop(
        "time_unit",
        f"`{column}` in {account.source} may be {doubt}.",
        detail=f"Set `reading.time_format` (--time-format) to {' or '.join(formats)}.",
        time_format=formats[0],
    )


@dataclass(frozen=True)
class Times:
    """The times of some rows, in the file's order.

    Args:
        seconds: As written if they are numbers, since midnight for clock times, and since 1970 for dates.
        kind: How they were written.
        unit: The same, for the account.
        offsets: Each row's offset from UTC in seconds, if the times give one or count from 1970.
    """

    seconds: np.ndarray
    kind: Literal["numbers", "clock", "dates"]
    unit: str
    offsets: np.ndarray | None = None

    @classmethod
    def read(cls, cells: pd.Series, formats: Sequence[str | None], where: str) -> Self:
        """`formats` are the user's and the plan's. The first that can apply to these cells is used."""
        if cells.dtype.kind != "f":
            clock = times.are_clock_times(cells)
            fitting = times.CLOCK_UNITS if clock else times.DATE_ORDERS
            form = next((form for form in formats if form in fitting or times.is_pattern(form)), None)
            return cls(
                times.parse_times(cells, where, form),
                "clock" if clock else "dates",
                "from each sample's first row",
                None if clock else _offsets_in(cells),
            )
        numbers = cells.to_numpy(dtype=np.float64)
        form = next((form for form in formats if form in times.NUMBER_UNITS), None)
        if form == times.DAYS and (dates := times.serial_dates(numbers)) is not None:
            return cls(dates, "dates", "as a count of days")
        if name_key(str(cells.name)).endswith("repeatinstance"):
            numbers = np.nan_to_num(numbers)  # REDCap leaves the record's own row empty
        unit, scale = _unit(numbers)
        since_1970 = np.nanmax(numbers / scale, initial=0) > _YEAR_1995
        return cls(numbers / scale, "numbers", f"in {unit}", np.zeros(len(numbers)) if since_1970 else None)

    def take(self, rows: slice | np.ndarray) -> Self:
        offsets = None if self.offsets is None else self.offsets[rows]
        return replace(self, seconds=self.seconds[rows], offsets=offsets)

    def utc_offsets(self) -> tuple[tuple[float, float], ...]:
        """Each moment from which an offset holds, and that offset, as a `Recording` has them."""
        if self.offsets is None:
            return ()
        order = np.argsort(self.seconds, kind="stable")
        order = order[np.isfinite(self.offsets[order] + self.seconds[order])]
        changes = order[np.diff(self.offsets[order], prepend=np.inf) != 0]
        return tuple(zip(self.seconds[changes].tolist(), self.offsets[changes].tolist(), strict=True))

    def of_one_sample(self, account: Account) -> tuple[np.ndarray, float | None]:
        """The seconds that have really passed, and the date of second 0 if the file tells it."""
        seconds, origin = self.seconds, 0.0
        if self.kind != "numbers" and np.isfinite(seconds).any():
            seconds = times.past_midnight(seconds) if self.kind == "clock" else seconds
            origin = float(np.nanmin(seconds))
            seconds = (seconds - origin).round(6)
        dated = self.kind != "clock" and np.nanmax(self.seconds, initial=0) > _YEAR_1995
        mended = times.without_clock_change(seconds)
        # Among hourly numbers, one repeat is likelier a repeated row.
        if mended is not None and (self.kind != "numbers" or len(seconds) - len(np.unique(seconds)) != 1):
            account.use("sample", 1, "an hour repeats, as at the end of summer time: both are kept")
            seconds = mended
        return seconds, origin if dated else None


def _offsets_in(cells: pd.Series) -> np.ndarray | None:
    """The seconds of each `+02:00` or `Z` that follows a clock time. None if the first rows have none."""
    if not cells[:50].str.contains(r":\d\d(?:[.,]\d+)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$").any():
        return None
    codes, endings = pd.factorize(cells.str[-6:].str.replace(r"^.*(?=Z|UTC)|^[^+-]*(?=[+-])", "", regex=True))
    parts = pd.Series(endings).replace(["Z", "UTC"], "+00").str.extract(r"^([+-])(\d\d):?(\d\d)?$")
    seconds = parts[1].astype(float) * times.HOUR + parts[2].astype(float).fillna(0) * 60
    return np.append(np.where(parts[0] == "-", -seconds, seconds), np.nan)[codes]


def _unit(numbers: np.ndarray) -> tuple[str, float]:
    """Devices count from 1970 in any of these, and the size of the number tells which."""
    first = next((number for number in numbers[:10] if number > 0), 0.0)
    for unit, scale in (("milliseconds", 1e3), ("microseconds", 1e6), ("nanoseconds", 1e9)):
        if 9e8 < first / scale < 4e9:
            return unit, scale
    return "seconds", 1.0
