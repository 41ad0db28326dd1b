from typing import get_args

import numpy as np
import pandas as pd
import pytest
from assessment.tables import drawn, from_counts, measure
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.multitest import multipletests

from fairrefuse.assessment.comparisons import compare, holm
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.config import ComparedFigure


def seeded(table, seeds=3):
    return pd.concat(table.assign(seed=seed) for seed in range(seeds))


def differences(first, second, *figures, explored=()):
    methods = {"first": Predictions.of(first), "second": Predictions.of(second)}
    questions = [[("first", "second", figure) for figure in names] for names in (figures, explored)]
    return compare(methods, Grouping.of(first), *questions)


def perfect(table):
    return table.assign(prediction=table["label"], score=table["label"])


def test_every_compared_figure_is_the_difference_of_the_reported_ones():
    tables = [pd.concat(drawn(run=run, groups=("a", "b", "c")) for run in runs) for runs in ((0, 1), (2, 3))]
    tables = [table.assign(group=table["group"].mask(table["sample_id"] < "s00020")) for table in tables]

    def reported(figures, name):
        value = (figures["performance"] | figures)[name]["value"]
        return min(value, 1 / value) if name in RATIOS else value

    first, second = map(measure, tables)
    assert set(RATIOS) < set(get_args(ComparedFigure))
    for found in differences(*tables, *get_args(ComparedFigure)):
        assert found.value == pytest.approx(reported(first, found.figure) - reported(second, found.figure))
        assert found.low < found.value < found.high


def test_the_auc_interval_matches_a_plain_paired_bootstrap():
    first, second = drawn(run=0), drawn(run=1)
    second["score"] = (first["score"] + second["score"]) / 2
    label, scores = first["label"].to_numpy(), np.array([first["score"], second["score"]])
    draws = np.random.default_rng(0).integers(300, size=(200, 300))
    plain = [np.subtract(*(roc_auc_score(label[rows], score[rows]) for score in scores)) for rows in draws]
    [found] = differences(first, second, "auc")
    assert (found.high - found.low) / 2 == pytest.approx(1.96 * np.std(plain), rel=0.15)


def test_where_only_seeds_vary_the_interval_is_students():
    table = from_counts(a=(20, 0, 0, 20))
    found_by = pd.concat(table.assign(seed=seed, prediction=int(seed != 0)) for seed in range(8))
    [found] = differences(found_by, seeded(table.assign(prediction=0), 8), "recall")
    student = stats.ttest_1samp([0] + [1] * 7, 0)
    assert found.low == pytest.approx(student.confidence_interval().low, abs=0.02)


def test_copies_of_samples_do_not_narrow_a_difference():
    def copied(table):
        return pd.concat(table.assign(sample_id=table["sample_id"] + take) for take in "xyz")

    tables = drawn(run=0), drawn(run=1)
    [once], [thrice] = differences(*tables, "f1"), differences(*map(copied, tables), "f1")
    assert (thrice.low, thrice.high) == pytest.approx((once.low, once.high))


def test_only_a_primary_comparison_calls_a_method_better():
    table = seeded(drawn())
    primary, explored = differences(perfect(table), table, "auc", explored=["auc", "f1"])
    assert (primary.outcome, explored.outcome, explored.figure) == ("better", "exploratory", "f1")
    assert explored.low > 0
    assert differences(table, perfect(table), "auc")[0].outcome == "worse"


def test_a_method_cannot_be_told_from_itself():
    [found] = differences(seeded(drawn()), seeded(drawn()), "equalised_odds")
    assert (found.value, found.adjusted_p, found.outcome) == (0, 1, "undecided")


def test_one_seed_on_either_side_withholds_the_claim():
    [found] = differences(perfect(seeded(drawn())), drawn(), "auc")
    assert found.outcome == "withheld"
    assert "one seed" in found.reason


@pytest.mark.parametrize(("positives", "outcome"), [(9, "withheld"), (10, "better")])
def test_a_claim_needs_ten_people_in_every_cell(positives, outcome):
    table = seeded(from_counts(a=(50, 50, 50, 50), b=(5, positives - 5, 50, 50)))
    assert differences(perfect(table), table, "worst_group_recall")[0].outcome == outcome
    assert differences(perfect(table), table, "balanced_accuracy")[0].outcome == "better"


def test_an_undefined_figure_gives_no_difference():
    table = seeded(drawn())
    for found in differences(
        table.drop(columns="score").assign(prediction=0), table, "auc", "equalised_odds"
    ):
        assert (found.value, found.outcome) == (None, "undefined")


def test_primary_p_values_are_holm_adjusted():
    p_values = [0.04, 0.001, 0.6, 0.02, 0.02, 0.9]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])
    found = differences(seeded(drawn(run=0)), seeded(drawn(run=1)), "auc", "f1", "recall")
    assert [each.adjusted_p for each in found] == pytest.approx(
        multipletests([each.p for each in found], method="holm")[1]
    )
