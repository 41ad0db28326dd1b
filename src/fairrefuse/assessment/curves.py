"""ROC and calibration curves. Each step or bin holds enough people to describe none of them."""

import numpy as np
import pandas as pd

from fairrefuse.assessment.calibration import probabilities
from fairrefuse.assessment.intervals import wilson
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, too_few

ROC_GRID = np.linspace(0, 1, 51)
MOST_ROC_STEPS = 500
MOST_BINS = 8
PEOPLE_PER_BIN = 15


def roc_curve(predictions: Predictions) -> dict[str, list[float]] | None:
    """Recall on a fixed grid of false-positive rates, averaged over seeds."""
    label, weight = predictions.label, predictions.weight
    if predictions.score is None or label.all() or not label.any():
        return None
    recalls = []
    for score in predictions.score:
        step = _roc_steps(score, predictions.person)
        false, true = (np.bincount(step, weight * members).cumsum() for members in (~label, label))
        recalls.append(np.interp(ROC_GRID, false / false[-1], true / true[-1]))
    return {
        "false_positive_rate": [0.0, *ROC_GRID.tolist()],
        "true_positive_rate": [0.0, *np.mean(recalls, axis=0).tolist()],
    }


def _roc_steps(score: np.ndarray, person: np.ndarray) -> np.ndarray:
    """Each row's step, counted from 1 at the highest scores. Tied scores share a step."""
    order = np.argsort(-score, kind="stable")
    ranked, people = score[order], person[order]
    stride = max(FEWEST_IN_A_GROUP, len(score) // MOST_ROC_STEPS)
    starts = [0]
    for end in (np.flatnonzero(np.diff(ranked)) + 1).tolist():
        if end - starts[-1] >= stride and not too_few(people[starts[-1] : end]):
            starts.append(end)
    if len(starts) > 1 and too_few(people[starts[-1] :]):
        starts.pop()
    return np.searchsorted(starts, np.argsort(order), side="right")


def calibration_curve(predictions: Predictions) -> dict[str, list[float]] | None:
    """Mean score and share of positive labels, in bins of about equal size. Tied scores share a bin."""
    if (scores := probabilities(predictions)) is None or not (bins := _calibration_bins(predictions, scores)):
        return None
    points = []
    for members in bins:
        weight = members * predictions.weight
        observed = np.average(predictions.label, weights=weight.sum(axis=0))
        # People move between bins from seed to seed: n is the bin's size in an average seed.
        n = sum(predictions.size(of_seed, predictions.label).effective for of_seed in members) / len(members)
        points.append((np.average(scores, weights=weight), observed, *wilson(observed, n)))
    return dict(zip(("predicted", "observed", "low", "high"), np.transpose(points).tolist(), strict=True))


def _calibration_bins(predictions: Predictions, scores: np.ndarray) -> list[np.ndarray]:
    """As many bins as ties and repeated samples allow, each as a mask of [seed, row]."""
    size = predictions.size(values=predictions.label)
    for count in range(min(MOST_BINS, int(max(size.people, size.effective)) // PEOPLE_PER_BIN), 0, -1):
        place = np.searchsorted(np.quantile(scores, np.arange(1, count) / count), scores)
        bins = [place == number for number in np.sort(pd.unique(place.ravel()))]
        if not any(too_few(predictions.person[members.any(axis=0)]) for members in bins):
            return bins
    return []
