"""Bringing a sequence to the frame rate that a model was trained at."""

from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow.parquet as pq

from fairrefuse.cohort.recording import Recording

Pace = Literal["as_trained", "resampled", "unfit"]

FEWEST_FRAMES = 5
TOLERANCE = 1.15


def frame_step(times: np.ndarray) -> float:
    """Seconds between frames. It is the lower quartile, so that skipped frames do not count."""
    return float(np.sort(np.diff(times))[(len(times) - 2) // 4])


def trained_steps(features_table: Path) -> np.ndarray:
    """The shortest step that passes as trained, the usual one, and the longest. Empty if none is known."""
    if "time" not in pq.read_schema(features_table).names:
        return np.empty(0)
    frames = pq.read_table(features_table, columns=["sample_id", "time"], read_dictionary=["sample_id"])
    table = frames.to_pandas()
    recordings = np.split(table["time"].to_numpy(), np.flatnonzero(np.diff(table["sample_id"].cat.codes)) + 1)
    steps = [frame_step(times) for times in recordings if len(times) >= FEWEST_FRAMES]
    if not steps:
        return np.empty(0)
    low, usual, high = np.quantile(steps, [0.1, 0.5, 0.9], method="lower")
    margin = TOLERANCE * high / low  # irregular data, such as a diary's, has no one rate
    return np.array([min(steps) / margin, usual, max(steps) * margin])


def at_trained_rate(recording: Recording, steps: np.ndarray, fewest_frames: float) -> tuple[Recording, Pace]:
    """Thin a faster sequence to `steps`, as `trained_steps` gives them. A slower one cannot be mended.

    The nearest frame is taken, since averaging or interpolating would smooth the changes between frames
    that a model reads. Nor is a sequence thinned to under `fewest_frames`: its times are in another unit.
    """
    times = recording.times
    if times is None or not len(steps) or len(times) < FEWEST_FRAMES:
        return recording, "as_trained"
    (shortest, usual, longest), step = steps, frame_step(times)
    if step >= shortest:
        return recording, "as_trained" if step <= longest else "unfit"
    places = (times - times[0]) / usual
    slots = np.round(places)
    by_nearness = np.lexsort((np.abs(places - slots), slots))
    rows = by_nearness[np.diff(slots[by_nearness], prepend=-1) > 0]
    rows = rows[np.abs(places - slots)[rows] * usual <= 0.75 * step]  # not a frame at the edge of a gap
    if len(rows) < min(fewest_frames, len(times)):
        return recording, "unfit"
    return Recording(recording.features, recording.values[rows], times[0] + slots[rows] * usual), "resampled"
