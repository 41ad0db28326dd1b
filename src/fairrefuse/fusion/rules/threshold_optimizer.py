"""A rival: stacking, then fairlearn's ThresholdOptimizer for equalised odds and balanced accuracy.

It needs each person's group to predict, and it predicts partly at random.
"""

import numpy as np
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.base import BaseEstimator

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.rules import stacking
from fairrefuse.fusion.threshold import ARGMAX

score = stacking.score


class GivenScores(BaseEstimator):
    """Hands fairlearn scores that are already made."""

    def fit(self, scores: np.ndarray, labels: np.ndarray | None = None) -> "GivenScores":
        self.fitted_ = True
        return self

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0]


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    state = stacking.fit(evidence, targets, settings)
    return {**state, **fit_cuts(score(state, evidence), targets)}


def fit_cuts(scores: np.ndarray, targets: Targets) -> Arrays:
    """Each group's mix of two cuts and a constant. The last row is for an unknown group.

    fairlearn refuses a group that lacks a class. Such a group keeps the plain cut, as an unknown one does.
    """
    groups = targets.membership.shape[1]
    cuts, mixes = np.full((groups + 1, 2), ARGMAX), np.tile([1.0, 0.0, 0.0], (groups + 1, 1))
    usable = (targets.labels @ targets.membership > 0) & ((1 - targets.labels) @ targets.membership > 0)
    rows = targets.membership[:, usable].any(axis=1)
    if rows.any():
        optimizer = ThresholdOptimizer(
            estimator=GivenScores().fit(scores),
            constraints="equalized_odds",
            objective="balanced_accuracy_score",
            prefit=True,
            predict_method="predict",
        )
        optimizer.fit(scores[rows, None], targets.labels[rows], sensitive_features=targets.groups[rows])
        for group, mix in optimizer.interpolated_thresholder_.interpolation_dict.items():
            cuts[group] = mix.operation0.threshold, mix.operation1.threshold
            kept = 1 - mix.p_ignore
            mixes[group] = kept * mix.p0, kept * mix.p1, mix.p_ignore * mix.prediction_constant
    return {"cuts": cuts, "mixes": mixes}


def decide(state: Arrays, scores: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The chance of a positive prediction."""
    above = np.column_stack([scores[:, None] > state["cuts"][groups], np.ones(len(scores))])
    return (above * state["mixes"][groups]).sum(axis=1)
