"""When each label was taken, and stopping a study in which labels would see later data."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.times import DAY, are_clock_times, are_dates, parse_times, serial_dates

KIND = "later_data"
_ADVICE = "Give each sample only the rows before its label."
_OTHER_EVENTS = re.compile(
    r"birth|born|dob|enrol|consent|recruit|start|begin|admi|onset|diagnos|screen|regist|first", re.IGNORECASE
)


def label_dates(table: pd.DataFrame, where: str, settings: ReadingSettings) -> pd.Series | None:
    """The latest date in each row of a table of labels, in seconds since 1970. None if it has no dates."""
    dates = {}
    for name in table:
        cells = table[name].mask(is_missing(table[name]), "")
        filled = cells[cells != ""]
        if _OTHER_EVENTS.search(name) or filled.empty or are_clock_times(filled):
            continue
        if are_dates(filled):
            for form in dict.fromkeys([settings.time_format, None]):
                with suppress(FairReFuseError):
                    dates[name] = parse_times(cells, where, form)
                    break
        elif re.search("date|time", name, re.IGNORECASE):
            numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
            if (seconds := serial_dates(numbers)) is not None:
                dates[name] = seconds
    return pd.DataFrame(dates, index=table.index).max(axis=1).dropna() if dates else None


def check_date(
    modality: str, sample_id: str, last_date: float | None, dates: pd.Series, account: Account
) -> None:
    """Stop if a sample's rows go on for a day or more after its label."""
    if last_date is not None and last_date >= dates.get(sample_id, np.inf) + DAY:
        message = f"Some labels would see {modality} data from after their own date."
        account.stop(KIND, message, [sample_id], detail=_ADVICE)


def check_shared(modality: str, sample_id: str, changing: Collection[str], account: Account) -> None:
    """Stop if one sequence serves all of a person's samples, whose labels are `changing` over time."""
    if sample_id in changing:
        message = f"A person's labels change, but each would see all of that person's {modality} data."
        account.stop(KIND, message, [sample_id], detail=_ADVICE)
