"""What the checks need to know about a recording, computed while it is read."""

import hashlib
import math
import re
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from fairrefuse.core.recording import Recording

_PITCH = re.compile(r"(F0|F0semitoneFrom27\.5Hz_sma3nz|F0final_sma|F0_sma|pitch)(_amean)?", re.IGNORECASE)
_CELLS_LOOKED_AT = 2048


class RecordingStats(NamedTuple):
    seconds: float  # from the first frame to the last; NaN for one row
    missing: float  # the share of cells
    pitch: float  # NaN without a pitch feature
    digest: str | None  # None if two people might well have these very values

    @classmethod
    def of(cls, recording: Recording) -> Self:
        values, times = recording.values, recording.times
        cells = values[~np.isnan(values)]
        return cls(
            math.nan if times is None else float(times[-1] - times[0]),
            1 - cells.size / values.size,
            _pitch(recording),
            hashlib.sha256(values.tobytes()).hexdigest() if _is_distinctive(cells) else None,
        )


def _is_distinctive(cells: np.ndarray) -> bool:
    """Two people may have the same answers, or the same zeros, but not many equal measurements."""
    distinct = np.unique(cells[:: 1 + len(cells) // _CELLS_LOOKED_AT])
    return len(distinct) >= 16 or int((distinct % 0.5 != 0).sum()) >= 6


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
    return float(np.quantile(voiced, 0.9)) if len(voiced) else math.nan
