"""Blending held-out scores. Each step is held near a prior, so that a handful of people cannot wreck it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit, softmax

from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.ridge import PENALTIES

BIAS_SPREAD = 5.0
# The prior on a penalty is log-normal. Depression's signs are weak, so it leans to heavy ones.
LIKELIEST_PENALTY, PENALTY_FACTOR = 16.0, 4.0
# Scores of left-out people are not independent, so their likelihood counts by half.
TEMPERING = 0.5
# Before the fit, a part's share is in proportion to this power of its correlation with the label.
POWER = 2
WEIGHT_SPREAD = 0.35  # in log odds for each standard deviation of a part
# A floor above zero keeps the ranking when the few held-out people happen to contradict it.
LOWEST_SLOPE = 0.1


def fit_logistic(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, *, prior: ArrayLike, spread: float
) -> np.ndarray:
    """The most probable non-negative weights of [row, part] `inputs`, then a bias, under a normal prior.

    No weight falls below a fiftieth of its prior.
    """
    columns = np.vstack([inputs.T, np.ones(len(inputs))])
    centre, precision = np.append(prior, 0.0), np.append([spread] * inputs.shape[1], BIAS_SPREAD) ** -2

    def cost(blend: np.ndarray) -> tuple[float, np.ndarray]:
        logits, pull = blend @ columns, precision * (blend - centre)
        chances = expit(logits)
        surprise = np.maximum(logits, 0) - np.log(np.maximum(chances, 1 - chances)) - labels * logits
        gradient = columns @ (weights * (chances - labels)) + pull
        return weights @ surprise + pull @ (blend - centre) / 2, gradient

    bounds = [*((it / 50, None) for it in centre[:-1]), (None, None)]
    return minimize(cost, centre, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-11).x


def average_penalties(predictions: np.ndarray, targets: Targets) -> np.ndarray:
    """Weights for one expert's [penalty, row] predictions, by their posterior. Picking one is noisier."""
    gains, _, correlations = _standardise(predictions.T, targets)
    rows = informative_weights(predictions[correlations.argmax()], targets).sum()
    likelihood = -rows / 2 * np.log1p(-np.square(correlations))
    prior = -np.square(np.log(PENALTIES / LIKELIEST_PENALTY) / np.log(PENALTY_FACTOR)) / 2
    return softmax(TEMPERING * likelihood + prior) * gains


def fit_blend(parts: np.ndarray, targets: Targets, *, power: int = POWER) -> np.ndarray:
    """Weights for [row, part] scores, then a bias, that give log odds for balanced classes.

    The first part is the trusted one: other things equal, its prior share is twice another's.
    """
    gains, centres, correlations = _standardise(parts, targets)
    standard = (parts - centres) * gains
    shares = correlations**power
    shares[0] = 2 * shares[0] + 0.1**power
    mean = standard @ shares / shares.sum()
    weights = informative_weights(mean, targets)
    slope, _ = fit_logistic(mean[:, None], targets.labels, weights, prior=[1.0], spread=1.0)
    prior = max(slope, LOWEST_SLOPE) * shares / shares.sum()
    blend = fit_logistic(standard, targets.labels, weights, prior=prior, spread=WEIGHT_SPREAD)
    return np.append(blend[:-1] * gains, blend[-1] - blend[:-1] * gains @ centres)


def informative_weights(scores: np.ndarray, targets: Targets) -> np.ndarray:
    """Class-balanced weights that sum to the number of independent rows that these are worth.

    That is Kish's effective size, over the design effect of a person's scores going together.
    """
    weights = targets.balanced().weights
    means = np.bincount(targets.labels, weights * scores) / np.bincount(targets.labels, weights).clip(1e-12)
    terms = weights * (scores - means[targets.labels]) * (2 * targets.labels - 1)
    effect = np.square(np.bincount(targets.people, terms)).sum() / max(terms @ terms, 1e-300)
    return weights * weights.sum() / (weights @ weights) / max(effect, 1.0)


def _standardise(parts: np.ndarray, targets: Targets) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's 1 / deviation, mean, and correlation with the label if positive, in balanced classes."""
    weights = targets.balanced().weights
    weights = weights / weights.sum()
    centres = weights @ parts
    deviations = np.sqrt(weights @ np.square(parts - centres))
    gains = np.divide(1, deviations, out=np.zeros(len(centres)), where=deviations > 1e-9)
    return gains, centres, ((weights * (2 * targets.labels - 1)) @ (parts - centres) * gains).clip(0, 0.999)
