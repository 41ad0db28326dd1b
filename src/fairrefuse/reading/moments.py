"""When each label was taken, on the study's own clock."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.reading import times
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.timeline import Times

_YEAR_1995 = 7.9e8  # in seconds since 1970


def counts_days(columns: Sequence[str | None] | None) -> bool:
    """Whether a column's name says that its small numbers are days of the study."""
    return any(re.search("day", name or "", re.IGNORECASE) for name in columns or ())


def read_moments(
    cells: pd.Series, formats: Sequence[str | None], zone: str | None
) -> tuple[pd.DataFrame, str | None]:
    """Read dates, times with or without a UTC offset, counts from 1970, or days of the study.

    Args:
        cells: Text, numbers or datetimes, named for their column.
        formats: The user's and the plan's, as `reading.time_format` has them.
        zone: The study's time zone, to which times in UTC are converted.

    Returns:
        A table of `local` (seconds since 1970), `utc_offset` (NaN if none is given) and `is_date`.
        Then the order of day and month, if the dates needed one.
    """
    name = str(cells.name)
    text = cells.astype("str").fillna("").str.strip()
    text = text.mask(is_missing(text), "")
    numbers = pd.to_numeric(text, errors="coerce").astype(float)
    filled, order = text[text != ""], None
    if filled.str.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d").all():
        read = Times.read(text, ["%Y%m%d"], "The labels")
    elif numbers.count() == len(filled):
        read = Times.read(numbers, [times.DAYS], "The labels")
        if numbers.max() < _YEAR_1995 and read.kind == "numbers":
            if not counts_days([name]):
                raise FairReFuseError(
                    f"`{name}` holds neither dates nor days of the study. Name a column of dates, such as "
                    "2024-05-31, in `reading.label_time` (--label-time), or call this one `day`."
                )
            read = Times(numbers.to_numpy() * times.DAY, "dates", "")
    else:
        read, order = _read_text(text, formats)
    offsets = np.full(len(text), np.nan) if read.offsets is None else read.offsets
    if zone and (in_utc := offsets == 0).any():
        local = pd.to_datetime(read.seconds[in_utc], unit="s", utc=True).tz_convert(zone)
        offsets[in_utc] = (local.tz_localize(None) - local.tz_convert(None)).total_seconds()
    table = pd.DataFrame({"local": read.seconds + np.nan_to_num(offsets), "utc_offset": offsets}, text.index)
    # Programs write dates as midnights. Among other clock times, a midnight is meant.
    midnight = table["local"] % times.DAY == 0
    is_date = midnight & (~text.str.contains(":") | midnight[text != ""].all())
    return table.assign(is_date=is_date), order


def _read_text(text: pd.Series, formats: Sequence[str | None]) -> tuple[Times, str | None]:
    if times.are_clock_times(text):
        raise FairReFuseError(
            f"`{text.name}` holds clock times without a date. Name a column of dates in "
            "`reading.label_time` (--label-time)."
        )
    for pattern in filter(times.is_pattern, formats):
        if pd.to_datetime(text[text != ""], format=pattern, errors="coerce", utc=True).notna().all():
            return Times.read(text, [pattern], "The labels"), None
    order = times.date_order(text)
    if times.has_open_order(text) or order:
        given = [form for form in formats if form in times.DATE_ORDERS]
        if not (order := order or next(iter(given), None)):
            raise ChoiceNeededError(
                f"The labels' `{text.name}`, such as {text.max()!r}, may start with the day or the month. "
                "Say which in `reading.time_format` (--time-format): 'day first' or 'month first'.",
                time_format=None,
            )
    return Times.read(text, [order], "The labels"), order
