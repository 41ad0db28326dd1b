"""How well scores rank positives above negatives, whatever the threshold."""

from dataclasses import replace

import numpy as np

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.folds import noise_share_of_scores
from fairrefuse.assessment.groups import UNKNOWN, Grouping
from fairrefuse.assessment.intervals import newcombe_auc
from fairrefuse.assessment.predictions import Predictions

ONE_CLASS = "it needs both positive and negative labels"
NO_SCORES = "there are no scores"


def placements(score: np.ndarray, label: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """For each row, the share of the other class that it is rightly ranked against; a tie counts half.

    Their mean over either class is the AUC. Both classes must be present.
    """
    level = np.unique(score, return_inverse=True)[1]

    def share_below(members: np.ndarray) -> np.ndarray:
        mass = np.bincount(level, weight * members)
        return ((mass.cumsum() - mass / 2) / mass.sum())[level]

    return np.where(label, share_below(~label), 1 - share_below(label))


def placements_within(predictions: Predictions, groups: np.ndarray) -> np.ndarray:
    """`placements` against the row's own group, as [seed, row]. NaN if that is unknown or has one label."""
    placed = np.full(predictions.prediction.shape, np.nan)
    for code in np.unique(groups[groups != UNKNOWN]):
        rows = np.flatnonzero(groups == code)
        label, weight = predictions.label[rows], predictions.weight[rows]
        if predictions.score is not None and label.any() and not label.all():
            placed[:, rows] = [placements(score[rows], label, weight) for score in predictions.score]
    return placed


def auc(predictions: Predictions) -> Estimate:
    label, weight = predictions.label, predictions.weight
    if predictions.score is None:
        return Estimate(reason=NO_SCORES)
    if label.all() or not label.any():
        return Estimate(reason=ONE_CLASS)
    return _area(predictions, np.array([placements(score, label, weight) for score in predictions.score]))


def auc_within_groups(predictions: Predictions, grouping: Grouping) -> Estimate:
    """How often a positive outranks a negative of the same group, so that guessing the group earns nothing.

    It is the mean of the groups' AUCs, weighted by their positives (Janes and Pepe's covariate-adjusted
    AUC). Rows of unknown group, and groups with one label, are left out.
    """
    if predictions.score is None:
        return Estimate(reason=NO_SCORES)
    groups = grouping.of_rows(predictions)
    placed = placements_within(predictions, groups)
    if not (ranked := np.flatnonzero(~np.isnan(placed[0]))).size:
        return Estimate(reason="no group has both positive and negative labels")
    rows, groups = predictions.take(ranked), groups[ranked]
    # Each group's negatives get the weight of its positives, so both classes' placements have one mean.
    positives, negatives = (np.bincount(groups, rows.weight * at)[groups] for at in (rows.label, ~rows.label))
    weight = rows.weight * np.where(rows.label, 1, positives / negatives)
    return _area(replace(rows, weight=weight), placed[:, ranked])


def _area(predictions: Predictions, placed: np.ndarray) -> Estimate:
    sizes = [size.independent for size in predictions.class_sizes(placed)]
    areas = np.average(placed, axis=1, weights=predictions.weight * predictions.label)
    if predictions.noise_share:
        # From this area itself: a model that only guesses the group is all noise within groups.
        fold_effect = 1 + noise_share_of_scores(areas.mean(), *sizes)
        sizes = [size / fold_effect for size in sizes]
    return Estimate.over_seeds([(area, *newcombe_auc(area, *sizes)) for area in areas], "a score is missing")
