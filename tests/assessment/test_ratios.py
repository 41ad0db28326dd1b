import pandas as pd
import pytest
from assessment.tables import drawn, from_counts, measure
from fairlearn import metrics as fairlearn
from sklearn.metrics import accuracy_score

from fairrefuse.assessment.intervals import miettinen_nurminen
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.base.errors import FairReFuseError

ORACLES = {
    "statistical_parity": fairlearn.selection_rate,
    "equal_opportunity": fairlearn.true_positive_rate,
    "false_positive_parity": fairlearn.false_positive_rate,
    "equal_accuracy": accuracy_score,
}


def test_every_ratio_matches_fairlearn():
    table = drawn()
    truth = {"y_true": table["label"], "y_pred": table["prediction"], "sensitive_features": table["group"]}
    by_group = fairlearn.MetricFrame(metrics=ORACLES, **truth).by_group
    figures = measure(table, reference="a")
    assert {*ORACLES, "equalised_odds"} == set(RATIOS)
    for name in ORACLES:
        assert figures[name]["value"] == pytest.approx(by_group[name]["b"] / by_group[name]["a"])
    odds = figures["equalised_odds"]["value"]
    assert min(odds, 1 / odds) == pytest.approx(fairlearn.equalized_odds_ratio(**truth))


def test_hand_worked_ratios_are_over_the_largest_group():
    figures = measure(from_counts(few=(3, 1, 1, 5), many=(5, 5, 5, 5)))
    expected = [0.4 / 0.5, 0.75 / 0.5, (1 / 6) / 0.5, (1 / 6) / 0.5, 0.8 / 0.5]
    assert [figures[name]["value"] for name in RATIOS] == pytest.approx(expected)
    assert figures["base_rate_ratio"]["value"] == pytest.approx(0.8)
    assert (figures["equalised_odds"]["group"], figures["equalised_odds"]["reference"]) == ("few", "many")
    assert figures["equalised_odds"]["low"] == figures["false_positive_parity"]["low"]
    assert figures["equalised_odds"]["high"] == figures["equal_opportunity"]["high"]


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [((34, 7), (67, 15), "within"), ((4, 3), (4, 3), "undecided"), ((36, 4), (16, 64), "outside")],
)
def test_the_verdict_follows_the_interval(a, b, verdict):
    figures = measure(from_counts(a=(*a, 0, 0), b=(*b, 0, 0)), reference="b")
    assert figures["equal_opportunity"]["verdict"] == verdict


def test_equalised_odds_is_outside_only_on_a_components_wider_interval():
    figures = measure(from_counts(a=(37, 63, 50, 50), b=(62, 38, 50, 50)), reference="b")
    assert figures["equal_opportunity"]["verdict"] == "outside"
    assert figures["equalised_odds"]["verdict"] == "undecided"
    figures = measure(from_counts(a=(33, 67, 50, 50), b=(62, 38, 50, 50)), reference="b")
    assert figures["equalised_odds"]["verdict"] == "outside"


def test_within_needs_both_components_and_every_group():
    large, small_negatives = (900, 100, 500, 500), (900, 100, 5, 5)
    assert measure(from_counts(a=large, b=large))["equalised_odds"]["verdict"] == "within"
    assert measure(from_counts(a=large, b=small_negatives))["equalised_odds"]["verdict"] == "undecided"
    three = measure(from_counts(a=large, b=(880, 120, 500, 500), c=(9, 1, 5, 5)))["equal_opportunity"]
    assert (three["group"], three["verdict"]) == ("c", "undecided")


def test_the_group_beside_a_verdict_is_one_that_causes_it():
    found = measure(from_counts(a=(160, 40, 20, 180), b=(120, 30, 60, 90), far=(5, 1, 0, 5)))
    for name in ("false_positive_parity", "equalised_odds"):
        assert (found[name]["group"], found[name]["value"], found[name]["verdict"]) == ("b", 4, "outside")


def test_the_advice_on_sample_size_names_the_group_that_needs_the_people():
    found = measure(from_counts(a=(900, 100, 5, 5), b=(90, 10, 5, 5), c=(9, 1, 5, 5)))["equal_opportunity"]
    assert (found["verdict"], found["more_people_for"]) == ("undecided", "c")


def test_the_farthest_group_is_judged_on_a_log_scale():
    ratio = measure(from_counts(a=(50, 50, 9, 9), b=(70, 30, 1, 1), c=(33, 67, 1, 1)))["equal_opportunity"]
    assert (ratio["group"], ratio["value"]) == ("c", pytest.approx(0.66))


def test_a_zero_denominator_gives_the_counts_and_no_value():
    figures = measure(from_counts(a=(5, 2, 3, 4), b=(5, 2, 0, 7)), reference="b")
    for name in ("false_positive_parity", "equalised_odds"):
        assert (figures[name]["value"], figures[name]["high"], figures[name]["verdict"]) == (
            None,
            None,
            "undefined",
        )
        assert figures[name]["reason"] == "the false-positive rate of b is zero (a: 3/7, b: 0/7)"
    assert figures["false_positive_parity"]["low"] == pytest.approx(0.9295, abs=1e-4)


@pytest.mark.parametrize("reference", ["a", "b"])
def test_a_gross_gap_is_outside_whichever_group_has_the_zero(reference):
    figures = measure(from_counts(a=(5, 2, 30, 10), b=(5, 2, 0, 40)), reference=reference)
    assert figures["equalised_odds"]["verdict"] == "outside"
    assert figures["equalised_odds"]["value"] == {"a": 0, "b": None}[reference]


def test_one_class_leaves_only_the_ratios_that_need_the_other_undefined():
    figures = measure(from_counts(a=(0, 0, 2, 6), b=(0, 0, 5, 5)))
    assert figures["false_positive_parity"]["value"] == 0.5
    assert figures["equal_opportunity"]["verdict"] == figures["equalised_odds"]["verdict"] == "undefined"
    assert "no people with a positive label" in figures["equalised_odds"]["reason"]


def test_a_group_without_labels_is_counted_as_not_judged():
    table = from_counts(a=(900, 100, 5, 5), b=(900, 100, 5, 5), c=(1, 1, 1, 1))
    table["label"] = table["label"].where(table["group"] != "c").astype("Int8")
    ratio = measure(table)["equal_opportunity"]
    assert (ratio["value"], ratio["verdict"], ratio["groups_not_judged"]) == (1, "within", 1)
    assert measure(table, reference="c")["equal_opportunity"]["verdict"] == "undefined"


def test_one_group_has_no_ratios():
    ratio = measure(from_counts(a=(3, 2, 1, 4)))["statistical_parity"]
    assert (ratio["verdict"], ratio["reason"]) == ("undefined", "there are fewer than two groups")


def test_an_unknown_group_counts_in_performance_only():
    table = from_counts(a=(3, 1, 1, 3), b=(2, 2, 1, 1), unknown=(0, 12, 0, 0))
    figures = measure(table.assign(group=table["group"].replace("unknown", None)))
    assert list(figures["groups"]) == ["a", "b"]
    assert figures["equal_opportunity"]["value"] == pytest.approx(2 / 3)
    assert figures["performance"]["recall"]["value"] == 0.25


def test_a_reference_that_names_no_group_lists_the_groups():
    with pytest.raises(FairReFuseError, match=r"'z', which names no group\. The groups are: 'a', 'b'"):
        measure(drawn(), reference="z")


def test_rates_are_averaged_over_seeds_before_they_are_divided():
    runs = [from_counts(a=(8, 2, 0, 1), b=(2, 8, 0, 1)), from_counts(a=(4, 6, 0, 1), b=(8, 2, 0, 1))]
    table = pd.concat(run.assign(seed=seed) for seed, run in enumerate(runs))
    ratio = measure(table, reference="b")["equal_opportunity"]
    assert (ratio["value"], ratio["seed_min"], ratio["seed_max"]) == pytest.approx((0.6 / 0.5, 0.5, 4))
    assert (ratio["low"], ratio["high"]) == pytest.approx(miettinen_nurminen(0.6, 10, 0.5, 10))


def test_seeds_with_different_samples_are_refused():
    with pytest.raises(FairReFuseError, match="seeds hold different samples"):
        measure(pd.concat([drawn(run=0)[1:], drawn(run=1)[:-1]]))


def test_that_many_more_people_decide_an_undecided_verdict():
    def ratio(times):
        cells = (6 * times, 4 * times, 5 * times, 5 * times)
        return measure(from_counts(a=cells, b=cells))["equal_opportunity"]

    times = 1 + ratio(1)["more_people"] / 40
    # The very same rates would be decided sooner. The advice allows for their varying: see test_planning.py.
    assert ratio(round(times))["verdict"] == "within"
    assert ratio(round(times * 0.3))["verdict"] == "undecided"
