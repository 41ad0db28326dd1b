"""The columns of a user's own table of features: which are features, and which tells the time."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, name_key, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.config import ReadingSettings
from fairrefuse.reading import opensmile
from fairrefuse.reading.categories import Encoding
from fairrefuse.reading.columns import ID_COLUMNS, ORDER_COLUMNS, TIME_COLUMNS, bookkeeping
from fairrefuse.reading.delimited import Delimited, refuse_repeats
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.times import (
    HOURS,
    MINUTES,
    NUMBER_UNITS,
    are_clock_times,
    may_be_minutes,
    parse_times,
    past_midnight,
    serial_dates,
    step_by_fractions_of_a_day,
    without_clock_change,
)
from fairrefuse.reading.typed_table import FeatureFile, TypedTable

TimeKind = Literal["seconds", "clock", "dates"]
_DESCRIBES = "describes the person"
_YEAR_1995 = 7.9e8  # in seconds since 1970


@dataclass(frozen=True)
class FeatureReader:
    """Reads one modality's tables. For a model's new people, `expected` and `sequence` are what it takes."""

    settings: ReadingSettings
    not_features: Collection[str]
    account: Account
    expected: Sequence[str] | None = None
    sequence: bool | None = None

    @property
    def missing(self) -> MissingCodes:
        return MissingCodes(self.settings.missing, self.account)

    def time_column(self, file: FeatureFile, other_than: str | None = None) -> str | None:
        """The column that would order a sample's rows: one with a usual name, or the only one of dates."""
        unwanted = {other_than, *named(file.columns, self.settings.ignore)}
        columns = [name for name in file.columns if name not in unwanted]
        names = [
            *filter(None, [self.settings.time_column]),
            *TIME_COLUMNS,
            *["start"] * opensmile.wrote(columns),
        ]
        if column := find_column(columns, *names):
            return column
        dated = [
            name for name in file.dated_columns() if name not in unwanted and name not in bookkeeping(columns)
        ]
        if len(dated) == 1:
            return dated[0]
        return find_column(dated, "start", "start_time") or find_column(columns, *ORDER_COLUMNS)

    def candidates(self, file: FeatureFile, keys: Collection[str | None]) -> list[str]:
        """The columns that may be features, apart from the `keys`. The account names the others."""
        columns = [name for name in file.columns if name not in keys]
        describing = set(map(name_key, self.not_features))
        ids = set(map(name_key, (*ID_COLUMNS, self.settings.id_column, "frame")))
        reasons = dict.fromkeys(bookkeeping(file.columns), ("the survey tool's own", ""))
        reasons |= {name: ("an id or a row's number", "") for name in columns if name_key(name) in ids}
        if opensmile.wrote(file.columns):
            reasons |= dict.fromkeys(opensmile.not_features(columns), ("openSMILE's own", ""))
        reasons |= {name: (_DESCRIBES, "") for name in columns if name_key(name) in describing}
        reasons |= dict.fromkeys(named(columns, self.settings.ignore), ("as you asked", "reading.ignore"))
        expected = set(map(str.casefold, self.expected or ()))
        unused = dict.fromkeys(it for it in columns if it in reasons and it.casefold() not in expected)
        for name in unused:
            self.account.set_aside("column", [name], *reasons[name])
        if leaking := [it for it in unused if reasons[it][0] == _DESCRIBES and self.expected is None]:
            message = f"Not used as features in {self.account.source}, as they describe the person"
            self.account.warn("ignored_columns", f"{message}: {abridge(leaking)}.")
        columns = [name for name in columns if name not in unused]
        refuse_repeats(file.columns, [*columns, *filter(None, keys)], file.where)
        _refuse_unnamed_values(file)
        return columns

    def read(
        self,
        file: FeatureFile,
        columns: Sequence[str],
        keys: Sequence[str],
        time: str | None,
        encoding: Encoding | None,
    ) -> TypedTable:
        """The `keys` are read as text. The user's missing codes apply to `columns` alone."""
        categories = encoding.levels if encoding else named(columns, self.settings.categories)
        dates = [it for it in file.columns if time and name_key(it) == "date" and it != time]
        wanted = [name for name in columns if not (encoding and name in encoding.unused)]
        text = [*keys, *(name for name in wanted if name in categories)]
        text += (
            [time] if time and self.settings.time_format not in (None, MINUTES, HOURS, *NUMBER_UNITS) else []
        )
        wanted = list(dict.fromkeys([*keys, *wanted, *filter(None, [time]), *dates]))
        if not wanted:
            raise no_features(file)
        table = file.read(wanted, set(text), self.settings.decimal, self.missing)
        return table.without_codes(self.missing, set(columns) - {time}) if self.settings.missing else table

    def times(self, table: TypedTable, time: str, where: str) -> tuple[np.ndarray, TimeKind]:
        """Each row's seconds, and how they were written."""
        cells = table.column(time)
        if time not in table.text:
            seconds = cells.to_numpy(dtype=np.float64)
            if (dates := serial_dates(seconds)) is not None and self._counts_days(time, seconds):
                self.account.use("column", [time], "time, as a count of days", "reading.time_format")
                return dates, "dates"
            unit, scale = _unit(seconds)
            seconds = seconds / scale
            self.account.use("column", [time], f"time, in {unit}", "reading.time_column")
            # REDCap numbers the repeats from 1, and leaves the record's own row empty.
            return np.nan_to_num(seconds) if name_key(time).endswith("repeatinstance") else seconds, "seconds"
        columns = [time]
        if (date := find_column(table.text.columns, "date")) and date != time and are_clock_times(cells):
            cells, columns = (
                (table.text[date].str.removesuffix(" 00:00:00") + " " + cells).rename(time),
                [date, time],
            )
        self.account.use("column", columns, "time, from each sample's first row", "reading.time_column")
        kind: TimeKind = "clock" if are_clock_times(cells) else "dates"
        cells, form = cells.str.strip(), self.settings.time_format
        if form not in (MINUTES, HOURS) and self.expected is None and may_be_minutes(cells):
            self.account.stop(
                "time_unit",
                f"`{time}` in {self.account.source} may be minutes and seconds, or hours and minutes.",
                detail=f"Set `reading.time_format` (--time-format) to {MINUTES} or {HOURS}.",
                time_format=MINUTES,
            )
        return parse_times(cells, where, form), kind

    def _counts_days(self, time: str, numbers: np.ndarray) -> bool:
        """45300 is a day in 2024, and also 12:35 in seconds since midnight."""
        if self.settings.time_format in NUMBER_UNITS:
            return self.settings.time_format == "days"
        if re.search("sec|frametime|times$", name_key(time)):
            return False
        if re.search("date|day", name_key(time)) or step_by_fractions_of_a_day(numbers):
            return True
        if self.expected is None:
            self.account.stop(
                "time_unit",
                f"`{time}` in {self.account.source} may be a spreadsheet's count of days, or seconds.",
                detail="Set `reading.time_format` (--time-format) to days or seconds.",
                time_format="days",
            )
        return False

    def timeline(self, times: np.ndarray, kind: TimeKind) -> np.ndarray:
        """One sample's times, in the file's order, as seconds that have really passed."""
        if kind != "seconds" and np.isfinite(times).any():
            times = past_midnight(times) if kind == "clock" else times
            times = (times - np.nanmin(times)).round(6)
        mended = without_clock_change(times)
        # Among hourly numbers, one repeat is likelier a repeated row.
        if mended is None or (kind == "seconds" and len(times) - len(np.unique(times)) == 1):
            return times
        self.account.use("sample", 1, "an hour repeats, as at the end of summer time: both are kept")
        return mended

    def encode(
        self, file: FeatureFile, table: TypedTable, columns: Sequence[str], encoding: Encoding
    ) -> tuple[tuple[str, ...], np.ndarray]:
        features, values = encoding.apply(table, columns, file.where, self.account)
        if not features:
            raise no_features(file)
        # A stored table keeps the name `time` for the times of a sequence.
        return tuple("Time" if name == "time" else name for name in features), values


def _unit(times: np.ndarray) -> tuple[str, float]:
    """Devices count from 1970 in any of these, and the size of the number tells which."""
    first = next((time for time in times[:10] if time > 0), 0.0)
    for unit, scale in (("milliseconds", 1e3), ("microseconds", 1e6), ("nanoseconds", 1e9)):
        if 9e8 < first / scale < 4e9:
            return unit, scale
    return "seconds", 1.0


def last_date(times: np.ndarray, kind: TimeKind) -> float | None:
    """The latest of a sample's times, if they count from 1970."""
    latest = float(np.nanmax(times, initial=0))
    return latest if kind != "clock" and latest > _YEAR_1995 else None


def once_a_sample(text: pd.DataFrame, samples: np.ndarray) -> dict[str, pd.Series]:
    """Each column's values, with those that repeat within a sample given once."""
    return {
        name: text[name][~pd.DataFrame({"cell": text[name], "sample": samples}).duplicated()] for name in text
    }


def no_features(file: FeatureFile) -> FairReFuseError:
    return FairReFuseError(
        f"{file.where} has no feature columns among {abridge(file.columns)}. "
        "Add some, or list the file in `reading.ignore` (--ignore)."
    )


def _refuse_unnamed_values(file: FeatureFile) -> None:
    """An unnamed first column is a program's row numbers. Any other should have been a feature."""
    table = file.content
    if isinstance(table, Delimited) and (
        places := [at for at, name in enumerate(table.header) if at and not name]
    ):
        for _, cells in table.rows():
            if filled := [at for at in places if cells[at]]:
                raise FairReFuseError(
                    f"{file.where} has values but no name in column {filled[0] + 1}. Name or delete it."
                )
