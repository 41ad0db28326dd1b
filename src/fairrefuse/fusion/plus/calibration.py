"""From a logit to a risk and a decision."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.blend import fit_near_prior, informative_weights
from fairrefuse.fusion.threshold import recall_threshold


@dataclass(frozen=True)
class Calibration:
    """Risks are at the prevalence of the people that it was fitted on."""

    slope: float
    bias: float
    cut: float  # the logit from which a sample is called positive

    @classmethod
    def fit(cls, logits: np.ndarray, targets: Targets, recall: float | None) -> Self:
        """Without a `recall` to aim for, it cuts where the risk equals the prevalence.

        That is where calibrated scores have their highest balanced accuracy.
        """
        weights = informative_weights(logits, targets)
        slope, bias = fit_near_prior(logits[:, None], targets.labels, weights, prior=[1.0], spread=0.5)
        negatives, positives = np.bincount(targets.labels, targets.shares, minlength=2) + 0.5
        cut = -bias / slope if recall is None else recall_threshold(logits, targets, recall)
        return cls(slope, bias + np.log(positives / negatives), cut)

    def risks(self, logits: np.ndarray) -> np.ndarray:
        return expit(self.slope * logits + self.bias)
