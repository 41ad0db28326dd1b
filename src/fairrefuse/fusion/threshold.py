"""Choosing the score from which a sample is called positive."""

import numpy as np

from fairrefuse.roster import Targets

ARGMAX = 0.5


def best_balanced_threshold(scores: np.ndarray, targets: Targets) -> float:
    """The cut with the highest balanced accuracy, midway between two scores; 0.5 if none beats chance."""
    values, places = np.unique(scores, return_inverse=True)
    negatives, positives = (np.bincount(places, targets.shares * (targets.labels == y)) for y in (0, 1))
    if len(values) < 2 or not negatives.any() or not positives.any():
        return ARGMAX
    gain = (negatives.cumsum() / negatives.sum() - positives.cumsum() / positives.sum())[:-1]
    best = gain.argmax()
    return float(values[best : best + 2].mean()) if gain[best] > 0 else ARGMAX
