import itertools
import math

import pytest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from fairrefuse.assessment.intervals import Z, miettinen_nurminen, newcombe_auc, wilson


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ((34, 41, 67, 82), (0.8257, 1.1966)),
        ((4, 7, 4, 7), (0.3690, 2.7102)),
        ((3, 7, 0, 7), (0.9295, math.inf)),
        ((0, 7, 3, 7), (0, 1 / 0.9295)),
        ((36, 40, 16, 80), (2.9346, 7.1663)),
        ((0, 5, 0, 9), (0, math.inf)),
    ],
)
def test_ratio_intervals_match_the_published_vectors(counts, expected):
    hits, n, reference_hits, reference_n = counts
    found = miettinen_nurminen(hits / n, n, reference_hits / reference_n, reference_n)
    assert found == pytest.approx(expected, abs=1e-4)


def test_ratio_intervals_match_statsmodels():
    for (hits, n), (base, base_n) in itertools.product([(2, 9), (11, 30), (480, 500)], [(5, 12), (70, 300)]):
        expected = confint_proportions_2indep(hits, n, base, base_n, compare="ratio", method="score")
        assert miettinen_nurminen(hits / n, n, base / base_n, base_n) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("n", "reference_n"), [(1, 1), (7, 12), (10**6, 10**6)])
def test_two_perfect_rates_have_the_closed_form_interval(n, reference_n):
    z2 = Z**2 * (n + reference_n) / (n + reference_n - 1)
    assert miettinen_nurminen(1, n, 1, reference_n) == pytest.approx((n / (n + z2), 1 + z2 / reference_n))


def test_wilson_matches_statsmodels():
    for hits in range(8):
        assert wilson(hits / 7, 7) == pytest.approx(proportion_confint(hits, 7, method="wilson"))


@pytest.mark.parametrize("area", [0, 0.3, 0.5, 0.9, 1])
def test_with_one_pair_the_auc_interval_is_that_of_one_coin_toss(area):
    assert newcombe_auc(area, 1, 1) == pytest.approx(wilson(area, 1), abs=1e-6)


def test_the_auc_interval_at_chance_approaches_the_mann_whitney_one():
    margin = Z * math.sqrt((400 + 900 + 1) / (12 * 400 * 900))
    assert newcombe_auc(0.5, 400, 900) == pytest.approx((0.5 - margin, 0.5 + margin), abs=1e-4)
