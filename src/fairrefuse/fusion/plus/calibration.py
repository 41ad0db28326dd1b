"""From a logit to a risk and a decision."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.blend import fit_near_prior, independent_weights, standardise
from fairrefuse.fusion.threshold import recall_threshold

# In log odds for each standard deviation. It keeps the ranking when a few people happen to contradict it.
LOWEST_SLOPE = 0.1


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
        weights = _balanced_weights(logits, targets)
        slope, bias = fit_near_prior(logits[:, None], targets.labels, weights, prior=[1.0], spread=0.5)
        negatives, positives = np.bincount(targets.labels, targets.shares, minlength=2) + 0.5
        cut = -bias / slope if recall is None else recall_threshold(logits, targets, recall)
        return cls(slope, bias + np.log(positives / negatives), cut)

    def risks(self, logits: np.ndarray) -> np.ndarray:
        return expit(self.slope * logits + self.bias)


def line_to_log_odds(scores: np.ndarray, targets: Targets) -> tuple[float, float]:
    """The slope and bias that turn held-out scores of any scale into log odds for balanced classes."""
    standard, gain = standardise(scores, replace(targets, shares=targets.balanced().weights))
    weights = _balanced_weights(standard, targets)
    slope, bias = fit_near_prior(standard[:, None], targets.labels, weights, prior=[1.0], spread=1.0)
    slope = max(slope, LOWEST_SLOPE) * float(gain)
    return slope, bias - slope * np.average(scores, weights=weights)


def _balanced_weights(scores: np.ndarray, targets: Targets) -> np.ndarray:
    """Class-balanced weights that sum to the number of independent rows that these are worth."""
    weights = targets.balanced().weights
    means = np.bincount(targets.labels, weights * scores) / np.bincount(targets.labels, weights).clip(1e-12)
    return independent_weights((scores - means[targets.labels]) * (2 * targets.labels - 1), weights, targets)
