"""Dates, clock times and durations into seconds."""

import re

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.reading.numbers import is_missing

HOUR, DAY = 3600.0, 86400.0
# Values of `reading.time_format` that settle one doubt each, and leave other tables' times alone.
CLOCK_UNITS = MINUTES, HOURS = "%M:%S", "%H:%M"
NUMBER_UNITS = DAYS, SECONDS = "days", "seconds"
DATE_ORDERS = MONTH_FIRST, DAY_FIRST = "month first", "day first"
# The day that is 1970-01-01 in spreadsheets and in MATLAB, and the days from then to 1995 and 2050.
_SERIAL_EPOCHS, _SERIAL_DAYS = (25569, 719529), (9131, 29220)
_TWO_NUMBERS = r"[0-9]+:[0-9]{2}([.,][0-9]+)?$"
_CLOCK = r"[0-9]+:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?( ?[ap]m)?"
_DATE = r"([0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}[- ][a-z]{3,9}[- ][0-9]{2,4})"
_NAMED_MONTH = r"([0-9]{1,2}[- ][a-z]{3,9}[- ]|[a-z]{3,9} [0-9]{1,2},? )[0-9]{4}"
_DURATION = r"-?[0-9]+ days?\b"
_DAY_OR_MONTH = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})\b[ ,T]*(.*)"


def _mostly(cells: pd.Series, pattern: str) -> bool:
    return bool(len(cells) and cells[:: 1 + len(cells) // 50].str.match(pattern, case=False).mean() > 0.5)


def is_date(cell: str) -> bool:
    return bool(re.match(f"{_DATE}|{_NAMED_MONTH}|{_CLOCK}$", cell, re.IGNORECASE))


def is_clock_time(cell: str) -> bool:
    return bool(re.match(f"{_CLOCK}$", cell, re.IGNORECASE))


def is_pattern(time_format: str | None) -> bool:
    """Whether a format spells times out for `strptime`, rather than settling one doubt."""
    return bool(time_format) and time_format not in (*CLOCK_UNITS, *NUMBER_UNITS, *DATE_ORDERS)


def are_dates(cells: pd.Series) -> bool:
    return _mostly(cells, f"{_DATE}|{_NAMED_MONTH}|{_CLOCK}$|{_DURATION} [0-9]")


def are_clock_times(cells: pd.Series) -> bool:
    return _mostly(cells[~is_missing(cells)], f"{_CLOCK}$")


def parse_times(cells: pd.Series, where: str, time_format: str | None = None) -> np.ndarray:
    """Seconds, NaN where missing. Dates count from 1970, and clock times from midnight."""
    codes, spellings = pd.factorize(cells.mask(is_missing(cells)))
    text = pd.Series(spellings, dtype="str", name=cells.name)
    has_fractions = _mostly(text, r"[0-9]+:[0-9]{2}[.,][0-9]+$")  # minutes have none
    if has_fractions or (time_format == MINUTES and _mostly(text, _TWO_NUMBERS)):
        seconds = _minutes_and_seconds(text)
    elif is_pattern(time_format):
        try:
            seconds = _since_1970(pd.to_datetime(text, format=time_format, utc=True, errors="coerce"))
        except (ValueError, re.error) as error:
            raise FairReFuseError(f"`reading.time_format` is {time_format!r}: {error}.") from None
    elif _mostly(text, f"{_CLOCK}$|{_DURATION}"):
        seconds = _clock_seconds(text)
    elif _mostly(text, _DAY_OR_MONTH):
        order = time_format if time_format in DATE_ORDERS else date_order(text)
        seconds = _day_or_month_first(text, order or _either_order(text, where))
    else:
        form = "mixed" if _mostly(text, _NAMED_MONTH) else "ISO8601"
        seconds = _since_1970(pd.to_datetime(text, format=form, utc=True, errors="coerce"))
    if len(faulty := text[seconds.isna()]):
        raise FairReFuseError(
            f"{where}, column `{cells.name}`: {faulty.iloc[0][:40]!r} is not a time. "
            "Write seconds or 2024-05-31 14:30:00, or describe it in `reading.time_format` (--time-format), "
            "as in '%d %b %Y %H:%M'."
        )
    return np.append(seconds.to_numpy(dtype=np.float64), np.nan)[codes]


def _since_1970(stamps: pd.Series) -> pd.Series:
    return (stamps - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def may_be_minutes(cells: pd.Series) -> bool:
    """Whether times such as 01:30 may be a stopwatch's: they start in hour 0, and fill no whole day."""
    text = pd.Series(cells[~is_missing(cells)].unique(), dtype="str")
    if text.empty or not text.str.fullmatch("[0-9]+:[0-9]{2}").all():
        return False
    first = text.str.partition(":")[0].astype(int)
    return bool(first.max() > 24 or (first.min() == 0 and first.max() < 23))


def serial_dates(numbers: np.ndarray) -> np.ndarray | None:
    """Seconds since 1970, if the numbers could all be a spreadsheet's or MATLAB's count of days."""
    known = numbers[np.isfinite(numbers)]
    for epoch in _SERIAL_EPOCHS:
        if len(known) and known.min() - epoch > _SERIAL_DAYS[0] and known.max() - epoch < _SERIAL_DAYS[1]:
            return ((numbers - epoch) * DAY).round(3)
    return None


def step_by_fractions_of_a_day(numbers: np.ndarray) -> bool:
    """Whether the numbers fall on whole minutes as days, as 45300.041667 does, and are no round seconds."""
    known = numbers[np.isfinite(numbers)][:10_000]
    minutes = known * 1440
    return bool((abs(minutes - minutes.round()) < 0.01).all() and (abs(known - known.round(3)) > 1e-6).any())


def _minutes_and_seconds(text: pd.Series) -> pd.Series:
    """A stopwatch may pass 59 minutes, or go on with hours in front."""
    parts = text.str.replace(",", ".").str.extract(r"^(?:([0-9]+):)?([0-9]+):([0-9]{2}(?:\.[0-9]+)?)$")
    hours, minutes, seconds = (parts[place].astype(float) for place in range(3))
    return hours.fillna(0) * HOUR + minutes * 60 + seconds


def _clock_seconds(text: pd.Series) -> pd.Series:
    """Two numbers are hours and minutes."""
    parts = text.str.lower().str.extract(
        r"^(?:(-?[0-9]+) days?,? ?)?(?:([0-9]+):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))?)? ?([ap]m)?$"
    )
    days, hours, minutes, seconds = (parts[at].str.replace(",", ".").astype(float) for at in range(4))
    hours = hours.mask(parts[4].notna(), hours % 12 + 12 * (parts[4] == "pm"))
    total = days.fillna(0) * DAY + hours.fillna(0) * HOUR + minutes.fillna(0) * 60 + seconds.fillna(0)
    return total.where(days.notna() | hours.notna())


def _day_or_month_first(text: pd.Series, order: str) -> pd.Series:
    parts = text.str.extract(f"^{_DAY_OR_MONTH}$")
    year, clock = parts[2].str.pad(3, fillchar="0").str.pad(4, fillchar="2"), parts[3].replace("", "0:00")
    month, day = (parts[0], parts[1]) if order == MONTH_FIRST else (parts[1], parts[0])
    dates = pd.to_datetime(year + "-" + month + "-" + day, format="%Y-%m-%d", errors="coerce", utc=True)
    return _since_1970(dates) + _clock_seconds(clock)


def date_order(cells: pd.Series) -> str | None:
    """Whether dates such as 01/02/2024 start with the day or the month, if the other dates settle it."""
    text = pd.Series(cells[~is_missing(cells)].unique(), dtype="str")
    if not _mostly(text, _DAY_OR_MONTH):
        return None
    readings = {order: _day_or_month_first(text, order) for order in DATE_ORDERS}
    if any(seconds.isna().any() for seconds in readings.values()):
        return max(readings, key=lambda order: readings[order].count())
    # Days in a row, read the wrong way, are months apart.
    gaps = {order: np.diff(np.sort(seconds)).max(initial=0) for order, seconds in readings.items()}
    near = min(gaps, key=gaps.__getitem__)
    return near if len(text) > 10 and gaps[near] < DAY < 27 * DAY < max(gaps.values()) else None


def has_open_order(cells: pd.Series) -> bool:
    """Whether these dates could start with either the day or the month."""
    return _mostly(cells[~is_missing(cells)], _DAY_OR_MONTH) and date_order(cells) is None


def _either_order(text: pd.Series, where: str) -> str:
    """An open order does no harm if the times are as far apart either way."""
    one, other = (_day_or_month_first(text, order) for order in DATE_ORDERS)
    if not (one - one.min()).equals(other - other.min()):
        raise FairReFuseError(
            f"{where}, column `{text.name}`: {text.iloc[0]!r} may start with the day or the month. "
            "Say which in `reading.time_format` (--time-format), as in '%d/%m/%Y %H:%M'."
        )
    return MONTH_FIRST


def past_midnight(times: np.ndarray) -> np.ndarray:
    """Clock times in the file's order, with a day added at each midnight."""
    days = np.cumsum(np.diff(times, prepend=times[:1]) < -DAY / 2)
    continued = times + DAY * days
    return times if (np.diff(continued) < -HOUR).any() else continued


def without_clock_change(times: np.ndarray) -> np.ndarray | None:
    """Local times, with the hour that repeats when summer time ends put in order. None if none does."""
    steps = np.diff(times)
    if len(times) < 4 or not (steps <= 0).any():
        return None
    usual = float(np.median(np.abs(steps[steps != 0]))) if steps.any() else np.inf
    slack = max(2 * usual, HOUR / 6)
    back = np.flatnonzero(steps <= 0)
    if usual > HOUR or times[back[0] + 1] <= times.min():  # a second run of a tool starts again from 0
        return None
    # Two rows that are merely out of order do not cover the same time twice.
    before, after = times[: back[0] + 1], times[back[0] + 1]
    covered = after in before or (before > after).sum() >= 5
    if len(back) == 1 and covered and 0 < steps[back[0]] + HOUR <= slack:
        return times + HOUR * (np.arange(len(times)) > back[0])
    # A file that was sorted by its local times has each of that hour's times twice in a row.
    twice = times[back]
    if not steps[back].any() and 0 < HOUR - (twice[-1] - twice[0]) <= usual and (np.diff(back) == 2).all():
        later = times > twice[-1]
        later[back + 1] = True
        return times + HOUR * later
    return None
