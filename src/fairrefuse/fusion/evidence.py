"""What a fusion rule is given."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from fairrefuse.cohort.pooled import Pooled
from fairrefuse.networks.embedded import Embedded


@dataclass(frozen=True)
class Evidence:
    """What is known of some samples, without labels or groups. NaN marks a missing modality."""

    logits: np.ndarray  # [sample, modality]
    consistency: np.ndarray  # [sample, modality]
    pooled: Mapping[str, Pooled]
    held_out: np.ndarray  # [sample], whether its logits come from networks that did not train on it

    @classmethod
    def of(
        cls,
        embedded: Mapping[str, Embedded],
        consistency: Mapping[str, np.ndarray],
        pooled: Mapping[str, Pooled],
    ) -> Self:
        """A column for each network in `embedded`, which may be none."""
        samples = len(next(iter(pooled.values())).means)
        logits, scores = np.full((2, samples, len(embedded)), np.nan)
        held_out = np.ones(samples, dtype=bool)
        for column, (name, outputs) in enumerate(embedded.items()):
            logits[:, column], scores[:, column] = outputs.logits, consistency.get(name, np.nan)
            held_out &= outputs.held_out
        return cls(logits, scores, pooled, held_out)

    def __len__(self) -> int:
        return len(self.logits)

    @property
    def probabilities(self) -> np.ndarray:
        return expit(self.logits)

    def take(self, rows: np.ndarray) -> Self:
        pooled = {name: modality.take(rows) for name, modality in self.pooled.items()}
        return type(self)(self.logits[rows], self.consistency[rows], pooled, self.held_out[rows])

    def without_networks(self) -> Self:
        """Only what is the same under every seed."""
        return self.of({}, {}, self.pooled)

    def without(self, modality: str) -> Self:
        """As if nobody had this modality."""
        gone = np.array([name == modality for name in self.pooled])
        pooled = {**self.pooled, modality: self.pooled[modality].blanked()}
        logits, consistency = np.where(gone, np.nan, [self.logits, self.consistency])
        return type(self)(logits, consistency, pooled, self.held_out)
