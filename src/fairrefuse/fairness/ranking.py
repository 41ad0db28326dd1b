"""How well scores rank positives above negatives, whatever the threshold."""

import numpy as np

from fairrefuse.fairness.estimate import Estimate
from fairrefuse.fairness.intervals import newcombe_auc
from fairrefuse.fairness.predictions import Predictions


def placements(score: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each row, the share of the other class that it is rightly ranked against; a tie counts half.

    Their mean over either class is the AUC. Both classes must be present.
    """
    level = np.unique(score, return_inverse=True)[1]

    def share_below(members: np.ndarray) -> np.ndarray:
        mass = np.bincount(level, weight * members)
        return ((mass.cumsum() - mass / 2) / mass.sum())[level]

    return np.where(label, share_below(~label), 1 - share_below(label))


def auc(predictions: Predictions) -> Estimate:
    label, weight = predictions.label, predictions.weight
    if predictions.score is None:
        return Estimate(reason="there are no scores")
    if label.all() or not label.any():
        return Estimate(reason="it needs both positive and negative labels")
    sizes = predictions.size(label).effective, predictions.size(~label).effective
    areas = [
        np.average(placements(score, label, weight), weights=weight * label) for score in predictions.score
    ]
    return Estimate.over_seeds([(area, *newcombe_auc(area, *sizes)) for area in areas], "a score is missing")
