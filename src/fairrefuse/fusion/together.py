"""A baseline and a model together, to measure what the model adds to what was already known."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from fairrefuse.cohort.fold import Targets

MARGIN = 1e-6  # keeps the logit of a score of 0 or 1 finite
HIGHEST_WEIGHT = 6.0  # in log odds for each standard deviation
PRIOR_SPREAD = 2.0


def score_together(baseline: np.ndarray, model: np.ndarray, rows: np.ndarray, targets: Targets) -> np.ndarray:
    """The baseline's log odds, plus a share of the part of the model's that the baseline does not explain.

    One weight is fitted, and it cannot be negative. With a free weight on each, a few people's noise
    could turn a useless baseline upside down, and that would pass for a gain.

    Args:
        baseline: Every sample's probability from the baseline.
        model: The same from the model.
        rows: The samples to fit on. Both must have scored them without having been fitted on them.
        targets: Those samples' weights and labels, of which there must be both.

    Returns:
        Every sample's probability.
    """
    known, measured = logit(np.clip([baseline, model], MARGIN, 1 - MARGIN))
    weights = targets.weights
    known_centred, measured = (part - np.average(part[rows], weights=weights) for part in (known, measured))
    slope = weights @ (known_centred * measured)[rows] / max(weights @ known_centred[rows] ** 2, 1e-12)
    # A baseline at chance is nearly constant, and a steep slope on it would only carry its noise over.
    unexplained = measured - np.clip(slope, 0, 1) * known_centred
    if (spread := np.sqrt(np.average(unexplained[rows] ** 2, weights=weights))) < MARGIN:
        return baseline
    unexplained /= spread

    def cost(weight: float) -> float:
        margins = (1 - 2 * targets.labels) * (known + weight * unexplained)[rows]
        return weights @ np.logaddexp(0, margins) + (weight / PRIOR_SPREAD) ** 2 / 2

    best = minimize_scalar(cost, bounds=(0, HIGHEST_WEIGHT), method="bounded").x
    return expit(known + best * unexplained) if cost(best) < cost(0) else baseline
