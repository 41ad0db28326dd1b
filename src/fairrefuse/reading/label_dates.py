"""When each label was taken, and stopping a study in which labels would see later data."""

import re
from collections.abc import Collection
from contextlib import suppress

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.times import DAY, are_clock_times, are_dates, parse_times, serial_dates

KIND = "later_data"
USUAL_WINDOW = "14d"  # the PHQ asks about the last two weeks
_ADVICE = (
    "Give each sample only its own rows. Or give the rows and the labels dates, and set `reading.label_time` "
    "(--label-time) and `reading.window` (--window)."
)
_OTHER_EVENTS = re.compile(
    r"birth|born|dob|enrol|consent|recruit|start|begin|admi|onset|diagnos|screen|regist|first", re.IGNORECASE
)


def label_dates(table: pd.DataFrame, where: str, settings: ReadingSettings) -> pd.Series | None:
    """The latest date in each row of a table of labels, in seconds since 1970. None if it has no dates.

    The result is named for the column that most often holds that date.
    """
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
    if not dates:
        return None
    found = pd.DataFrame(dates, index=table.index).dropna(how="all")
    return found.max(axis=1).rename(found.idxmax(axis=1).mode().iloc[0]) if len(found) else None


def check_against_labels(
    modality: str,
    sample_id: str,
    recording: Recording,
    dates: pd.Series | None,
    changing: Collection[str],
    account: Account,
) -> None:
    """Stop if a sample's label would see later rows.

    Args:
        modality: The recording's.
        sample_id: Whose it is.
        recording: Its rows.
        dates: Each label's date, if the labels have any.
        changing: The samples that share this modality's rows with another label of their person.
        account: Takes the stop.
    """
    times = np.zeros(1) if recording.times is None else recording.times
    if dates is not None and recording.origin is not None and len(times):
        if recording.origin + times[-1] >= dates.get(sample_id, np.inf) + DAY:
            message = f"Some labels would see {modality} data from after their own date."
            detail = "Give each label a window of the time before it, in `reading.window` (--window)."
            account.stop(
                KIND, message, [sample_id], detail=detail, label_time=dates.name, window=USUAL_WINDOW
            )
    elif len(times) > 1 and sample_id in changing:
        message = f"A person's labels change, but each would see all of that person's {modality} data."
        account.stop(KIND, message, [sample_id], detail=_ADVICE)
