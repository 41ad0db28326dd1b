"""`fairrefuse check`: planted faults are found, and a clean cohort raises no alarm."""

import json
import math

import numpy as np
import pandas as pd
import pytest
import typer
from data.builders import write_files
from data.outputs import ingested, params_for
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from fairrefuse.cli.check import check
from fairrefuse.cohort.checks.separation import separation
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.steps.check import check_source

N = np.arange(120)
LABELS, FEMALE, TEST = N % 2, N % 4 < 2, N >= 80


def cohort(*, lengths=None, shift=0.0, absent=(), **columns):
    random = np.random.default_rng(0)
    split = np.select([TEST, N >= 60], ["test", "dev"], "train")
    subjects = pd.DataFrame(
        {"sample_id": N, "label": LABELS, "gender": np.where(FEMALE, "f", "m"), "split": split}
    )
    lengths = random.integers(5, 30, len(N)) if lengths is None else lengths
    frames = [random.normal([100 + 90 * FEMALE[n], shift * TEST[n]], size=(lengths[n], 2)) for n in N]
    voice = pd.DataFrame(np.vstack([frames[n] for n in N]), columns=["F0", "energy"])
    voice["sample_id"] = np.repeat(N, [len(own) for own in frames])
    voice["time"] = voice.groupby("sample_id").cumcount()
    return {
        "subjects.csv": subjects.assign(**columns).to_csv(index=False),
        "voice.csv": voice[~voice["sample_id"].isin(absent)].to_csv(index=False),
        "survey.csv": pd.DataFrame({"sample_id": N, "answer": N % 3}).to_csv(index=False),
    }


@pytest.fixture
def checked(tmp_path):
    def checked(files, **keys):
        findings = check_source(params_for("table", write_files(tmp_path, files), **keys))
        warnings = {}
        for finding in findings["findings"]:
            if finding["warning"]:
                warnings.setdefault(finding["kind"], []).append(finding)
        return warnings, {table["title"].split()[0]: table["rows"] for table in findings["tables"]}

    return checked


def test_separation_matches_a_case_worked_by_hand():
    values = pd.DataFrame(
        {
            "tied": [2, 3, np.nan, 1, 2],
            "reversed": [1, 2, 3, 4, 5],
            "constant": [7, 7, 7, 7, np.nan],
            "only marked": [1, 2, 3, np.nan, np.nan],
        }
    )
    found = separation(values, pd.Series([True, True, True, False, False]))
    assert found.index.tolist() == ["tied", "reversed"]
    # U is 3.5 of 4 pairs, and one tie lowers its variance from 5/3 to 1.5.
    assert found.loc["tied"].tolist() == pytest.approx([0.875, 0.875, math.erfc(1.5 / math.sqrt(2 * 1.5))])
    # U is 0 of 6 pairs, with a variance of 3.
    assert found.loc["reversed"].tolist() == pytest.approx([0, 1, math.erfc(3 / math.sqrt(2 * 3))])


def test_a_clean_cohort_is_only_too_small_and_its_counts_are_right(checked):
    warnings, tables = checked(cohort(lengths=1 + N // 2 % 5, absent=[0, 1]))
    assert list(warnings) == ["small_cells"]
    assert "fairness ratio: female depressed, female not" in warnings["small_cells"][0]["message"]
    assert tables["Samples"][3:6] == [
        ["validation", "female", 10, 10, 5, 5, 50.0],
        ["validation", "male", 10, 10, 5, 5, 50.0],
        ["validation", "(all)", 20, 20, 10, 10, 50.0],
    ]
    assert tables["Lengths"] == [["survey", 1, 0, 1, 1, 1, 0, 0], ["voice", 2, 2, 1, 3, 5, 0, 0]]
    assert list(checked(cohort(), folds=5)[0]) == ["dissolved_split"]


def test_length_as_a_shortcut_is_measured_without_the_test_people(checked):
    lengths = np.where(TEST, 10, 5 + N % 7 + 4 * LABELS)
    warnings, tables = checked(cohort(lengths=lengths))
    auc = roc_auc_score(LABELS[~TEST], lengths[~TEST])
    assert tables["Shortcuts"][0][:3] == ["the length of voice", round(auc, 3), "depressed"]
    assert (
        f"length of voice alone predicts the label with an AUC of {auc:.2f}"
        in warnings["shortcut"][0]["message"]
    )


def test_missingness_as_a_shortcut(checked):
    _, tables = checked(cohort(absent=range(0, 40, 2)))
    assert ["the absence of voice", 0.75, "not depressed"] in [row[:3] for row in tables["Shortcuts"]]


def test_shift_in_features_and_in_labels_by_group(checked):
    warnings, _ = checked(cohort(shift=1.0, label=np.where(TEST, FEMALE, LABELS)))
    in_labels, in_voice = (finding["message"] for finding in warnings["shift"])
    assert "labels by group: the test set" in in_labels
    assert "voice: the test set differs from the training set, with a mean energy" in in_voice


def test_a_length_that_gives_the_label_away_stops_the_run(checked):
    with pytest.raises(ChoiceNeededError, match=r"length of voice alone predicts the label"):
        checked(cohort(lengths=5 + N % 7 + 10 * LABELS))


def test_no_published_message_or_table_names_a_small_group(tmp_path):
    gender = np.where(np.isin(N, [3, 81, 83, 85]), "zeta", np.where(FEMALE, "f", "m"))
    files = cohort(gender=gender, absent=[1])
    findings = check_source(params_for("table", write_files(tmp_path, files)))
    published = [table for table in findings["tables"] if not table["private"]]
    text = json.dumps([published, [finding["message"] for finding in findings["findings"]]])
    assert "zeta" in json.dumps(findings["tables"])
    assert "zeta" not in text
    assert "absence of voice" not in text
    assert "1 group of under 10 people" in text


def test_pitch_contradicts_a_swapped_coding_and_explains_a_numeric_one(checked):
    with pytest.raises(ChoiceNeededError, match="looks reversed"):
        checked(cohort(gender=np.where(FEMALE, "m", "f")))
    warnings, _ = checked(cohort(gender=1 + FEMALE))
    assert "`reading.female_code: 2`" in warnings["gender_codes"][0]["message"]


def test_the_command_prints_text_as_text_writes_nothing_and_agrees_with_ingest(tmp_path, monkeypatch):
    files = cohort(site=np.where(FEMALE, "[bold]a[/x]", "b\x1b[2J"))
    stored = ingested("table", files, tmp_path, attribute="site").findings
    monkeypatch.chdir(write_files(tmp_path / "data", files))
    (app := typer.Typer()).command()(check)
    arguments = ["table", ".", "--attribute", "site"]
    assert json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout) == stored
    printed = CliRunner().invoke(app, arguments).stdout
    assert "[bold]a[/x]" in printed
    assert "\x1b" not in printed
    assert len(list((tmp_path / "data").iterdir())) == len(files)
