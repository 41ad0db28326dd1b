"""OpenFace's tables, and those of its forerunner CLNF."""

import re
from collections.abc import Sequence

import numpy as np

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, name_key
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.delimited import Delimited
from fairrefuse.reading.frames import Frames, at_times
from fairrefuse.reading.numeric_table import read_columns

# Case matters: x_0 is in pixels and X_0 in millimetres.
BLOCKS = {
    "action_units": r"AU\d+_[rc]",
    "gaze": r"gaze_.*",
    "pose": r"pose_.*",
    "landmarks": r"[xy]_\d+",
    "landmarks_3d": r"[XYZ]_\d+",
    "eye_landmarks": r"eye_lmk_.*",
    "shape": r"p_.*",
}
_NOT_FEATURES = {"frame", "face", "faceid", "timestamp", "confidence", "success", "detectionsuccess"}
_FAILED_ACTION_UNIT = -100


def is_openface(table: Delimited) -> bool:
    """A heart-rate monitor writes `timestamp` and `confidence` too."""
    needed = (["confidence"], ["timestamp", "face"], ["frame", "face", "success", "detection_success"])
    return all(find_column(table.columns, *names) for names in needed)


def read_openface(
    table: Delimited, settings: ReadingSettings, blocks: Sequence[str] = (), account: Account | None = None
) -> Frames:
    """A video's frames, with the failed ones masked. No `blocks` means every feature."""
    account = account or Account()
    limits.check_recording(table.lines, len(table.header), table.where)
    features = _features(table, blocks)
    required = [
        _require_column(table, "timestamp"),
        _require_column(table, "confidence"),
        _require_column(table, "success", "detection_success"),
    ]
    face = find_column(table.columns, "face_id")
    cells, _ = read_columns(table, [*required, *filter(None, [face]), *features], decimal=settings.decimal)
    times, confidence, success = cells.T[:3]
    values = cells[:, -len(features) :]
    tracked = (success == 1) & ~(confidence < settings.min_confidence)
    values[~tracked] = np.nan
    for name, column in zip(features, values.T, strict=True):
        if name.startswith("AU"):
            column[column == _FAILED_ACTION_UNIT] = np.nan
    if len(times) > 1 and not times.any() and (frame := find_column(table.columns, "frame")):
        # A sequence of images has no times.
        times = (read_columns(table, [frame], decimal=settings.decimal)[0][:, 0] - 1) / settings.array_rate
        account.use("column", [frame], "time, as the timestamps are all 0", "reading.array_rate")
    if face and (np.diff(times) == 0).any():
        own = _participant(cells[:, 3], times, tracked)
        account.set_aside("row", int((tracked & ~own).sum()), "a second face in the picture")
        values, times = values[own], times[own]
    return at_times(table.where, features, values, times)


def _participant(faces: np.ndarray, times: np.ndarray, tracked: np.ndarray) -> np.ndarray:
    """One row a time at most. A face that is lost comes back under a new id.

    The participant is the face tracked longest, and each other that is never tracked beside one of theirs.
    """
    own = np.zeros(len(faces), dtype=bool)
    for face in sorted(np.unique(faces), key=lambda one: -tracked[faces == one].sum()):
        rows = tracked & (faces == face)
        if not np.isin(times[rows], times[own]).any():
            own |= rows
    # One failed row keeps the place of each frame that lacks them.
    failed = np.flatnonzero(~tracked & ~np.isin(times, times[own]))
    own[failed[np.unique(times[failed], return_index=True)[1]]] = True
    return own


def read_still(table: Delimited, settings: ReadingSettings, blocks: Sequence[str] = ()) -> Recording:
    """An image has a row for each face in it, perhaps none. The most confident one is kept."""
    features = _features(table, blocks)
    cells, _ = read_columns(
        table, [_require_column(table, "confidence"), *features], decimal=settings.decimal
    )
    cells = cells[cells[:, 0] >= settings.min_confidence]
    return Recording(tuple(features), cells[np.argsort(-cells[:, 0], kind="stable")[:1], 1:])


def unchosen(columns: Sequence[str], features: Sequence[str]) -> list[str]:
    chosen = set(features)
    return [name for name in columns if name not in chosen and name_key(name) not in _NOT_FEATURES]


def _require_column(table: Delimited, *names: str) -> str:
    if column := find_column(table.columns, *names):
        return column
    raise FairReFuseError(f"{table.where} has no column `{names[0]}`. Use the file as OpenFace wrote it.")


def _features(table: Delimited, blocks: Sequence[str]) -> list[str]:
    names = [name for name in table.columns if name_key(name) not in _NOT_FEATURES]
    chosen = {block: list(filter(re.compile(BLOCKS[block]).fullmatch, names)) for block in blocks}
    for block, columns in (chosen or {"feature": names}).items():
        if not columns:
            raise FairReFuseError(
                f"{table.where} has no {block} columns. Extract them, or change `reading.visual_features`."
            )
    return [name for columns in chosen.values() for name in columns] or names
