"""The numbers that Stata and SPSS show as dates, in whichever display format."""

import re

import numpy as np
import pandas as pd

_DAY = 86400
_STATA_START, _SPSS_START = np.datetime64("1960-01-01", "s"), np.datetime64("1582-10-14", "s")
# By the letter after `%t`. Stata's year has 52 weeks.
_STATA_SECONDS = {"c": 0.001, "d": _DAY, "w": 365.2425 / 52 * _DAY}
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6, "y": 12}
_SPSS_DATE = re.compile(r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR")


def as_dates(numbers: pd.Series, display_format: str) -> pd.Series:
    """The column as dates if its format is one of dates. pyreadstat converts only the commonest formats."""
    stata = re.match(r"%-?(?:t([cdwmqhy])|d)", display_format, re.IGNORECASE)
    if numbers.dtype.kind not in "fi" or not (stata or _SPSS_DATE.match(display_format)):
        return numbers
    known, unit = numbers.dropna(), (stata[1] or "d").lower() if stata else None
    if unit in _STATA_MONTHS:
        months = (known - 1960 * (unit == "y")) * _STATA_MONTHS[unit]
        dates = _STATA_START.astype("datetime64[M]") + months.to_numpy(dtype=np.int64)
    else:
        start, seconds = (_STATA_START, known * _STATA_SECONDS[unit]) if unit else (_SPSS_START, known)
        dates = start + seconds.round().to_numpy(dtype=np.int64)
    return pd.Series(dates.astype("datetime64[s]"), index=known.index).reindex(numbers.index)
