"""Calibration: whether 30% of the people with a score of 0.3 are positive."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.intervals import Z, wilson
from fairrefuse.assessment.logistic import fit_logistic
from fairrefuse.assessment.predictions import Predictions

NOT_PROBABILITIES = "it needs scores between 0 and 1"
SCORE_MARGIN = 1e-6  # keeps the logit of a score of 0 or 1 finite


def probabilities(predictions: Predictions) -> np.ndarray | None:
    score = predictions.score
    return score if score is not None and score.size and score.min() >= 0 and score.max() <= 1 else None


def calibration_gap(predictions: Predictions) -> Estimate:
    """The mean score minus the share of positive labels. Above 0, scores overstate the risk."""
    if (scores := probabilities(predictions)) is None:
        return Estimate(reason=NOT_PROBABILITIES if len(predictions.label) else "there are no people")
    base_rate = np.average(predictions.label, weights=predictions.weight)
    low, high = wilson(base_rate, predictions.size(values=predictions.label).effective)
    by_seed = []
    for score in scores:
        gap, error = predictions.mean_and_error(score - predictions.label)
        # The normal interval collapses when few people, or one class, leave no spread. Wilson's does not.
        by_seed.append((gap, gap - max(Z * error, high - base_rate), gap + max(Z * error, base_rate - low)))
    return Estimate.over_seeds(by_seed, NOT_PROBABILITIES)


def calibration_line(predictions: Predictions) -> dict[str, Estimate]:
    """Cox's slope and intercept, which are 1 and 0 for scores that are risks.

    The slope regresses the label on the score's logit: below 1, scores are too extreme. The intercept
    holds that slope at 1: below 0, scores overstate the risk.
    """
    if (scores := probabilities(predictions)) is None:
        return dict.fromkeys(
            ["calibration_slope", "calibration_intercept"], Estimate(reason=NOT_PROBABILITIES)
        )
    logits, label = logit(scores.clip(SCORE_MARGIN, 1 - SCORE_MARGIN)), predictions.label
    slopes = [fit_logistic(predictions, label, row) for row in logits]
    fits = {
        "calibration_slope": [
            fit and replace(fit, covariance=fit.covariance * (1 + predictions.noise_share)) for fit in slopes
        ],
        "calibration_intercept": [fit_logistic(predictions, label, offset=row) for row in logits],
    }
    return {
        name: Estimate.over_seeds(
            [fit.interval(-1) if fit else np.full(3, np.nan) for fit in by_seed],
            "it needs people of both labels, with scores that vary and overlap",
        )
        for name, by_seed in fits.items()
    }
