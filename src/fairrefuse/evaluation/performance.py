"""Precision, recall, F1, balanced accuracy and AUC: each seed's pooled folds, then the mean over seeds."""

import numpy as np

from fairrefuse.evaluation.estimate import Estimate
from fairrefuse.evaluation.intervals import wilson
from fairrefuse.evaluation.predictions import Predictions
from fairrefuse.evaluation.ranking import ONE_CLASS, auc
from fairrefuse.evaluation.rates import weighted_share

HEADLINE = ("precision", "recall", "f1", "balanced_accuracy", "auc")
ONE_PREDICTION = "it needs both positive and negative predictions, from every seed"
REASONS = {
    "precision": "nobody is predicted positive, by one seed at least",
    "recall": "there are no people with a positive label",
    "f1": "there is no positive label and no positive prediction",
    "macro_precision": ONE_PREDICTION,
    "weighted_precision": ONE_PREDICTION,
}


def performance(predictions: Predictions) -> dict[str, Estimate]:
    """Plain names are the positive class's; `macro_` and `weighted_` forms average both classes."""
    by_seed = [_of_seed(predictions, predicted) for predicted in predictions.prediction]
    metrics = {
        name: Estimate.over_seeds([seed[name] for seed in by_seed], REASONS.get(name, ONE_CLASS))
        for name in by_seed[0]
    }
    return {**metrics, "auc": auc(predictions)}


def _of_seed(predictions: Predictions, predicted: np.ndarray) -> dict[str, np.ndarray]:
    label = predictions.label
    positive, negative = _of_class(predictions, label, predicted), _of_class(predictions, ~label, ~predicted)
    prevalence = np.average(label, weights=predictions.weight)
    metrics = {**positive, "balanced_accuracy": _mean_of_independent(positive["recall"], negative["recall"])}
    for name in positive:
        # Averaging the limits themselves is safe however the two classes' errors are correlated.
        metrics[f"macro_{name}"] = (positive[name] + negative[name]) / 2
        metrics[f"weighted_{name}"] = prevalence * positive[name] + (1 - prevalence) * negative[name]
    accuracy = _share(predictions, np.ones_like(label), label == predicted)
    return {
        **metrics,
        "macro_recall": metrics["balanced_accuracy"],
        "weighted_recall": accuracy,
        "accuracy": accuracy,
    }


def _of_class(predictions: Predictions, member: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
    # F1 is 2J / (1 + J) for the proportion J = TP / (TP + FP + FN), so it inherits J's interval.
    overlap = _share(predictions, member | predicted, member & predicted)
    return {
        "precision": _share(predictions, predicted, member),
        "recall": _share(predictions, member, predicted),
        "f1": 2 * overlap / (1 + overlap),
    }


def _share(predictions: Predictions, among: np.ndarray, event: np.ndarray) -> np.ndarray:
    if not among.any():
        return np.full(3, np.nan)
    rate = float(weighted_share(event[among], predictions.weight[among]))
    return np.array([rate, *wilson(rate, predictions.size(among).effective)])


def _mean_of_independent(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Newcombe's square-and-add rule."""
    margin = np.hypot(first - first[0], second - second[0])
    return (first[0] + second[0] + margin * [0, -1, 1]) / 2
