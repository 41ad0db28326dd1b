"""Telling input that lies far from the training data."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairrefuse.core.scaling import LIMIT, Scaler
from fairrefuse.core.storage import Arrays, nest, unnest

MARGIN = 1.25


@dataclass(frozen=True)
class Novelty:
    """Judges a modality's pooled features, scaled as the training people's were.

    A sample is unusual if its root mean square is a quarter above their 99th percentile, or if
    one feature reaches the scaler's limit where none of theirs did: a sign of other units.
    """

    scaler: Scaler
    radius: np.ndarray
    bounded: np.ndarray  # [feature]

    @classmethod
    def fit(cls, means: np.ndarray) -> Self:
        scaler = Scaler.fit(means)
        scaled = scaler.transform(means)
        radius = MARGIN * np.quantile(_size(scaled, means), 0.99)
        return cls(scaler, np.array(radius), np.abs(scaled).max(axis=0) < LIMIT)

    def unusual(self, means: np.ndarray) -> np.ndarray:
        scaled = self.scaler.transform(means)
        return (_size(scaled, means) > self.radius) | (np.abs(scaled[:, self.bounded]) >= LIMIT).any(axis=1)

    def arrays(self) -> Arrays:
        return {**nest("scaler", self.scaler.arrays()), "radius": self.radius, "bounded": self.bounded}

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        return cls(Scaler(**unnest("scaler", arrays)), arrays["radius"], arrays["bounded"])


def _size(scaled: np.ndarray, means: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(scaled).sum(axis=1) / np.maximum((~np.isnan(means)).sum(axis=1), 1))
