"""Telling input that lies far from the training data."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.scaling import LIMIT, Scaler

MARGIN = 1.25
# Summaries are many and less steady than means, so new people stray further in them.
SUMMARY_MARGIN = 1.5
SHORTEST_SHARE = 0.5
RARE = 0.05


@dataclass(frozen=True)
class Novelty:
    """Judges a modality's pooled features, scaled as the training people's were.

    A sample is unusual if its root mean square is a quarter above their 99th percentile, or if
    one feature reaches the scaler's limit where none of theirs did: a sign of other units.
    A sequence is also unusual if nothing in it varies, as from a dead device, if it is far
    shorter than theirs, or if its summaries lie far from theirs.
    """

    scaler: Scaler
    radius: np.ndarray
    bounded: np.ndarray  # [feature]
    sequences: Arrays = field(default_factory=dict)  # the bounds that only a sequence has, if they are known

    @classmethod
    def fit(cls, pooled: Pooled, people: np.ndarray | None = None) -> Self:
        """Given each sample's person, it keeps nothing of a feature that only a few people have."""
        scaler = Scaler.fit(pooled.means, people)
        bounded = np.abs(scaler.transform(pooled.means)).max(axis=0) < LIMIT
        sequences = {}
        if pooled.sequence:
            summary_scaler = Scaler.fit(pooled.summaries, people)
            sequences = {
                **nest("scaler", summary_scaler.arrays()),
                "radius": SUMMARY_MARGIN * _usual_size(summary_scaler, pooled.summaries),
                "shortest": np.array(SHORTEST_SHARE * np.quantile(pooled.observed, 0.01)),
                "often_flat": np.array(_flat(pooled).mean() > RARE),
            }
        return cls(scaler, MARGIN * _usual_size(scaler, pooled.means), bounded, sequences)

    @property
    def steps(self) -> np.ndarray:
        """The seconds between frames, as `frame_rate.trained_steps` gives them. Empty if unknown."""
        return self.sequences.get("steps", np.empty(0))

    @property
    def fewest_frames(self) -> float:
        """A shorter sequence is unusual."""
        return float(self.sequences.get("shortest", 0))

    def with_steps(self, steps: np.ndarray) -> Self:
        return replace(self, sequences={**self.sequences, "steps": steps}) if len(steps) else self

    def unusual(self, pooled: Pooled) -> np.ndarray:
        """[sample]: whether it has the modality, and that lies far from the training samples."""
        flags = _size(self.scaler, pooled.means) > self.radius
        flags |= (np.abs(self.scaler.transform(pooled.means)[:, self.bounded]) >= LIMIT).any(axis=1)
        if pooled.sequence and not self.sequences.get("often_flat"):
            flags |= _flat(pooled)
        if "radius" in self.sequences:
            summary_scaler = Scaler(**unnest("scaler", self.sequences))
            flags |= _size(summary_scaler, pooled.summaries) > self.sequences["radius"]
            flags |= pooled.observed < self.sequences["shortest"]
        return flags & pooled.present

    def arrays(self) -> Arrays:
        nested = nest("scaler", self.scaler.arrays()) | nest("sequences", self.sequences)
        return {**nested, "radius": self.radius, "bounded": self.bounded}

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        scaler = Scaler(**unnest("scaler", arrays))
        return cls(scaler, arrays["radius"], arrays["bounded"], unnest("sequences", arrays))


def _flat(pooled: Pooled) -> np.ndarray:
    """The first summaries are the features' spreads."""
    return ~(pooled.summaries[:, : len(pooled.features)] > 1e-6 * np.abs(pooled.means)).any(axis=1)


def _size(scaler: Scaler, values: np.ndarray) -> np.ndarray:
    squares = np.square(scaler.transform(values)).sum(axis=1)
    return np.sqrt(squares / np.maximum((~np.isnan(values)).sum(axis=1), 1))


def _usual_size(scaler: Scaler, values: np.ndarray) -> np.ndarray:
    return np.array(np.quantile(_size(scaler, values), 0.99))
