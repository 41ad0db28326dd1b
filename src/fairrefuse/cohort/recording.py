"""One sample's features in one modality."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Recording:
    """One sample's features in one modality.

    Args:
        features: The columns' names.
        values: [frame, feature]. NaN is a missing cell, and a row of NaN is a masked frame.
        times: Seconds, one per frame and increasing. None marks a one-row modality.
        origin: The moment at which `times` is 0, or of the one row, in seconds since 1970, if the file says.
        utc_offsets: If the file's times are in UTC or give an offset: each moment, since 1970, from which
            an offset holds, and that offset in seconds. Empty for local times.

    Example:
        `Recording(("pitch", "energy"), np.zeros((60, 2)), times=np.arange(60.0))`
    """

    features: tuple[str, ...]
    values: np.ndarray
    times: np.ndarray | None = None
    origin: float | None = None
    utc_offsets: tuple[tuple[float, float], ...] = ()


# A sample's id, and its recording in each modality that it has.
Sample = tuple[str, Mapping[str, Recording]]


def observed_frames(values: np.ndarray) -> np.ndarray:
    return ~np.isnan(values).all(axis=1)
