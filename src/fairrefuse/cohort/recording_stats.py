"""What the checks need to know about a recording, computed while it is read."""

import hashlib
import math
import re
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from fairrefuse.cohort.recording import Recording, observed_frames
from fairrefuse.cohort.scaling import quantiles

_PITCH = re.compile(r"(F0|F0semitoneFrom27\.5Hz_sma3nz|F0final_sma|F0_sma|pitch)(_amean)?", re.IGNORECASE)
_CELLS_LOOKED_AT = 2048
# A gap is long from 120 usual steps, or from 10 if it is also a fifth of the recording.
_LONG_GAP_STEPS, _LEAST_GAP_STEPS, _GAP_SHARE = 120, 10, 0.2


class RecordingStats(NamedTuple):
    seconds: float  # from the first frame to the last; NaN for one row
    missing: float  # the share of cells
    pitch: float  # NaN without a pitch feature
    digest: str | None  # None if two people might well have these very values
    gap: float  # the longest time without a usable frame, in seconds; 0 unless it is a long one

    @classmethod
    def of(cls, recording: Recording) -> Self:
        values, times = recording.values, recording.times
        cells = values[~np.isnan(values)]
        return cls(
            math.nan if times is None else float(times[-1] - times[0]),
            1 - cells.size / values.size,
            _pitch(recording),
            hashlib.sha256(values.tobytes()).hexdigest() if _is_distinctive(cells) else None,
            0.0 if times is None else _long_gap(times, observed_frames(values)),
        )


def _long_gap(times: np.ndarray, observed: np.ndarray) -> float:
    if len(times) < 3:
        return 0.0
    step = float(quantiles(np.diff(times)[None], np.array([0.5]))[0, 0])
    gap = (
        float(np.diff(np.concatenate([[times[0] - step], times[observed], [times[-1] + step]])).max()) - step
    )
    long = gap >= _GAP_SHARE * (times[-1] - times[0]) or gap >= _LONG_GAP_STEPS * step
    return gap if long and gap >= _LEAST_GAP_STEPS * step else 0.0


def _is_distinctive(cells: np.ndarray) -> bool:
    """Two people may have the same answers, or the same zeros, but not many equal measurements."""
    ordered = np.sort(cells[:: 1 + len(cells) // _CELLS_LOOKED_AT])
    distinct = np.append(ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]])
    return len(distinct) >= 16 or int(np.count_nonzero(distinct % 0.5)) >= 6


@cache
def _pitch_column(features: tuple[str, ...]) -> int | None:
    # f0 is the first column of an unnamed array.
    return next((i for i, name in enumerate(features) if name != "f0" and _PITCH.fullmatch(name)), None)


def _pitch(recording: Recording) -> float:
    """A high quantile, since silence counts as 0 and drags the means of most seconds down."""
    if (column := _pitch_column(recording.features)) is None:
        return math.nan
    voiced = recording.values[:, column]
    voiced = voiced[voiced > 0]
    return float(quantiles(voiced[None], np.array([0.9]))[0, 0]) if len(voiced) else math.nan
