"""openSMILE's tables: CSV from the command line or from Python, and ARFF."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, name_key
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.delimited import Delimited, decode, header_names
from fairrefuse.reading.frames import Frames, at_rate, at_times
from fairrefuse.reading.numeric_table import read_columns

ANCHORS = ("frameTime", "frameIndex", "frameLength", "name", "start")
_NOT_FEATURES = {name_key(name) for name in (*ANCHORS, "file", "end", "class", "emotion")}
_MOST_TRAILING = 8
_TEXT = "@text"
_FUNCTIONAL = re.compile(r"_(amean|stddev|stddevNorm|quartile\d|percentile[\d.]+)$")
_ARFF = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\n]*\n)*+@relation", re.IGNORECASE)
_ARFF_DATA = re.compile(rb"^\s*?@data\b[^\n]*\n?", re.IGNORECASE | re.MULTILINE)
_ARFF_ATTRIBUTE = re.compile(
    r"^\s*@attribute\s+('[^']*'|\"[^\"]*\"|\S+)\s+(\S+)", re.IGNORECASE | re.MULTILINE
)


def is_opensmile(table: Delimited) -> bool:
    if find_column(table.columns, "start"):
        return bool(find_column(table.columns, "end"))
    return bool(find_column(table.columns, *ANCHORS))


def wrote(columns: Sequence[str]) -> bool:
    """Whether a table of several sounds is openSMILE's. A diary may have `start` and `end` too."""
    smoothed = find_column(columns, "start", "name") and any("_sma" in name for name in columns)
    return bool(smoothed or find_column(columns, "frameTime"))


def not_features(columns: Sequence[str]) -> list[str]:
    return [name for name in columns if name_key(name) in _NOT_FEATURES or name.startswith(_TEXT)]


def distinct_frames(times: np.ndarray) -> np.ndarray:
    """Smoothing and deltas run a few frames past the sound's end, and those repeat the last times."""
    kept = np.ones(len(times), dtype=bool)
    tail = times[-_MOST_TRAILING - 1 :]
    if len(tail) > 1 and tail[-1] > times[0]:
        kept[1 - len(tail) :] = np.diff(tail) != 0
    return kept


def is_arff(data: bytes) -> bool:
    return bool(_ARFF.match(data))


def open_arff(data: bytes, where: str) -> Delimited:
    """Attributes that are neither numbers nor the name are renamed, so that they are ignored."""
    marker = _ARFF_DATA.search(data)
    if marker is None:
        raise FairReFuseError(f"{where} is ARFF with no @data line, so it is cut short. Extract it again.")
    attributes = _ARFF_ATTRIBUTE.findall(decode(data[: marker.start()], where))
    names = [
        name.strip("'\"")
        if kind.lower() in ("numeric", "real", "integer") or name == "name"
        else f"{_TEXT}{index}"
        for index, (name, kind) in enumerate(attributes)
    ]
    first_line = data.count(b"\n", 0, marker.end()) + 1
    return Delimited(where, ",", header_names(names, where), data, marker.end(), first_line, quote="'")


def read_opensmile(table: Delimited, settings: ReadingSettings) -> Frames | Recording:
    """Frames, or a one-row recording if the file holds a summary of the whole sound."""
    limits.check_recording(table.lines, len(table.header), table.where)
    others = not_features(table.columns)
    features = [name for name in table.columns if name not in others]
    if not features:
        raise FairReFuseError(f"{table.where} has no feature columns. Extract it again.")
    values, times = _read(table, features, settings)
    if (times is None or not np.diff(times).any()) and any(map(_FUNCTIONAL.search, features)):
        return _summary(table.where, features, values)
    if times is None:
        return at_rate(table.where, features, values, settings.array_rate)
    if not (kept := distinct_frames(times)).all():
        values, times = values[kept], times[kept]
    return at_times(table.where, features, values, times)


def _read(
    table: Delimited, features: list[str], settings: ReadingSettings
) -> tuple[np.ndarray, np.ndarray | None]:
    if time := find_column(table.columns, "frameTime"):
        cells, _ = read_columns(table, [time, *features], decimal=settings.decimal)
        return cells[:, 1:], cells[:, 0]
    if start := find_column(table.columns, "start"):
        values, words = read_columns(table, features, [start], decimal=settings.decimal)
        seconds = pd.to_numeric(words[start], errors="coerce")
        spelled = pd.to_timedelta(words[start].mask(seconds.notna()), errors="coerce").dt.total_seconds()
        return values, seconds.fillna(spelled).to_numpy(dtype=np.float64)
    return read_columns(table, features, decimal=settings.decimal)[0], None


def _summary(where: str, features: list[str], values: np.ndarray) -> Recording:
    values = values[~np.isnan(values).all(axis=1)]
    if not all(np.array_equal(row, values[0], equal_nan=True) for row in values[1:]):
        raise FairReFuseError(
            f"{where} holds {len(values)} different summary rows, as openSMILE appends one with each run. "
            "Keep the right one, or delete the file and extract it again."
        )
    return Recording(tuple(features), values[:1])
