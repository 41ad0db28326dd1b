"""Dates, clock times and durations into seconds."""

import re

import numpy as np
import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.formats.numbers import is_missing

HOUR, DAY = 3600.0, 86400.0
_CLOCK = r"[0-9]+:[0-9]{2}(:[0-9]{2}([.,][0-9]+)?)?( ?[ap]m)?"
_DATE = r"([0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]{1,2}[- ][a-z]{3,9}[- ][0-9]{2,4})"
_NAMED_MONTH = r"([0-9]{1,2}[- ][a-z]{3,9}[- ]|[a-z]{3,9} [0-9]{1,2},? )[0-9]{4}"
_DURATION = r"-?[0-9]+ days?\b"
_DAY_OR_MONTH = r"([0-9]{1,2})[-/.]([0-9]{1,2})[-/.]([0-9]{4}|[0-9]{2})\b[ ,T]*(.*)"


def _mostly(cells: pd.Series, pattern: str) -> bool:
    return bool(len(cells) and cells[:: 1 + len(cells) // 50].str.match(pattern, case=False).mean() > 0.5)


def is_date(cell: str) -> bool:
    return bool(re.match(f"{_DATE}|{_NAMED_MONTH}|{_CLOCK}$", cell, re.IGNORECASE))


def are_dates(cells: pd.Series) -> bool:
    return _mostly(cells, f"{_DATE}|{_NAMED_MONTH}|{_CLOCK}$|{_DURATION} [0-9]")


def are_clock_times(cells: pd.Series) -> bool:
    return _mostly(cells[~is_missing(cells)], f"{_CLOCK}$")


def parse_times(cells: pd.Series, where: str, time_format: str | None = None) -> np.ndarray:
    """Seconds, NaN where missing. Dates count from the earliest, and clock times from midnight."""
    codes, spellings = pd.factorize(cells.mask(is_missing(cells)))
    text = pd.Series(spellings, dtype="str", name=cells.name)
    if time_format:
        try:
            seconds = _since_first(pd.to_datetime(text, format=time_format, utc=True, errors="coerce"))
        except (ValueError, re.error) as error:
            raise FairReFuseError(f"`reading.time_format` is {time_format!r}: {error}.") from None
    elif _mostly(text, f"{_CLOCK}$|{_DURATION}"):
        seconds = _clock_seconds(text)
    elif _mostly(text, _DAY_OR_MONTH):
        seconds = _day_or_month_first(text, where)
    else:
        form = "mixed" if _mostly(text, _NAMED_MONTH) else "ISO8601"
        seconds = _since_first(pd.to_datetime(text, format=form, utc=True, errors="coerce"))
    if len(faulty := text[seconds.isna()]):
        raise FairReFuseError(
            f"{where}, column `{cells.name}`: {faulty.iloc[0][:40]!r} is not a time. "
            "Write seconds or 2024-05-31 14:30:00, or describe it in `reading.time_format` (--time-format), "
            "as in '%d %b %Y %H:%M'."
        )
    return np.append(seconds.to_numpy(dtype=np.float64), np.nan)[codes]


def _since_first(stamps: pd.Series) -> pd.Series:
    return (
        (stamps - stamps.min()).dt.total_seconds() if stamps.notna().any() else stamps.map(lambda _: np.nan)
    )


def _clock_seconds(text: pd.Series) -> pd.Series:
    """Two numbers are hours and minutes."""
    parts = text.str.lower().str.extract(
        r"^(?:(-?[0-9]+) days?,? ?)?(?:([0-9]+):([0-9]{2})(?::([0-9]{2}(?:[.,][0-9]+)?))?)? ?([ap]m)?$"
    )
    days, hours, minutes, seconds = (parts[at].str.replace(",", ".").astype(float) for at in range(4))
    hours = hours.mask(parts[4].notna(), hours % 12 + 12 * (parts[4] == "pm"))
    total = days.fillna(0) * DAY + hours.fillna(0) * HOUR + minutes.fillna(0) * 60 + seconds.fillna(0)
    return total.where(days.notna() | hours.notna())


def _day_or_month_first(text: pd.Series, where: str) -> pd.Series:
    """01/02/2024 is read only if the other dates settle its order, or the order changes nothing."""
    parts = text.str.extract(f"^{_DAY_OR_MONTH}$")
    year, clock = parts[2].str.pad(3, fillchar="0").str.pad(4, fillchar="2"), parts[3].replace("", "0:00")
    readings = []
    for month, day in ((0, 1), (1, 0)):
        dates = pd.to_datetime(
            year + "-" + parts[month] + "-" + parts[day], format="%Y-%m-%d", errors="coerce"
        )
        seconds = _since_first(dates) + _clock_seconds(clock)
        readings.append(seconds - seconds.min())
    one, other = sorted(readings, key=pd.Series.count, reverse=True)
    if other.notna().all() and not one.equals(other):
        # Days in a row, read the wrong way, are months apart.
        for near, far in ((one, other), (other, one)):
            if len(text) > 10 and np.diff(np.sort(near)).max() < DAY < 27 * DAY < np.diff(np.sort(far)).max():
                return near
        raise FairReFuseError(
            f"{where}, column `{text.name}`: {text.iloc[0]!r} may start with the day or the month. "
            "Say which in `reading.time_format` (--time-format), as in '%d/%m/%Y %H:%M'."
        )
    return one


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
