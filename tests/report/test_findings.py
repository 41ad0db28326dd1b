"""The findings are about the exported model, and say what its numbers say."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from report.artifacts import METHODS, assessed, cohort, report, with_details, write_model, write_study
from scipy.special import expit

from fairrefuse.assessment.descriptions import DataDescription, Note
from fairrefuse.assessment.results import ShiftRow
from fairrefuse.assessment.second_cohort import assess_second_cohort
from fairrefuse.base import paths
from fairrefuse.base.storage import read_json, read_table
from fairrefuse.config import load_params
from fairrefuse.report.folder import write_folder
from fairrefuse.report.summary import summarise
from fairrefuse.study.create import init_study


@pytest.fixture
def found(full_assessment):
    return full_assessment


def said(assessment, topic):
    return summarise(assessment).get(topic, "")


def test_the_findings_describe_the_exported_method_even_if_it_is_not_tracked(tmp_path):
    methods = METHODS | {"logistic": (None, "logistic", 3.0)}
    root = write_model(write_study(tmp_path, cohort(), folds=5, methods=methods), "ensemble", rule="ensemble")
    found = assessed(root, report={"tracked": ["fairrefuse"]})
    rows = read_table(root / paths.PREDICTIONS).query("method == 'ensemble' and split == 'test'")
    missed = 1000 * ((rows["label"] == 1) & (rows["prediction"] == 0)).mean()
    assert said(found, "Accuracy").startswith("ensemble has a balanced accuracy")
    assert f"misses {missed:.0f} cases" in said(found, "Accuracy")
    assert "for plain logistic regression" in said(found, "Baseline")
    assert "favours the baseline" in said(found, "Baseline")
    assert "class-balanced loss, so they are not risks" in said(found, "Scores")
    assert "Do not read its scores as risks" in said(found, "Caution")
    assert found.tracked == ["fairrefuse"]


def test_a_difference_within_chance_favours_nobody(found):
    assert "is within chance" in said(found, "Baseline")


def test_warnings_that_can_void_a_result_come_first_and_the_rest_are_counted(found):
    kinds = ["unlisted", "no_label", "something_new", "shortcut", "shortcut", "overlap"]
    notes = [*(Note(kind, f"{kind:.<95}", warning=True) for kind in kinds), Note("overlap", "only a note")]
    found = replace(found, data=DataDescription(findings=notes))
    words = said(found, "Warnings").replace(".", "").split()
    assert " ".join(words) == "overlap shortcut something_new See Data for 3 more warnings"


def test_the_correction_is_given_with_its_price_and_its_absences(found, full_study):
    before, after = (found.methods[name] for name in ("fairrefuse_plus_at_50", "fairrefuse_plus"))
    areas = [method.performance["auc"].value for method in (before, after)]
    assert "AUC {:.3f} in place of {:.3f}".format(*areas) in said(found, "Fairness")
    assert "no correction in 3 of 15 runs" in said(found, "Caution")
    price = pd.read_csv(full_study / "reports/tables/correction.csv").query("attribute == 'age'")
    assert price["false_positive_parity"].tolist() == [
        method.metrics("age")["false_positive_parity"].value for method in (before, after)
    ]
    found = replace(found, model=replace(found.model, corrected=[]))
    assert "The exported fit has no correction" in said(found, "Caution")
    found = with_details(found, correction=replace(after.details.correction, runs_corrected=0))
    assert "applied no correction:" in said(found, "Caution")
    assert "Without its correction" not in said(found, "Fairness")


def test_the_models_own_warnings_reach_the_findings(tmp_path):
    root = write_model(
        write_study(tmp_path, cohort()), "stacking", warnings=["It read the first 596 frames."]
    )
    assert said(assessed(root), "Warnings") == "It read the first 596 frames."


def test_a_feature_that_carries_both_is_named_as_a_possible_proxy(found):
    assert "relies most on pauses in audio and pitch in audio." in said(found, "Inputs")
    assert said(found, "Inputs").endswith("possible proxy: pitch in audio.")


def test_metrics_validation_holds_the_chosen_keys_and_results_hold_them_all(tmp_path):
    root = write_study(tmp_path, cohort())
    every = report(root, report={"validation": None})["validation"]["stacking"]
    brief = report(root, report={"validation": ["auc", "equalised_odds"]})["validation"]["stacking"]
    assert len(every) == 12
    assert brief == {name: every[name] for name in ("auc", "equalised_odds")}
    assert every.items() <= read_json(root / "reports/results.json")["validation"]["stacking"].items()


def test_a_new_studys_validation_metrics_fit_a_screen(tmp_path):
    init_study(tmp_path)
    settings = load_params(tmp_path / paths.PARAMS).report
    assert len(settings.tracked) * len(settings.validation) <= 20


def test_a_second_cohort_with_repeated_samples_and_a_group_that_needs_higher_scores(tmp_path):
    random, person = np.random.default_rng(0), np.repeat(np.arange(300), 3)
    severity, male = random.integers(0, 20, 300)[person].astype(float), person % 2 == 0
    severity[:6] = 25  # two people, who would be a band of their own
    severity[(severity >= 15) & (severity < 20) & male & (person > 20)] = 14  # and too few men at 15 to 19
    ids = [f"person-{row}" for row in range(900)]
    samples = pd.DataFrame({"sample_id": ids, "person_id": person, "severity": severity})
    samples = samples.assign(label=(severity >= 10).astype(int), group=np.where(male, "male", "female"))
    score = expit(0.5 * (severity - 10 - 4 * male) + random.logistic(size=900))
    assessment = assess_second_cohort(
        pd.DataFrame({"sample_id": ids, "score": score, "prediction": score >= 0.5}),
        samples,
        model=read_json(write_model(tmp_path, "stacking") / paths.MODEL / "model.json"),
        findings={"source": "table", "official_split": "none", "excluded": 0, "findings": [], "tables": []},
        shift=[ShiftRow("audio", "<b>", 0.0, 1.5, 1.5, "yes")],
    )
    write_folder(assessment, tmp_path / "out")
    found = read_json(tmp_path / "out/results.json")
    (gap,) = found["severity"]["gaps"]
    assert gap["extra_points"]["low"] < 4 < gap["extra_points"]["high"]
    needed = 10 + gap["extra_points"]["value"]
    assert f"Where gender is male, it takes a symptom score of {needed:.1f}" in said(
        assessment, "Whom it fails"
    )
    assert {row["band"] for row in found["severity"]["bands"]} == {
        "0 to 4",
        "5 to 9",
        "10 to 14",
        "15 or more",
    }
    assert [row["group"] for row in found["severity"]["bands"] if row["band"] == "15 or more"] == ["everyone"]
    flagged = pd.Series(score >= 0.5)[severity >= 10].groupby(person[severity >= 10]).mean() >= 0.5
    assert found["clinical"]["people"][0]["sensitivity"]["value"] == pytest.approx(flagged.mean(), abs=1e-6)
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("<h2>Shift</h2>", "&lt;b&gt;", "applied to this cohort unchanged"))
