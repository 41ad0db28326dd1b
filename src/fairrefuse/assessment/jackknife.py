"""Intervals for any smooth function of sums over rows, by leaving out each person in turn."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import stdtrit

from fairrefuse.assessment.folds import REPEATED_IN_A_RATE, noise_share_at
from fairrefuse.assessment.intervals import ALPHA
from fairrefuse.assessment.predictions import Predictions

Statistic = Callable[..., np.ndarray]  # from one array of sums for each term
_NEARLY_ONE = 1 - 1e-12


def jackknife(rows: Predictions, terms: Sequence[np.ndarray], statistic: Statistic) -> np.ndarray:
    """The (value, low, high) of a `statistic` of the weighted sums of `terms`. NaN where it is undefined."""
    value, error, critical = _value_and_error(rows, terms, statistic)
    margin = critical * error * np.sqrt(1 + REPEATED_IN_A_RATE * rows.noise_share)
    return value + np.array([0, -margin, margin])


def jackknife_correlation(rows: Predictions, terms: Sequence[np.ndarray], statistic: Statistic) -> np.ndarray:
    """The same for a statistic between -1 and 1, whose interval is made on Fisher's z scale."""

    def fisher(*sums: np.ndarray) -> np.ndarray:
        return np.arctanh(statistic(*sums).clip(-_NEARLY_ONE, _NEARLY_ONE))

    value, error, critical = _value_and_error(rows, terms, fisher)
    noise = noise_share_at(value / error) if rows.noise_share and error > 0 else 0.0
    margin = critical * error * np.sqrt(1 + noise)
    return np.tanh(value + np.array([0, -margin, margin]))


def _value_and_error(
    rows: Predictions, terms: Sequence[np.ndarray], statistic: Statistic
) -> tuple[float, float, float]:
    """With the critical t for the number of people."""
    person = np.unique(rows.person, return_inverse=True)[1]
    by_person = np.array([np.bincount(person, rows.weight * term) for term in terms])
    totals, people = by_person.sum(axis=1, keepdims=True), by_person.shape[1]
    with np.errstate(divide="ignore", invalid="ignore"):
        value, without_each = statistic(*totals)[0], statistic(*(totals - by_person))
    if not np.isfinite([value, *without_each]).all():
        return np.nan, np.nan, np.nan
    error = np.sqrt((people - 1) * without_each.var())
    return float(value), float(error), float(stdtrit(people - 1, 1 - ALPHA / 2))
