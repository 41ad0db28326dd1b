"""Intervals of predictions that are pooled over folds."""

import numpy as np
import pandas as pd
import pytest
from assessment.tables import drawn, from_counts, leaves, measure

from fairrefuse.assessment.comparisons import compare
from fairrefuse.assessment.folds import noise_share_of_scores
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.intervals import Z, newcombe_auc, wilson
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc, auc_within_groups
from fairrefuse.assessment.rates import balanced_accuracy_with_limits
from fairrefuse.steps.audit import audit


def in_folds(table):
    return table.assign(fold=np.arange(len(table)) % 5)


def width(figure):
    figure = figure if isinstance(figure, dict) else vars(figure)
    return figure["high"] - figure["low"]


def fitted_to_noise(rng, people=150):
    """Five-fold scores of a nearest-mean classifier, whose true AUC is 0.5."""
    features, label, fold = rng.normal(size=(people, 20)), np.arange(people) < 50, np.arange(people) % 5
    score = np.zeros(people)
    for test in (fold == number for number in range(5)):
        positive, negative = (features[~test & members].mean(axis=0) for members in (label, ~label))
        score[test] = (features[test] - (positive + negative) / 2) @ (positive - negative)
    columns = {"fold": fold, "label": label, "score": score, "prediction": score > 0}
    return pd.DataFrame({"sample_id": range(people), **columns})


def test_intervals_cover_chance_when_models_are_fitted_to_noise():
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        table = fitted_to_noise(rng)
        pooled, as_one_split = Predictions.of(table), Predictions.of(table.drop(columns="fold"))
        limits = [(area.low, area.high) for area in (auc(pooled), auc(as_one_split))]
        limits.append(balanced_accuracy_with_limits(pooled, pooled.prediction[0])[1:])
        covered.append([low <= 0.5 <= high for low, high in limits])
    of_auc, uncorrected, of_balanced_accuracy = np.mean(covered, axis=0)
    assert min(of_auc, of_balanced_accuracy) >= 0.93
    assert uncorrected < 0.9


def test_at_chance_people_count_half_for_the_auc_and_two_thirds_for_a_rate():
    found = measure(in_folds(from_counts(a=(30, 30, 60, 60))))
    area, rates = found["performance"]["auc"], found["groups"]["a"]
    assert (area["low"], area["high"]) == pytest.approx(newcombe_auc(0.5, 30, 60))
    assert (rates["recall"]["low"], rates["recall"]["high"]) == pytest.approx(wilson(0.5, 40))
    assert (rates["base_rate"]["low"], rates["base_rate"]["high"]) == pytest.approx(wilson(1 / 3, 180))


def test_a_hand_worked_noise_share():
    # An AUC of 0.7602 is a separation of 1. A signal of 300 gives z = 300 / sqrt(300 + 100) = 15.
    each = 2 * (15 + Z) ** 2
    assert noise_share_of_scores(0.76025, each, each) == pytest.approx(100 / 400, rel=1e-3)
    assert noise_share_of_scores(0.0, each, each) == 1


def test_folds_widen_every_headline_interval_and_move_no_value():
    table = drawn()
    single, pooled = measure(table), measure(in_folds(table))
    for name in ("statistical_parity", "equal_opportunity", "equalised_odds", "worst_group_recall"):
        assert 1.05 < width(pooled[name]) / width(single[name]) < 1.3
    for name in ("auc", "balanced_accuracy", "precision", "recall", "f1", "accuracy"):
        assert 1.05 < width(pooled["performance"][name]) / width(single["performance"][name]) < 1.42
    values = [
        {key: leaf for key, leaf in leaves(each).items() if key[-1] == "value"} for each in (single, pooled)
    ]
    assert values[0] == values[1]


def test_a_large_cohort_with_a_real_signal_pays_little():
    table = in_folds(from_counts(a=(700, 300, 1200, 2800), b=(700, 300, 1200, 2800)))
    single, pooled = measure(table.assign(fold=0)), measure(table)
    assert 1 < width(pooled["equalised_odds"]) / width(single["equalised_odds"]) < 1.03
    assert pooled["equalised_odds"]["verdict"] == "within"


def test_models_that_all_score_a_second_cohort_are_not_cross_validated():
    table = drawn()
    by_three_models = pd.concat([table.assign(fold=fold) for fold in range(3)])
    assert width(auc(Predictions.of(by_three_models))) == pytest.approx(width(auc(Predictions.of(table))))


def test_a_model_that_only_guesses_the_group_is_all_noise_within_groups():
    table = in_folds(from_counts(a=(400, 400, 100, 100), b=(100, 100, 400, 400)))
    table = table.assign(score=table["score"] + (table["group"] == "a"), prediction=table["group"] == "a")
    single, pooled = (Predictions.of(each) for each in (table.assign(fold=0), table))
    grouping = Grouping.of(table)
    within = width(auc_within_groups(pooled, grouping)) / width(auc_within_groups(single, grouping))
    assert within == pytest.approx(np.sqrt(2), rel=0.01)
    assert width(auc(pooled)) / width(auc(single)) < 1.15


def widening_of_a_difference(first, second, metric):
    def of(change):
        methods = {"first": Predictions.of(change(first)), "second": Predictions.of(change(second))}
        return width(compare(methods, Grouping.of(first), [("first", "second", metric)])[0])

    return of(in_folds) / of(lambda table: table.assign(fold=0))


@pytest.mark.parametrize(("metric", "times"), [("auc", 2), ("balanced_accuracy", 2), ("recall", 1.5)])
def test_a_difference_between_models_at_chance_has_more_variance(metric, times):
    rng = np.random.default_rng(1)
    first, second = (fitted_to_noise(rng).assign(group="a") for _ in range(2))
    assert widening_of_a_difference(first, second, metric) ** 2 == pytest.approx(times)


def test_a_difference_between_unlike_models_of_a_large_cohort_pays_little():
    assert 1 < widening_of_a_difference(drawn(6000, run=0), drawn(6000, run=1), "auc") < 1.15


@pytest.mark.parametrize("ids", [[], ["person_id"], ["sample_id"]])
@pytest.mark.parametrize("name", ["fold", "CV fold"])
def test_an_audit_reads_the_folds_with_or_without_ids(ids, name):
    table = in_folds(drawn())
    found = audit(table[["label", "prediction", "score", "group", *ids]].assign(**{name: table["fold"]}))
    assert found["people"] == 300
    assert width(found["performance"]["auc"]) == pytest.approx(width(auc(Predictions.of(table))), abs=1e-5)
