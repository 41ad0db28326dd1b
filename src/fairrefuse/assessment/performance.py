"""Precision, recall, F1, balanced accuracy and AUC: each seed's pooled folds, then the mean over seeds."""

import numpy as np

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import ONE_CLASS, auc
from fairrefuse.assessment.rates import balanced_accuracy_with_limits, share_with_limits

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
    metrics = {**positive, "balanced_accuracy": balanced_accuracy_with_limits(predictions, predicted)}
    for name in positive:
        # Averaging the limits themselves is safe however the two classes' errors are correlated.
        metrics[f"macro_{name}"] = (positive[name] + negative[name]) / 2
        metrics[f"weighted_{name}"] = prevalence * positive[name] + (1 - prevalence) * negative[name]
    accuracy = share_with_limits(predictions, np.ones_like(label), label == predicted)
    return {
        **metrics,
        "macro_recall": metrics["balanced_accuracy"],
        "weighted_recall": accuracy,
        "accuracy": accuracy,
    }


def _of_class(predictions: Predictions, member: np.ndarray, predicted: np.ndarray) -> dict[str, np.ndarray]:
    # F1 is 2J / (1 + J) for the proportion J = TP / (TP + FP + FN), so it inherits J's interval.
    overlap = share_with_limits(predictions, member | predicted, member & predicted)
    return {
        "precision": share_with_limits(predictions, predicted, member),
        "recall": share_with_limits(predictions, member, predicted),
        "f1": 2 * overlap / (1 + overlap),
    }
