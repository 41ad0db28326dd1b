"""How much wider an interval must be when each fold's people train the other folds' models.

If person i teaches the model something that happens to suit person j, then j does the same for i. So the
part of a figure's variance that comes from noise in the fitted model counts twice, and an interval that
takes the predictions as independent counts it once. That part is all of the variance at chance, whatever
the cohort's size, and it fades as a real signal is learnt. benchmarks/interval_folds.py measures the result.
"""

import math

from scipy.special import ndtri

from fairrefuse.assessment.intervals import Z

# Predictions do not reveal how many independent directions a model searched, so a generous number is assumed.
DIRECTIONS = 100
# A rate sees one label, or one group, and only whether a score passed the cut. About half the noise repeats.
REPEATED_IN_A_RATE = 0.5
HIGHEST_SKILL = 0.999  # keeps a perfect model's separation finite


def noise_share_of_scores(auc: float, positives: float, negatives: float) -> float:
    """A cautious estimate of the share of the scores' variance that is noise from fitting, from 0 to 1."""
    return _noise_share(math.sqrt(2) * ndtri(min(auc, HIGHEST_SKILL)), positives, negatives)


def noise_share_of_decisions(balanced_accuracy: float, positives: float, negatives: float) -> float:
    """The same share, for the scores behind decisions."""
    return _noise_share(2 * ndtri(min(balanced_accuracy, HIGHEST_SKILL)), positives, negatives)


def _noise_share(separation: float, positives: float, negatives: float) -> float:
    """`separation` is the distance between the labels' mean scores, in standard deviations.

    In units of its own noise, a linear model's squared length is signal + DIRECTIONS, and it separates new
    people by z = signal / sqrt(signal + DIRECTIONS) standard errors. That is solved for the signal, at z's
    lower limit, so that a lucky result does not narrow its own interval.
    """
    return noise_share_at(separation * math.sqrt(positives * negatives / (positives + negatives)))


def noise_share_at(standard_errors: float) -> float:
    """The same share, for any measure of skill that lies that many standard errors above chance."""
    z = max(standard_errors - Z, 0)
    signal = z * (z + math.sqrt(z**2 + 4 * DIRECTIONS)) / 2
    return float(DIRECTIONS / (signal + DIRECTIONS))
