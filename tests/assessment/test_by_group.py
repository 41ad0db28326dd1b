import numpy as np
import pandas as pd
import pytest
from assessment.tables import drawn, from_counts, measure
from sklearn.calibration import calibration_curve as oracle_curve
from sklearn.metrics import roc_auc_score
from sklearn.metrics import roc_curve as oracle_roc

from fairrefuse.assessment.curves import calibration_curve, roc_curve
from fairrefuse.assessment.predictions import Predictions


def test_each_groups_auc_and_calibration_match_their_definitions():
    table = drawn()
    for name, rows in table.groupby("group"):
        group = measure(table)["groups"][name]
        assert (group["people"], group["positive_people"]) == (len(rows), rows["label"].sum())
        assert group["auc"]["value"] == pytest.approx(roc_auc_score(rows["label"], rows["score"]))
        assert group["calibration_gap"]["value"] == pytest.approx(rows["score"].mean() - rows["label"].mean())


def test_scores_that_are_not_probabilities_are_ranked_but_not_calibrated():
    table = drawn()
    group = measure(table.assign(score=table["score"] * 9 - 4))["groups"]["a"]
    assert group["auc"] == measure(table)["groups"]["a"]["auc"]
    assert group["calibration_gap"]["reason"] == "it needs scores between 0 and 1"


def test_the_worst_recall_passes_over_a_group_without_positives():
    worst = measure(from_counts(a=(8, 2, 1, 1), b=(3, 7, 1, 1), c=(0, 0, 1, 1)))["worst_group_recall"]
    assert (worst["group"], worst["value"]) == ("b", 0.3)


def test_the_roc_curve_of_two_score_levels_has_one_corner():
    curve = roc_curve(Predictions.of(from_counts(a=(8, 2, 2, 8))))
    assert np.interp([0.1, 0.2, 0.6], *curve.values()) == pytest.approx([0.4, 0.8, 0.9])


def test_the_roc_curve_counts_a_sample_once_however_many_folds_scored_it():
    table = from_counts(a=(8, 2, 2, 8)).assign(fold=0)
    curve = roc_curve(Predictions.of(pd.concat([table, table[:8].assign(fold=1)])))
    assert np.interp([0.1, 0.2, 0.6], *curve.values()) == pytest.approx([0.4, 0.8, 0.9])


def test_the_roc_curve_is_scikit_learns_at_every_tenth_person():
    table = drawn().assign(score=lambda table: table["score"] + table.index * 1e-6)
    curve = roc_curve(Predictions.of(table))
    false_positives, recall, _ = oracle_roc(table["label"], table["score"], drop_intermediate=False)
    expected = np.interp(curve["false_positive_rate"][1:], false_positives[::10], recall[::10])
    assert curve["true_positive_rate"][1:] == pytest.approx(expected)


def test_a_calibration_bin_never_holds_a_few_people():
    table = drawn(90).assign(score=[0.2] * 88 + [0.9] * 2)
    assert calibration_curve(Predictions.of(table))["observed"] == pytest.approx([table["label"].mean()])


def test_the_calibration_curve_matches_scikit_learns():
    table = drawn()
    curve = calibration_curve(Predictions.of(table))
    observed, predicted = oracle_curve(table["label"], table["score"], n_bins=8, strategy="quantile")
    assert curve["observed"] == pytest.approx(observed)
    assert curve["predicted"] == pytest.approx(predicted)
    assert calibration_curve(Predictions.of(table[:14])) is None


def test_auc_within_groups_weighs_each_groups_auc_by_its_positives():
    table = drawn(groups=("a", "b", "b", "c", "unknown"))
    table = table.assign(group=table["group"].replace("unknown", None))
    table.loc[table["group"] == "c", "label"] = 1
    groups = [table[table["group"] == name] for name in "ab"]
    areas = [roc_auc_score(rows["label"], rows["score"]) for rows in groups]
    expected = np.average(areas, weights=[rows["label"].sum() for rows in groups])
    assert measure(table)["auc_within_groups"]["value"] == pytest.approx(expected)


def test_guessing_the_group_raises_only_the_pooled_auc():
    table = from_counts(a=(80, 0, 20, 0), b=(0, 20, 0, 80))
    found = measure(table)
    assert found["performance"]["auc"]["value"] == pytest.approx(0.8)
    assert found["auc_within_groups"]["value"] == pytest.approx(0.5)


def test_with_one_group_the_auc_within_groups_is_the_pooled_one():
    found = measure(drawn(groups=("a",)))
    assert found["auc_within_groups"] == pytest.approx(found["performance"]["auc"])
    assert (
        "no group has both"
        in measure(from_counts(a=(3, 1, 0, 0), b=(0, 0, 1, 3)))["auc_within_groups"]["reason"]
    )
