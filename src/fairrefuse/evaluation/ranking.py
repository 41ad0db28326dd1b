"""How well scores rank positives above negatives, whatever the threshold."""

import numpy as np
from sklearn import metrics

from fairrefuse.evaluation.estimate import Estimate
from fairrefuse.evaluation.intervals import newcombe_auc
from fairrefuse.evaluation.predictions import Predictions

ONE_CLASS = "it needs both positive and negative labels"
ROC_GRID = np.linspace(0, 1, 51)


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
        return Estimate(reason=ONE_CLASS)
    sizes = predictions.size(label).effective, predictions.size(~label).effective
    areas = [
        np.average(placements(score, label, weight), weights=weight * label) for score in predictions.score
    ]
    return Estimate.over_seeds([(area, *newcombe_auc(area, *sizes)) for area in areas], "a score is missing")


def roc_curve(predictions: Predictions) -> dict[str, list[float]] | None:
    """Recall on a fixed grid of false-positive rates, averaged over seeds. It reveals nobody's score."""
    label, weight = predictions.label, predictions.weight
    if predictions.score is None or label.all() or not label.any():
        return None
    curves = (
        metrics.roc_curve(label, score, sample_weight=weight, drop_intermediate=False)
        for score in predictions.score
    )
    recalls = [np.interp(ROC_GRID, false_positives, recall) for false_positives, recall, _ in curves]
    return {
        "false_positive_rate": [0.0, *ROC_GRID.tolist()],
        "true_positive_rate": [0.0, *np.mean(recalls, axis=0).tolist()],
    }
