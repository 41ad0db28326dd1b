"""Score intervals, which hold their coverage on a handful of people. Sizes may be fractional."""

import math
from collections.abc import Callable
from statistics import NormalDist

from scipy.optimize import brentq

ALPHA = 0.05
LOG_RATIO_LIMIT = 30.0


def critical_z(comparisons: int = 1) -> float:
    """The two-sided normal quantile, with ALPHA shared among that many comparisons."""
    return NormalDist().inv_cdf(1 - ALPHA / (2 * comparisons))


Z = critical_z()


def wilson(rate: float, n: float, z: float = Z) -> tuple[float, float]:
    """Not SciPy's, which needs whole counts, nor statsmodels', which takes 85 times as long a call."""
    centre = rate + z**2 / (2 * n)
    half = z * math.sqrt(max(rate * (1 - rate), 0) / n + z**2 / (4 * n**2))
    scale = 1 + z**2 / n
    return max((centre - half) / scale, 0.0), min((centre + half) / scale, 1.0)


def ratio_score(ratio: float, rate: float, n: float, reference_rate: float, reference_n: float) -> float:
    """Miettinen and Nurminen's z for the hypothesis that the true ratio is `ratio`."""
    total, hits = n + reference_n, rate * n + reference_rate * reference_n
    # The likeliest reference rate under the hypothesis: a quadratic's smaller root, in its stable form.
    first, second = ratio * (n + reference_rate * reference_n), reference_n + rate * n
    misses = (1 - rate) * n * (1 - reference_rate) * reference_n
    fitted_reference = 2 * hits / (first + second + math.sqrt((first - second) ** 2 + 4 * ratio * misses))
    fitted = ratio * fitted_reference
    variance = fitted * (1 - fitted) / n + ratio**2 * fitted_reference * (1 - fitted_reference) / reference_n
    if variance <= 0:
        return 0.0
    return (rate - ratio * reference_rate) / math.sqrt(variance * total / (total - 1))


def miettinen_nurminen(
    rate: float, n: float, reference_rate: float, reference_n: float
) -> tuple[float, float]:
    """The ratios rate / reference_rate that the score test does not reject."""

    def limit(z: float) -> float:
        def excess(log_ratio: float) -> float:
            return ratio_score(math.exp(log_ratio), rate, n, reference_rate, reference_n) - z

        return math.exp(brentq(excess, -LOG_RATIO_LIMIT, LOG_RATIO_LIMIT))

    return limit(Z) if rate else 0.0, limit(-Z) if reference_rate else math.inf


def newcombe_auc(auc: float, positives: float, negatives: float) -> tuple[float, float]:
    """Newcombe's score interval from the Hanley-McNeil variance. It has width even at an AUC of 1."""
    others = (positives + negatives) / 2 - 1

    def excess(area: float) -> float:
        pairs = 1 + others * ((1 - area) / (2 - area) + area / (1 + area))
        return abs(auc - area) - Z * math.sqrt(area * (1 - area) * pairs / (positives * negatives))

    inside = min(max(auc, 1e-12), 1 - 1e-12)
    return _root(excess, 0.0, inside), _root(excess, 1.0, inside)


def _root(excess: Callable[[float], float], edge: float, inside: float) -> float:
    return brentq(excess, edge, inside) if excess(edge) > 1e-12 else edge
