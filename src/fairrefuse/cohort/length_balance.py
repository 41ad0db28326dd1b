"""Weights under which a recording's length says nothing of the label.

Every statistic of a recording drifts with its length, and a network can count frames, so no choice of
inputs is blind to it. Instead, no learner is left anything to gain from it. These are the overlap weights
of Li, Morgan and Zaslavsky (2018): a sample counts by the chance that its lengths give the other label.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import expit, fdtrc

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.fold import Fold, Targets
from fairrefuse.cohort.pooled import Pooled

SIGNIFICANCE = 0.05
# Length enters as a polynomial, which gains a degree for this many people.
PEOPLE_PER_DEGREE, HIGHEST_DEGREE = 50, 4
RIDGE, NEWTON_STEPS = 0.003, 30
# With less overlap than this, almost no case has a control of like length. A few people may lack it by luck.
LEAST_OVERLAP, FEWEST_PEOPLE_TO_STOP = 0.05, 30


def log_lengths_of(pooled: Mapping[str, Pooled]) -> np.ndarray:
    """[sample, modality], of the observed frames. NaN for a missing modality."""
    lengths = np.column_stack([modality.observed for modality in pooled.values()])
    return np.log(np.where(lengths > 0, lengths, np.nan))


def telling_lengths(pooled: Mapping[str, Pooled], fold: Fold) -> np.ndarray:
    """For each modality, whether its length predicts the label among the training and validation people."""
    rows = fold.rows("train", "validation")
    targets = fold.targets(rows, balanced=False)
    return np.array([_predicts_label(column, targets) for column in log_lengths_of(pooled)[rows].T])


def balance_lengths(pooled: Mapping[str, Pooled], fold: Fold) -> Fold:
    """The fold with weights that give cases and controls the same lengths. Each class keeps its total.

    Where no length predicts the label, it is returned as it is.
    """
    telling = telling_lengths(pooled, fold)
    if not telling.any():
        return fold
    rows = fold.rows("train", "validation")
    targets, log_lengths = fold.targets(rows, balanced=False), log_lengths_of(pooled)[rows][:, telling]
    powers = length_powers(log_lengths, *length_scales(log_lengths), degree_for(targets))
    design = np.column_stack([np.nan_to_num(powers).reshape(len(rows), -1), np.isnan(log_lengths)])
    weights = np.abs(targets.labels - _chance_of_label(design, targets))
    classes = np.bincount(targets.labels, targets.shares)
    class_means = np.bincount(targets.labels, targets.shares * weights) / classes
    # Without any link to length, the two means add up to 1.
    if class_means.sum() < LEAST_OVERLAP and len(np.unique(targets.people)) >= FEWEST_PEOPLE_TO_STOP:
        names = " and ".join(f"`{name}`" for name in np.array(list(pooled))[telling])
        raise FairReFuseError(
            f"The length of {names} alone separates cases from controls, so a model would learn that "
            "instead. Cut the recordings to one length. To let the model use length, run:\n"
            "dvc exp run -S train.balance_lengths=false -S fusion.balance_lengths=false"
        )
    sample_weights = np.ones(len(fold.people)) if fold.sample_weights is None else fold.sample_weights * 1.0
    sample_weights[rows] *= weights / class_means[targets.labels]
    return replace(fold, sample_weights=sample_weights)


def degree_for(targets: Targets) -> int:
    return min(2 + len(np.unique(targets.people)) // PEOPLE_PER_DEGREE, HIGHEST_DEGREE)


def length_scales(log_lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each modality's centre and spread."""
    known = np.ma.masked_invalid(log_lengths)
    return known.mean(axis=0).filled(0), known.std(axis=0).filled(1).clip(1e-6)


def length_powers(
    log_lengths: np.ndarray, centres: np.ndarray, spreads: np.ndarray, degree: int
) -> np.ndarray:
    """[sample, degree, modality]. They are bounded, so that a very long recording stays tame."""
    squashed = np.tanh((log_lengths - centres) / spreads / 2)
    return squashed[:, None] ** np.arange(1, degree + 1)[:, None]


def _predicts_label(log_lengths: np.ndarray, targets: Targets) -> bool:
    """An F test of a parabola, over people."""
    rows = ~np.isnan(log_lengths)
    person = np.unique(targets.people[rows], return_inverse=True)[1]
    lengths, labels = (
        np.bincount(person, column[rows]) / np.bincount(person) for column in (log_lengths, targets.labels)
    )
    if len(labels) < 5 or np.ptp(lengths) < 1e-9 or np.ptp(labels) == 0:
        return False
    parabola = np.vander(np.tanh((lengths - lengths.mean()) / lengths.std() / 2), 3)
    coefficients, _, rank, _ = np.linalg.lstsq(parabola, labels)
    unexplained = np.var(labels - parabola @ coefficients) / labels.var() + 1e-12
    ratio = max(1 / unexplained - 1, 0) * (len(labels) - rank) / (rank - 1)
    return bool(fdtrc(rank - 1, len(labels) - rank, ratio) < SIGNIFICANCE)


def _chance_of_label(design: np.ndarray, targets: Targets) -> np.ndarray:
    """Logistic regression by Newton's method. The ridge is slight, as the balance is exact without one."""
    design = np.column_stack([design, np.ones(len(design))])
    coefficients = np.zeros(design.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = expit(design @ coefficients)
        gradient = design.T @ (targets.shares * (targets.labels - chances)) - RIDGE * coefficients
        curvature = design.T * (targets.shares * chances * (1 - chances)) @ design
        coefficients += np.linalg.solve(curvature + RIDGE * np.eye(len(curvature)), gradient)
    return expit(design @ coefficients).clip(1e-4, 1 - 1e-4)
