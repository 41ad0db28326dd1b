"""Choosing the score from which a sample is called positive."""

import numpy as np

from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings

ARGMAX = 0.5


def choose_threshold(scores: np.ndarray, targets: Targets, settings: FusionSettings) -> float:
    """The threshold that `fusion.threshold` asks for."""
    return ARGMAX if settings.threshold == "argmax" else best_balanced_threshold(scores, targets)


def best_balanced_threshold(scores: np.ndarray, targets: Targets) -> float:
    """The cut with the highest balanced accuracy, midway between two scores; 0.5 if none beats chance."""
    values, places = np.unique(scores, return_inverse=True)
    negatives, positives = (np.bincount(places, targets.shares * (targets.labels == y)) for y in (0, 1))
    if len(values) < 2 or not negatives.any() or not positives.any():
        return ARGMAX
    gain = (negatives.cumsum() / negatives.sum() - positives.cumsum() / positives.sum())[:-1]
    best = gain.argmax()
    return float(values[best : best + 2].mean()) if gain[best] > 0 else ARGMAX


def recall_threshold(scores: np.ndarray, targets: Targets, recall: float) -> float:
    """The cut that a new positive person passes with at least this chance, if there are enough positives.

    Of n positives, a new one outscores the k-th highest with chance k / (n + 1).
    """
    positive = targets.labels == 1
    if not positive.any():
        return float(scores.min())
    order = np.argsort(-scores[positive])
    people = targets.shares[positive][order].cumsum()
    reached = np.searchsorted(people, recall * (people[-1] + 1) - 1e-9)
    return float(scores[positive][order][min(reached, len(order) - 1)])
