"""One sample's features in one modality."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Recording:
    """`values` is [frame, feature]. NaN is a missing cell, and a row of NaN is a masked frame.

    `times` is in seconds, one per frame; None marks a one-row modality.
    """

    features: tuple[str, ...]
    values: np.ndarray
    times: np.ndarray | None = None


def observed_frames(values: np.ndarray) -> np.ndarray:
    return ~np.isnan(values).all(axis=1)
