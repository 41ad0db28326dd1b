import re
from dataclasses import replace

import pandas as pd
import pytest
from report.artifacts import cohort, results, write_study
from sklearn.metrics import recall_score

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_json, read_table
from fairrefuse.report.summary import summarise


@pytest.fixture
def found(full_study):
    return read_json(full_study / "reports/results.json")


def summary(found, topic):
    return {finding["topic"]: finding["text"] for finding in found["summary"]}.get(topic, "")


def exploratory(assessment, pair, **changes):
    """The paragraph, had that pair's differences been as in `changes`: by metric, or for `all`."""
    comparisons = [
        replace(each, **changes.get(each.figure, changes.get("all", {})))
        if (each.method, each.against) == pair
        else each
        for each in assessment.comparisons
    ]
    return summarise(replace(assessment, comparisons=comparisons))["Exploratory"]


def differences(found, method, against):
    return {
        each["figure"]: each
        for each in found["comparisons"]
        if (each["method"], each["against"]) == (method, against)
    }


def test_only_the_real_difference_is_claimed(found):
    assert "fairrefuse is better than ensemble in AUC" in summary(found, "Comparisons")
    assert "fairrefuse does not differ significantly from stacking in AUC" in summary(found, "Comparisons")
    assert differences(found, "constant", "stacking")["auc"]["outcome"] == "exploratory"


def test_the_sentence_on_cids_control_follows_the_intervals(full_assessment):
    pair, unclear = ("fairrefuse", "cid_shuffled_refnet"), {"value": 0.01, "low": -0.02, "high": 0.04}
    assert "CID does not differ significantly" in exploratory(full_assessment, pair, all=unclear)
    one = exploratory(full_assessment, pair, all=unclear, auc=unclear | {"low": 0.005})
    assert "differ in 1 of 5 unadjusted comparisons" in one


@pytest.mark.parametrize(("worst_recall", "named"), [(-0.01, True), (0.01, False)])
def test_levelling_down_is_named(full_assessment, worst_recall, named):
    changes = {"equalised_odds": {"low": 0.1}, "worst_group_recall": {"high": worst_recall}}
    text = exploratory(full_assessment, ("audio_alone", "stacking"), **changes)
    assert bool(re.search(r"audio_alone[^.]* may be levelling down", text)) == named


@pytest.mark.parametrize(("high", "said"), [(1.1, False), (0.9, True)])
def test_base_rates_are_said_to_differ_only_if_their_interval_says_so(
    full_assessment, monkeypatch, high, said
):
    ratios = full_assessment.main_result.fairness.ratios
    monkeypatch.setitem(
        ratios, "base_rate_ratio", replace(ratios["base_rate_ratio"], value=0.5, low=0.2, high=high)
    )
    assert ("Base rates differ" in summarise(full_assessment).get("Ratios", "")) == said


def test_cautions_name_the_methods(found):
    assert "audio_alone was fitted on only 7 positive people" in summary(found, "Other methods")
    assert "must be known to predict with threshold_optimizer" in summary(found, "Other methods")


def test_the_probe_and_withheld_modalities_give_the_planted_values(found):
    assert {(row["modality"], row["auc"]["value"]) for row in found["probe"]} == {
        ("audio", 1),
        ("visual", 0.5),
    }
    assert "still recovers gender from the audio embedding" in summary(found, "Exploratory")
    audio, visual = found["without_modality"]
    assert (audio["logit_shift"]["value"], visual["logit_shift"]["value"]) == pytest.approx((1, 0))
    assert audio["decisions_changed"]["value"] > visual["decisions_changed"]["value"] == 0
    assert audio["auc"] == found["methods"]["fairrefuse"]["performance"]["auc"]


def test_an_attribute_that_was_not_trained_against_is_audited_and_crossed(full_study, found):
    attributes = found["methods"]["stacking"]["attributes"]
    assert list(attributes) == ["age", "gender & age"]
    rows = read_table(full_study / paths.PREDICTIONS).query("method == 'stacking' and split == 'test'")
    rows = rows.merge(read_table(full_study / paths.SAMPLES)[["sample_id", "age"]])
    rows = rows[(rows["age"] == "old") & (rows["group"] == "=1+1")]
    expected = recall_score(rows["label"].astype(int), rows["prediction"])
    assert attributes["gender & age"]["groups"]["=1+1 & old"]["recall"]["value"] == pytest.approx(
        expected, abs=1e-6
    )


def test_tables_hold_the_results_and_the_papers_figures(full_study, found):
    def table(name):
        return pd.read_csv(full_study / f"reports/tables/{name}.csv")

    ours = found["methods"]["fairrefuse"]
    fairness = table("fairness").set_index("method").loc["fairrefuse"]
    for key in ("low", "high", "verdict"):
        assert fairness[f"equalised_odds_{key}"] == ours["equalised_odds"][key]
    assert table("k_sweep")["k"].tolist() == [1, 5, 9]
    assert table("frontier")["strength"].tolist() == [0.5, 1]
    assert table("ablation")["method"].tolist() == [
        "audio_alone",
        "ensemble",
        "stacking",
        "fairrefuse",
        "cid_shuffled_refnet",
    ]
    paper = table("paper").query("method == 'fairrefuse'")
    assert paper["f1"].tolist() == [0.70, ours["performance"]["f1"]["value"]]
    assert pd.read_csv(full_study / "reports/plots/roc.csv")["series"].nunique() == 12


def test_an_unknown_attribute_is_refused(tmp_path):
    with pytest.raises(FairReFuseError, match="names 'income', but the cohort has gender, age"):
        results(write_study(tmp_path, cohort()), report={"attributes": ["income"]})


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"label": 0}, "no people with a positive label"),
        ({"group": "female"}, "fewer than two groups"),
        ({"group": None}, "fewer than two groups"),
    ],
)
def test_a_degenerate_cohort_is_reported_with_reasons(tmp_path, change, reason):
    samples = cohort(200).assign(**change).astype({"group": "str"})
    found = results(
        write_study(tmp_path, samples, seeds=(0, 1)), page=True, report={"tracked": ["fairrefuse"]}
    )
    assert found["methods"]["fairrefuse"]["equalised_odds"]["verdict"] == "undefined"
    assert reason in summary(found, "Fairness")
    assert found["comparisons"][1]["outcome"] == "undefined"
