"""`fairrefuse evaluate`, against counts by hand from `predict`'s output."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shortcuts
from studies import ROOT, Study, write_cohort
from typer.testing import CliRunner

import fairrefuse
from fairrefuse.assessment.overlap import match_training_samples
from fairrefuse.assessment.shift import feature_shifts, share_shifts
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cli import app
from fairrefuse.cohort.scaling import Scaler
from fairrefuse.steps.evaluate import cohort as command
from fairrefuse.steps.predict import predict_files

pytestmark = pytest.mark.xdist_group("second_cohort")
NHANES = ROOT.parent / "shared/data/nhanes-2005"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate")
    study = Study.create(folder / "study").use_table(write_cohort(folder / "cohort"))
    return study.set({"methods": {"plain": ["plus"]}, "fusion.plus.frontier": []}).run_stages("export")


@pytest.fixture
def model(trained):
    return trained.root / "data/model"


@pytest.fixture
def other(cohort):
    """Other people from the training population: new ids, and each value moved a little."""
    rng = np.random.default_rng(1)
    for name, columns in {"subjects": [], "survey": ["a", "b", "c"], "voice": ["pitch", "energy"]}.items():
        table = pd.read_csv(cohort / f"{name}.csv")
        table[columns] += rng.normal(0, 0.1, table[columns].shape)
        table.assign(sample_id="new-" + table["sample_id"]).to_csv(cohort / f"{name}.csv", index=False)
    return cohort


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Without drawing the figures, which takes most of the time."""
    monkeypatch.chdir(tmp_path)
    with shortcuts.blank_figures():
        yield fairrefuse.evaluate


def edit(folder, name, change):
    change(pd.read_csv(folder / f"{name}.csv")).to_csv(folder / f"{name}.csv", index=False)


def warnings_of(found, kind):
    return [it["message"] for it in found["warnings"] if it["kind"] == kind]


def assert_counted_by_hand(found, model, folder):
    table = predict_files(model, folder).merge(pd.read_csv(folder / "subjects.csv", dtype={"sample_id": str}))
    rates = table.groupby(["label", "gender"])["prediction"].mean()
    for label, name in enumerate(["false_positive_parity", "equal_opportunity"]):
        ratio = found[name]
        expected = rates[label, ratio["group"]] / rates[label, ratio["reference"]]
        assert ratio["value"] == pytest.approx(expected, abs=1e-4)
    assert found["samples"] == len(table)


def test_the_command_prints_audits_keys_and_writes_a_report_without_ids(model, other, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = json.loads(CliRunner().invoke(app, ["evaluate", str(model), str(other), "--json"]).stdout)
    assert_counted_by_hand(found, model, other)
    table = predict_files(model, other).merge(pd.read_csv(other / "subjects.csv"))
    audited = fairrefuse.audit(table.drop(columns="split"), group="gender")
    assert audited.keys() <= found.keys()
    assert (found["groups"], found["performance"]) == (audited["groups"], audited["performance"])
    assert warnings_of(found, "overlap") == warnings_of(found, "cohort_shift") == []
    assert "share of positive labels" in Path(found["report"]).read_text()
    assert not any(b"new-p0" in file.read_bytes() for file in (tmp_path / "reports").rglob("*.*"))


def test_batches_change_nothing(model, other, evaluate, monkeypatch):
    whole = evaluate(model, other)
    monkeypatch.setattr("fairrefuse.model.scorer.CELLS_AT_ONCE", 1500)
    assert evaluate(model, other)["groups"] == whole["groups"]


def test_a_model_of_the_first_release_is_judged_too(other, evaluate):
    model = ROOT / "tests/formats/1/fairrefuse"
    found = evaluate(model, other)
    assert_counted_by_hand(found, model, other)
    assert (found["shift"][0]["training"], found["shift"][0]["this_cohort"]) == (None, 0.5)


def test_training_samples_under_new_ids_are_left_out_unless_accepted(trained, model, other, evaluate):
    copied = pd.read_csv(trained.root.parent / "cohort/survey.csv").iloc[:5]  # the fifth is a test person
    edit(other, "survey", lambda it: pd.concat([copied.assign(sample_id=it["sample_id"][:5]), it[5:]]))
    found = evaluate(model, other)
    assert found["people"] == 86
    assert "Left out: 4 of the cohort's people" in warnings_of(found, "overlap")[0]
    assert evaluate(model, other, reading={"accept": ["overlap"]})["people"] == 90


def test_a_study_is_judged_on_its_own_test_people_alone(trained, model, evaluate):
    assert evaluate(model, trained.root.parent / "cohort")["people"] == 18


def test_a_model_away_from_its_study_says_what_it_could_not_check(model, other, evaluate):
    found = evaluate(shutil.copytree(model, other.parent / "sent"), other)
    assert "could not be checked" in warnings_of(found, "overlap_unchecked")[0]


def test_a_training_person_with_new_recordings_is_left_out(model, other, evaluate, capsys):
    edit(other, "subjects", lambda it: it.assign(person_id=it["sample_id"].replace("new-p010", "P007")))
    assert evaluate(model, other)["people"] == 89
    assert "new-p010" in capsys.readouterr().err


def test_a_cohort_that_is_merely_numbered_alike_is_judged_whole(model, other, evaluate):
    for name in ("subjects", "survey", "voice"):
        edit(other, name, lambda it: it.assign(sample_id=it["sample_id"].str.removeprefix("new-")))
    edit(
        other, "subjects", lambda it: it.assign(gender=it["gender"].sample(frac=1, random_state=0).to_numpy())
    )
    assert evaluate(model, other)["people"] == 90


def test_where_chooses_the_people(model, other, evaluate):
    edit(other, "subjects", lambda it: it.assign(site=np.where(it.index < 60, "north", "south")))
    assert evaluate(model, other, reading={"where": {"site": "north"}})["people"] == 60
    with pytest.raises(FairReFuseError, match="no row whose `site` is 'east'"):
        evaluate(model, other, reading={"where": {"site": "east"}})


def test_other_units_stop_and_the_report_names_the_override(model, other, evaluate):
    edit(other, "survey", lambda it: it.assign(b=it["b"] * 1000))
    edit(other, "subjects", lambda it: it.assign(label=(it.index % 10 == 1) * 1))
    with pytest.raises(FairReFuseError, match="other units"):
        evaluate(model, other)
    found = evaluate(model, other, reading={"accept": ["units"]})
    assert "other units" in Path(found["report"]).with_name("results.json").read_text()
    feature, unusual, shares = warnings_of(found, "cohort_shift")
    assert "positive labels from 50% to 10%" in shares
    assert "1 of 3 survey features. The most shifted is b" in feature
    assert "The survey of" in unusual


def test_a_group_that_training_lacked_is_named(model, other, evaluate):
    edit(other, "subjects", lambda it: it.assign(gender=it["gender"].mask(it.index < 12, "non-binary")))
    assert warnings_of(evaluate(model, other), "cohort_shift") == [
        "The model was trained on under 10 people of: non-binary."
    ]


def test_a_cohort_may_lack_a_modality_and_hold_one_label(model, other, evaluate):
    (other / "voice.csv").unlink()
    edit(other, "subjects", lambda it: it.assign(label=0))
    found = evaluate(model, other)
    assert "Nobody in this cohort has `voice`" in warnings_of(found, "absent_modality")[0]
    assert found["equal_opportunity"]["verdict"] == "undefined"
    assert found["false_positive_parity"]["value"] > 0


def test_the_cohort_may_have_its_own_label_column_and_attribute(model, other, evaluate):
    expected = evaluate(model, other, reference="male")["equalised_odds"]
    edit(
        other,
        "subjects",
        lambda it: it.assign(phq=3 + 12 * it.pop("label"), sex=it.pop("gender")).drop(
            columns=["label", "gender"], errors="ignore"
        ),
    )
    with pytest.raises(FairReFuseError, match="--label-column"):
        evaluate(model, other)
    found = evaluate(
        model, other, attribute="sex", reference="male", reading={"label_column": "phq", "cutoff": 10}
    )
    assert (found["attribute"], found["equalised_odds"]) == ("sex", expected)


def test_bad_requests_are_refused_with_the_fix(model, other, evaluate):
    with pytest.raises(FairReFuseError, match="--reference is 'x', which names no group"):
        evaluate(model, other, reference="x")
    with pytest.raises(FairReFuseError, match="folder of its own"):
        evaluate(model, other, out=other)
    edit(other, "survey", lambda it: it.drop(columns="b"))
    with pytest.raises(FairReFuseError, match="lacks 1 of the model's columns: b"):
        evaluate(model, other)
    assert not Path("reports").exists()


def test_the_stage_audits_a_named_cohort_as_the_study_is(trained, other, evaluate, tmp_path, capsys):
    study = trained.copy_to(tmp_path / "copy").set(
        {"cohorts": {"clinic": str(other)}, "data.reference": "male"}
    )
    study.set({"report.attributes": ["age"]}).stage("evaluate", "clinic")
    results = study.json(command.STAGE_REPORTS / "clinic/results.json")
    assert results["methods"]["fairrefuse_plus"]["reference"] == "male"
    assert "clinic has no usable column age" in capsys.readouterr().err


def test_the_stage_stops_for_a_linked_folder_that_dvc_would_not_watch(trained, other, tmp_path, capsys):
    (tmp_path / "elsewhere").mkdir()
    (other / "more").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(SystemExit):
        trained.copy_to(tmp_path / "copy").set({"cohorts": {"clinic": str(other)}}).stage(
            "evaluate", "clinic"
        )
    assert "symbolic link" in capsys.readouterr().err


@pytest.mark.slow
def test_dvc_runs_a_named_cohort_again_only_when_it_changes(trained, other, tmp_path):
    study = trained.copy_to(tmp_path / "copy").set({"cohorts": {"clinic": str(other)}}).commit()
    assert "evaluate@clinic" in study.repro()
    assert study.repro() == set()
    edit(other, "subjects", lambda it: it[:-1])
    assert study.repro() == {"evaluate@clinic"}


@pytest.mark.slow
@pytest.mark.skipif(not NHANES.is_dir(), reason="the shared NHANES cohort is absent")
def test_the_youngest_band_of_a_real_survey_against_the_others(study, evaluate, tmp_path):
    subjects = pd.read_csv(NHANES / "subjects.csv")
    youngest = subjects["age_band"] == subjects["age_band"].min()
    for name, rows in {"young": youngest, "older": ~youngest}.items():
        shutil.copytree(NHANES, tmp_path / name, copy_function=shutil.copyfile).chmod(0o755)
        subjects[rows].to_csv(tmp_path / name / "subjects.csv", index=False)
    study.use_table(tmp_path / "young", ["labs", "sleep", "activity"]).run_stages("export")
    found = evaluate(study.root / "data/model", tmp_path / "older")
    assert_counted_by_hand(found, study.root / "data/model", tmp_path / "older")
    assert warnings_of(found, "cohort_shift")
    assert not warnings_of(found, "overlap")


def test_equal_answers_to_a_short_questionnaire_are_not_taken_for_the_same_people():
    rng = np.random.default_rng(0)
    training, others = rng.binomial(3, 0.1, (2, 400, 9)).astype(float)
    matches = match_training_samples(others, training, discrete=True)
    assert matches.matched.sum() == pytest.approx(matches.by_chance, rel=0.2)
    assert not matches.suspicious
    measured = rng.normal(size=(400, 9))
    assert match_training_samples(
        np.vstack([measured[:1] + 1e-7, others]), measured, discrete=False
    ).suspicious


def test_rounded_copies_are_found_and_new_people_are_not():
    training, others = np.random.default_rng(0).normal(size=(2, 300, 12))
    matches = match_training_samples(np.vstack([training[:40].round(1), others]), training, discrete=False)
    assert np.flatnonzero(matches.matched).tolist() == list(range(40))


@pytest.mark.parametrize("discrete", [True, False])
def test_a_small_training_set_seldom_raises_a_false_alarm(discrete):
    """One measurement lies near another by chance, and a few people's answers may all differ by luck."""
    rng = np.random.default_rng(0)
    cohorts = rng.binomial(3, 0.25, (200, 330, 9)) * 1.0 if discrete else rng.normal(size=(200, 330, 1))
    alarms = [match_training_samples(it[30:], it[:30], discrete=discrete).suspicious for it in cohorts]
    assert np.mean(alarms) <= 0.02


def test_a_features_shift_is_in_training_standard_deviations_of_the_tamed_values():
    training, later = np.random.default_rng(0).normal(size=(2, 2000, 3)) * [1, 1, 0]
    later += [0, 1, 1]
    low, median, high = np.quantile(training[:, 1], [0.25, 0.5, 0.75])
    before, after = (np.arcsinh((it[:, 1] - median) / (high - low) * 1.349) for it in (training, later))
    same, moved, constant = feature_shifts(
        "m", "abc", later, pd.Series(range(2000)), Scaler.fit(training), 2000
    )
    assert moved.standardised_difference == pytest.approx(
        (after.mean() - before.mean()) / before.std(), abs=1e-4
    )
    assert (same.shifted, moved.shifted, constant.standardised_difference) == (False, True, None)
    two_people = feature_shifts("m", "abc", later, pd.Series(range(2000)) % 2, Scaler.fit(training), 2000)
    assert not two_people[1].shifted


def test_a_shares_shift_is_cohens_h():
    [shift] = share_shifts({"positive labels": 0.25}, {"positive labels": 0.5}, 100, 100)
    assert (shift.standardised_difference, shift.shifted) == (pytest.approx(np.pi / 6), True)
