import numpy as np
import pandas as pd
import pytest
from assessment.tables import drawn, from_counts, measure
from sklearn import metrics
from statsmodels.stats.proportion import confint_proportions_2indep


def scikit_learn(table, weight=None):
    label, predicted = table["label"], table["prediction"]
    expected = {
        "balanced_accuracy": metrics.balanced_accuracy_score(label, predicted, sample_weight=weight),
        "accuracy": metrics.accuracy_score(label, predicted, sample_weight=weight),
        "auc": metrics.roc_auc_score(label, table["score"], sample_weight=weight),
    }
    for prefix, average in [("", "binary"), ("macro_", "macro"), ("weighted_", "weighted")]:
        found = metrics.precision_recall_fscore_support(
            label, predicted, average=average, sample_weight=weight
        )
        expected |= {prefix + name: found[index] for index, name in enumerate(["precision", "recall", "f1"])}
    return expected


def values(table):
    return {name: figure["value"] for name, figure in measure(table)["performance"].items()}


def test_every_figure_is_the_mean_over_seeds_of_scikit_learns_on_pooled_folds():
    runs = [drawn(run=run).assign(fold=np.arange(300) % 5) for run in range(2)]
    expected = pd.DataFrame(map(scikit_learn, runs)).mean().to_dict()
    assert values(pd.concat(runs)) == pytest.approx(expected)


def test_a_sample_that_two_folds_evaluated_counts_once():
    table = pd.concat([drawn(run=0), drawn(run=1)[:100].assign(seed=0, fold=1)])
    weight = 1 / table.groupby("sample_id")["fold"].transform("size")
    assert values(table) == pytest.approx(scikit_learn(table, weight))
    assert measure(table)["samples"] == 300


def test_the_interval_of_balanced_accuracy_is_newcombes_for_a_difference():
    figure = measure(from_counts(a=(9, 3, 5, 25)))["performance"]["balanced_accuracy"]
    low, high = confint_proportions_2indep(9, 12, 5, 30, method="newcomb")
    assert (figure["low"], figure["high"]) == pytest.approx(((1 + low) / 2, (1 + high) / 2))


def test_the_constant_predictor_on_d_vlogs_test_counts():
    figures = measure(from_counts(a=(82, 0, 57, 0), b=(41, 0, 32, 0)))
    found = {name: figure["value"] for name, figure in figures["performance"].items()}
    assert (found["f1"], found["balanced_accuracy"], found["auc"]) == pytest.approx((246 / 335, 0.5, 0.5))
    assert figures["statistical_parity"]["value"] == figures["equalised_odds"]["value"] == 1


def test_what_cannot_be_computed_has_a_reason_and_no_value():
    never = measure(from_counts(a=(0, 5, 0, 5)).drop(columns="score"))["performance"]
    assert (never["precision"]["value"], never["f1"]["value"]) == (None, 0)
    assert "nobody is predicted positive" in never["precision"]["reason"]
    assert never["auc"]["reason"] == "there are no scores"
    one_class = measure(from_counts(a=(3, 2, 0, 0)))["performance"]
    assert one_class["recall"]["value"] == 0.6
    for name in ("auc", "balanced_accuracy"):
        assert one_class[name]["value"] is None
        assert "both positive and negative labels" in one_class[name]["reason"]
