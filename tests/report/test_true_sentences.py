"""Each sentence of the first screen, the methods and the checklist follows from what ran."""

import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from report.artifacts import (
    METHODS,
    assessed,
    cohort,
    report,
    with_details,
    write_importance,
    write_model,
    write_study,
)
from sklearn.metrics import balanced_accuracy_score

from fairrefuse.assessment.descriptions import OverTime
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.results import AddedValue
from fairrefuse.base import paths
from fairrefuse.base.storage import read_json, read_table, write_json, write_table
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.report import page
from fairrefuse.report.methods_text import methods_paragraphs
from fairrefuse.report.summary import LEADING, summarise
from fairrefuse.report.tripod import checklist
from fairrefuse.steps.audit import audit

ITEMS = "Set aside as the label's items: q1, q2."
KEPT = "Used at the user's request, though found to be another symptom scale: gad7."
NAMED_FILES = ["Jane Doe/", "O'Brien (visit 2).xlsx", "smith.csv"]


def first_screen(found):
    return {topic: text for topic, text in summarise(found).items() if topic in LEADING}


def methods(found):
    return " ".join(methods_paragraphs(found))


def finding(kind, message, consequence="noted", overridden_by=""):
    return {"kind": kind, "message": message, "warning": True} | {
        "consequence": consequence,
        "overridden_by": overridden_by,
    }


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Three people left out, gaps in `audio`, no `visual` for seven, one seed, and files named for people."""
    samples = cohort()
    root = write_study(tmp_path_factory.mktemp("true"), samples, folds=5, source="table")
    features = {"audio": ["x", "y"], "visual": ["origin=Sami", "origin=other", *(f"f{n}" for n in range(50))]}
    write_importance(write_model(root, "stacking", features=features), "stacking")
    for modality, (rows, columns) in {"audio": (slice(4), 0), "visual": (slice(7), slice(2))}.items():
        path = root / paths.modality_table(paths.POOLED, modality)
        pooled = Pooled.load(path)
        means = pooled.means.copy()
        means[rows, columns] = np.nan
        observed = (~np.isnan(means).all(axis=1)).astype(int)
        replace(pooled, means=means, frames=observed, observed=observed).save(path, samples["sample_id"])
    lost = {"explanation": "no modality has a usable frame", "samples": 3, "people": 3}
    stored = {
        "flow": {"left_out": [lost]},
        "account": [
            {"source": "(the folder)", "unit": "file", "names": NAMED_FILES[:2]},
            {"source": NAMED_FILES[2], "unit": "column", "names": ["age"]},
            {"source": "audio.csv", "unit": "column", "names": ["x"]},
        ],
        "findings": [
            finding("label_items", ITEMS + " `reading.keep` (--keep) overrides this.", "set_aside"),
            finding("symptom_scale", KEPT, "set_aside", "reading.keep"),
            finding("small_cells", "Too few people in the cohort to judge a fairness ratio."),
            *(finding("unused_files", f"{name} is not used.") for name in NAMED_FILES),
        ],
        "overrides": [{"kind": "symptom_scale", "message": KEPT, "parameter": "reading.keep"}],
        "tables": [
            {"title": "Used", "columns": ["in"], "rows": [[name] for name in [*NAMED_FILES, "audio.csv"]]}
        ],
    }
    write_json(read_json(root / paths.FINDINGS) | stored, root / paths.FINDINGS)
    report(root, page=True)
    return root


@pytest.fixture(scope="module")
def found(study):
    return assessed(study)


def test_no_file_that_may_be_named_for_a_person_is_published(study):
    for file in [*(study / "reports").rglob("*.*"), *(study / "metrics").iterdir()]:
        assert not [word for word in (b"Jane", b"Brien", b"smith", b"Sami") if word in file.read_bytes()], (
            file
        )
    (table,) = read_json(study / "reports/results.json")["data"]["tables"]
    assert table["rows"] == [["[folder 1]"], ["[file 2]"], ["[file 3]"], ["audio.csv"]]


def test_overrides_and_what_was_set_aside_are_on_the_first_screen_and_in_the_methods(found, study):
    screen = first_screen(found)
    assert screen["Overrides"] == f"The user overruled a safe default with `reading.keep`. {KEPT}"
    assert screen["Set aside"].startswith(ITEMS)
    assert "gad7" not in screen["Warnings"] + screen["Set aside"]
    assert f"{ITEMS} We overruled a check with reading.keep. {KEPT}" in methods(found)
    assert "Overridden</strong> by <code>reading.keep" in (study / "reports/report.html").read_text("utf-8")


def test_the_methods_say_what_became_of_missing_data(found):
    text = methods(found)
    assert "We left out 3 people because no modality has a usable frame" in text
    assert "In audio, 4 missing values were imputed" in text
    assert "no visual for 7 samples" in text
    assert "excluded nobody" not in text
    assert "masked" not in text
    whole = {
        name: replace(facts, missing_values=0, samples_without=0)
        for name, facts in found.model.modalities.items()
    }
    assert "missing" not in methods(replace(found, model=replace(found.model, modalities=whole)))


def test_the_methods_name_the_predictors(found, study):
    assert "The predictors in audio were x and y. The predictors in visual were origin, f0," in methods(found)
    assert "and 11 more. The file predictors.csv lists them all." in methods(found)
    assert len(pd.read_csv(study / "reports/paper/predictors.csv")) == 53


def test_holms_adjustment_is_claimed_only_for_comparisons_that_were_tested(found, full_assessment):
    assert "Holm" not in methods(found)
    assert "We drew no conclusion from 2 of 2 planned comparisons: one seed" in methods(found)
    assert "Holm's adjustment over 2 primary comparisons" in methods(full_assessment)
    better, second, *_ = full_assessment.comparisons
    assert better.outcome == "better"
    withheld = replace(second, outcome="withheld", reason="one seed", adjusted_p=None)
    screen = first_screen(replace(full_assessment, comparisons=[better, withheld]))
    assert "No method is called better" not in screen.get("Not decided", "")


def test_the_first_screen_names_what_the_model_relies_on(found):
    assert "most on pauses in audio (0.200) and pitch in audio (0.100)," in first_screen(found)["Relies on"]
    assert "chance" not in first_screen(found)["Accuracy"]
    rows = [replace(row, label=replace(row.label, low=-0.1)) for row in found.importance.rows]
    found = replace(found, importance=replace(found.importance, rows=rows))
    assert first_screen(found)["Relies on"].endswith("which is within chance.")


def test_a_model_at_chance_is_called_so_and_credited_with_no_input(tmp_path):
    root = write_study(tmp_path, cohort(), folds=5, methods=METHODS | {"stacking": ("plain", "stacking", 0)})
    write_importance(write_model(root, "stacking"), "stacking")
    screen = first_screen(assessed(root))
    assert "The model is at chance" in screen["Accuracy"]
    assert "pauses" not in screen["Relies on"]


def test_the_checklist_points_only_to_what_this_report_holds(found):
    def answers():
        return {row["item"]: row["in_this_report"] for row in checklist(found).rows}

    assert (answers()["8a"], answers()["12c"]) == ("", "Methods")
    found = replace(found, model=None)
    assert answers()["12c"] == answers()["27a"] == ""


@pytest.fixture
def audited(monkeypatch, tmp_path):
    """The first screen of an audit, from each group's (found, positives, flagged, negatives)."""

    def screen_of(**groups):
        rows = [
            (name, label, int(person < hits))
            for name, counts in groups.items()
            for label, hits, people in [(1, *counts[:2]), (0, *counts[2:])]
            for person in range(people)
        ]
        seen = []
        monkeypatch.setattr(page, "write_page", lambda found, path: seen.append(found))
        table = pd.DataFrame(rows, columns=["site", "label", "prediction"])
        audit(table, group="site", reference="a", html=tmp_path / "page.html")
        return first_screen(seen[0]), seen[0].main_result.metrics()

    return screen_of


@pytest.mark.parametrize(
    ("other", "ratio"),
    [((40, 50, 4, 60), "false_positive_parity"), ((240, 300, 9, 30), "statistical_parity")],
)
def test_a_ratio_that_is_outside_is_on_the_first_screen_and_not_called_open(audited, other, ratio):
    screen, metrics = audited(a=(40, 50, 45, 150), b=other)
    assert metrics[ratio].verdict == "outside"
    assert "is outside the fair band of 0.8 to 1.2: the " in screen["Fairness"]
    assert f"{metrics[ratio].value:.2f}" in screen["Fairness"]
    assert "Not decided" not in screen


def test_a_verdict_stands_beside_the_group_that_caused_it(audited):
    screen, _ = audited(a=(800, 1000, 200, 1000), large=(550, 1000, 200, 1000), far=(10, 12, 5, 12))
    assert (
        "By site, equalised odds is outside the fair band of 0.8 to 1.2: the recall of large is"
        in screen["Fairness"]
    )
    assert "far" not in screen["Fairness"]
    assert "of the positive cases where site is large" in screen["Whom it fails"]


def test_no_verdict_claims_the_groups_that_were_too_small(audited):
    screen, _ = audited(
        a=(1600, 2000, 600, 2000), b=(1600, 2000, 600, 2000), rare=(0, 1, 0, 2), few=(1, 2, 0, 1)
    )
    assert "By site, among the groups large enough to judge, equalised odds is within" in screen["Fairness"]
    assert (
        "2 groups were too small to judge (2 by site), and no verdict covers them." in screen["Not decided"]
    )
    assert "All results leave out 6 people" in screen["Not decided"]
    assert not [name for name in ("rare", "few") if name in " ".join(screen.values())]


@pytest.mark.parametrize("others", [{}, {"b": (0, 0, 5, 30)}, {"b": (1, 2, 5, 30)}, {"b": (9, 20, 0, 30)}])
def test_every_sentence_is_whole_when_rates_are_undefined(audited, others):
    screen, _ = audited(a=(10, 20, 0, 30), **others)
    assert not re.search(r"None|nan|: \.", " ".join(screen.values()))
    assert "within the" not in screen["Fairness"].replace("whether equalised odds is within the", "")


def test_a_telling_length_is_said_to_be_balanced_or_kept_by_the_user(tmp_path, found):
    assert "overlap weights" not in methods(found)
    found = with_details(found, length_adjusted=["audio"])
    assert "recordings of audio predicted the label" in methods(found)
    root = write_study(tmp_path, cohort())
    file = root / paths.EVALUATION / "methods.json"
    write_json(read_json(file) | {"length_kept": ["audio"]}, file)
    assert "`fusion.balance_lengths`. The length of audio" in first_screen(assessed(root))["Overrides"]


def added(gain, together=0.8, samples=300):
    def estimate(value, margin):
        return Estimate(value, value - margin, value + margin)

    baseline, model = estimate(0.75, 0.1), estimate(0.7, 0.1)
    return AddedValue("ensemble", 300, samples, baseline, model, estimate(together, 0.1), estimate(*gain))


@pytest.mark.parametrize(
    ("result", "said"),
    [
        (added((0.05, 0.02)), "The model adds 0.050 [0.030, 0.070] to that: together they have 0.80."),
        (added((0.0, 0.01)), "The model adds nothing: together"),
        (added((0.03, 0.04)), "The model adds nothing that these people can show"),
        (added((0.1, 0.05), together=0.55), "The model adds nothing that these people can show"),
        (
            added((0.05, 0.02), samples=200),
            "On the 200 samples that have one, the model has 0.70.",
        ),
    ],
)
def test_what_the_model_adds_is_said_as_far_as_its_interval_allows(found, result, said):
    assert said in first_screen(replace(found, added_value=[result]))["What it adds"]


def test_the_question_and_the_windows_are_on_the_first_screen_and_in_the_methods(found):
    assert "Question" not in first_screen(found)
    assert "This asks about new people" in methods(found)
    later = replace(found, data=replace(found.data, over_time=OverTime("time", "14d", "1w")))
    assert first_screen(later)["Question"].startswith("The future of known people")
    assert "each label sees the 14 days that ended 1 week before it" in first_screen(later)["Question"]
    assert "future of known people" in methods(later)
    assert not re.search("new people|by person|cross-validation", methods(later))


def test_an_attribute_that_is_outside_gets_its_price_and_a_command_that_runs(tmp_path):
    samples = cohort(1000).rename(columns={"age": "age band"})
    root = write_model(write_study(tmp_path, samples, folds=5), "stacking")
    fair = read_table(root / paths.PREDICTIONS).query("method == 'stacking'")
    old = fair["sample_id"].isin(samples.loc[samples["age band"] == "old", "sample_id"])
    unfair = fair.assign(prediction=(fair["score"] >= np.where(old, 0.75, 0.4)).astype("int8"))
    write_table(unfair, root / paths.PREDICTIONS)
    corrected = fair.query("split == 'test'").assign(attribute="age band")
    write_table(corrected, root / paths.EVALUATION / "with_attribute.parquet")
    text = first_screen(assessed(root))["To correct it"]
    accuracies = [
        balanced_accuracy_score(rows["label"].astype(int), rows["prediction"])
        for rows in (unfair.query("split == 'test'"), corrected)
    ]
    assert "balanced accuracy from {:.3f} to {:.3f}".format(*accuracies) in text
    assert shlex.split(text.split("`")[1]) == [
        "dvc",
        "exp",
        "run",
        "-S",
        'fusion.plus.attributes=["age band"]',
    ]
    write_table(fair, root / paths.PREDICTIONS)
    assert "To correct it" not in first_screen(assessed(root))
