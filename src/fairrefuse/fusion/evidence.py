"""What a fusion rule is given.

A rule is a module with two functions:

    fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays
    score(state: Arrays, evidence: Evidence) -> np.ndarray    # the positive class's probability

Its state is named arrays, so that it is stored without a pickle. A row's score must not depend
on the other rows.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairrefuse.embedded import sigmoid
from fairrefuse.features.pooled import Pooled


@dataclass(frozen=True)
class Evidence:
    """What is known of some samples, without labels or groups. NaN marks a missing modality."""

    logits: np.ndarray  # [sample, modality]
    consistency: np.ndarray  # [sample, modality]
    pooled: Mapping[str, Pooled]

    def __len__(self) -> int:
        return len(self.logits)

    @property
    def probabilities(self) -> np.ndarray:
        return sigmoid(self.logits)

    def take(self, rows: np.ndarray) -> Self:
        pooled = {name: modality.take(rows) for name, modality in self.pooled.items()}
        return type(self)(self.logits[rows], self.consistency[rows], pooled)
