"""Times within a recording, and tables whose samples are stretches of recordings, as audformat's are."""

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, name_key
from fairrefuse.cohort.ids import file_stem
from fairrefuse.reading.columns import person_column
from fairrefuse.reading.numbers import Decimal, parse_numbers

CLOCK = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_DAYS_AND_CLOCK = rf"^(?:(\d+) days?,? )?({CLOCK})$"
# With the spellings of ELAN's exports, as in `Begin Time - ss.msec`.
_SECONDS = ("", "s", "sec", "seconds", "ssmsec", "hhmmssms")
_MILLISECONDS = ("ms", "msec", "millis", "milliseconds")


def _names(*words: str) -> tuple[str, ...]:
    return tuple(
        word + time + unit for unit in _SECONDS + _MILLISECONDS for word in words for time in ("", "time")
    )


START, END = _names("start", "begin", "onset", "tmin"), _names("end", "stop", "offset", "tmax")
DURATION = _names("duration")
FILE = ("file", "filename", "path", "filepath", "audio", "recording", "wav")


def clock_seconds(clock: str) -> float:
    """Of `m:ss` or `h:mm:ss`, with any decimals."""
    return sum(float(part) * 60**place for place, part in enumerate(clock.replace(",", ".").split(":")[::-1]))


def read_spans(
    table: pd.DataFrame, where: str, decimal: Decimal, *, ordered: bool = True
) -> np.ndarray | None:
    """[row, 2]: each row's start and end in seconds. None if the table has no such columns.

    audformat's `NaT` for an end, which is the recording's own, is infinite. With `ordered`, a row that
    ends before it starts is refused.
    """
    start, end, duration = (find_column(table.columns, *names) for names in (START, END, DURATION))
    if not start or not (last := end or duration):
        return None
    open_ended = (table[last] == "NaT") | ((table[last] == "") & table[start].str.contains("days"))
    cells = pd.concat([table[start], table[last].mask(open_ended, "0")])
    parts = cells.str.extract(_DAYS_AND_CLOCK)
    is_clock = parts[1].notna().to_numpy()
    seconds = parse_numbers(
        cells.mask(is_clock, "0"), lambda cell: f"{where}, line {cells.index[cell]}", decimal=decimal
    ).copy()
    seconds /= np.repeat([_units_a_second(start), _units_a_second(last)], len(table))
    seconds[is_clock] = [
        86_400 * float(days) + clock_seconds(clock) for days, clock in parts[is_clock].fillna("0").to_numpy()
    ]
    spans = seconds.reshape(2, -1).T
    if not end:
        spans[:, 1] += spans[:, 0]
    known = np.isfinite(spans).all(axis=1)
    spans[open_ended.to_numpy(), 1] = np.inf
    if len(faulty := table.index[~known | (ordered & (spans[:, 0] > spans[:, 1]))]):
        raise FairReFuseError(f"{where}, line {faulty[0]}, needs a start, and an end after it. Correct it.")
    return spans


def _units_a_second(column: str) -> int:
    key = name_key(column)
    return 1000 if key.endswith(_MILLISECONDS) and not key.endswith(("ssmsec", "ssms")) else 1


def read_stretches(table: pd.DataFrame, where: str, decimal: Decimal) -> pd.DataFrame | None:
    """Each row's `sample_id`, `file`, `start` and `end`. None unless the rows name recordings and times.

    Without a column `sample_id`, the id is the file's name and the start in milliseconds, as in `p01@16000`.
    """
    column = find_column(table.columns, *FILE)
    if not column or table.empty or not find_column(table.columns, *START):
        return None
    stems = table[column].map(file_stem)
    if (stems == table[column]).any():
        return None
    try:
        spans = read_spans(table, where, decimal)
    except FairReFuseError:
        if (
            table[column].is_unique
            and table[find_column(table.columns, *START)].str.contains(r"\d[-/]\d").any()
        ):
            return None  # when each recording was made
        raise
    if spans is None:
        return None
    if given := find_column(table.columns, "sample_id"):
        ids = table[given]
    else:
        # Files of one name in several folders are told apart by their paths.
        names = stems if stems.nunique() == table[column].nunique() else table[column]
        ids = names + [f"@{start * 1000:.0f}" for start in spans[:, 0]]
    return pd.DataFrame({"sample_id": ids, "file": table[column], "start": spans[:, 0], "end": spans[:, 1]})


def as_samples(table: pd.DataFrame, stretches: pd.DataFrame) -> pd.DataFrame:
    """The table with ids in place of its files and times. Unless it names people, a file is one person."""
    used = [find_column(table.columns, *names) for names in (FILE, START, END, DURATION, ("sample_id",))]
    rest = table.drop(columns=list(filter(None, used)))
    person = {} if person_column(rest) else {"person_id": stretches["file"]}
    return pd.concat([stretches[["sample_id"]].assign(**person), rest], axis=1)
