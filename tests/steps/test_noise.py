"""A study of pure noise, with one trap planted in it, stops or scores at chance."""

import shutil
import wave

import numpy as np
import pandas as pd
import pytest
from data.builders import npy, write_files
from data.lab import excel
from data.noise import People
from sklearn.metrics import roc_auc_score
from studies import ROOT

from fairrefuse.base import paths
from fairrefuse.base.storage import read_table
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.config import Params
from fairrefuse.steps.ingest import ingest
from fairrefuse.steps.refit import fit_methods
from fairrefuse.study.use import use_source

SIZE = 200
# Three standard errors of an AUC at this size.
CHANCE = 0.5 + 3 * np.sqrt(1 / (3 * SIZE))
SCORE = {"label_column": "score", "cutoff": 10}


def tables(subjects, **modalities):
    """Each modality has the subjects' rows in order, unless it brings its own ids."""
    ids = subjects["sample_id"].to_numpy()
    files = {
        name: table if "sample_id" in table else table.assign(sample_id=ids)
        for name, table in modalities.items()
    }
    return {
        f"{name}.csv": table.to_csv(index=False) for name, table in (files | {"subjects": subjects}).items()
    }


def items_and_scales(people):
    survey = (
        people.noise(2).join(people.items).assign(total=people.score, gad7=people.answers(7, "g").sum(axis=1))
    )
    return tables(people.table.drop(columns="label").assign(score=people.score), survey=survey), SCORE


def visits(people):
    """Only the ids can join these visits, as the features show the person too dimly for copies."""
    person, visit = np.divmod(np.arange(2 * SIZE), 2)
    voice = people.noise(150).iloc[person] + people.random.normal(0, 0.8, (2 * SIZE, 150))
    ids = [f"P{p:03}V{v + 1}" for p, v in zip(person, visit, strict=True)]
    return tables(people.table.iloc[person].assign(sample_id=ids), voice=voice.round(3)), {}


def rounded_copies(people):
    voice, again = people.noise(150), people.table.assign(sample_id=people.random.permutation(SIZE) + 5000)
    return tables(pd.concat([people.table, again]), voice=pd.concat([voice, voice.round(2)])), {}


def lengths(people, padded=False):
    files = tables(people.table)
    for sample_id, label in zip(people.table["sample_id"], people.table["label"], strict=True):
        frames = people.random.normal(1, 1, (people.random.integers(*((30, 100) if label else (10, 55))), 3))
        files[f"voice/{sample_id}.npy"] = npy(np.pad(frames, ((0, padded * (100 - len(frames))), (0, 0))))
    return files, {}


def padding(people):
    return lengths(people, padded=True)


def coded_scores(people):
    """Those who dropped out have a code for both their score and their features."""
    gone = people.random.random(SIZE) < 0.3
    subjects = people.table.drop(columns="label").assign(score=people.score.mask(gone, 99))
    return tables(subjects, labs=people.noise(3).assign(x0=lambda table: table["x0"].mask(gone, -99))), SCORE


def later_data(people):
    days = pd.date_range("2024-03-01", periods=6).strftime("%Y-%m-%d")
    subjects = pd.concat(
        people.table.assign(
            person_id=people.table["sample_id"], date=day, sample_id=lambda t, n=n: t.index + 1000 * n
        )
        for n, day in enumerate(days[[1, 4]], 1)
    )
    steps = people.table[["sample_id"]].merge(pd.DataFrame({"date": days}), how="cross")
    steps = steps.assign(steps=people.random.normal(size=len(steps))).rename(
        columns={"sample_id": "person_id"}
    )
    return tables(subjects) | {"steps.csv": steps.to_csv(index=False)}, {}


def old_copy(people):
    """An earlier export, which still holds the label, lies beside the corrected one."""
    labs = people.noise(3).assign(sample_id=people.table["sample_id"])
    old = labs.assign(x0=labs["x0"] + 2 * people.table["label"])
    return tables(people.table, labs=old) | {"labs.xlsx": excel(labs)}, {}


@pytest.fixture
def auc_of(tmp_path, monkeypatch):
    """The test AUC of `fairrefuse_plus` with the settings of `use`, but for fewer folds and epochs."""
    (tmp_path / "study").mkdir()
    shutil.copy(ROOT / "params.yaml", tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")

    def auc_of(files, reading):
        chosen = use_source("table", write_files(tmp_path / "lab", files), reading=reading).model_dump()
        chosen["train"]["cross_fit"], chosen["fusion"]["rows"] = False, "validation"
        quick = {"folds": 2, "seeds": [0], "epochs": 1, "methods": {"plain": ["plus"]}, "baselines": []}
        params = Params.model_validate(chosen | quick)
        ingest(params)
        fit_methods(params, tmp_path / "study")
        rows = read_table(paths.PREDICTIONS).query("split == 'test' and method == 'fairrefuse_plus'")
        return roc_auc_score(rows["label"].astype(int), rows["score"])

    return auc_of


@pytest.mark.parametrize("trap", [items_and_scales, visits, rounded_copies, lengths, padding, coded_scores])
def test_noise_with_a_trap_scores_at_chance(auc_of, trap):
    assert auc_of(*trap(People(SIZE, seed=1))) < CHANCE


@pytest.mark.parametrize(
    ("trap", "override"), [(items_and_scales, {"keep": ["*"]}), (rounded_copies, {"accept": ["duplicates"]})]
)
def test_the_traps_are_real(auc_of, trap, override):
    files, reading = trap(People(SIZE, seed=1))
    assert auc_of(files, reading | override) > CHANCE


@pytest.mark.parametrize(("trap", "cause"), [(later_data, "later_data"), (old_copy, "rival_files")])
def test_a_trap_that_cannot_be_mended_stops(auc_of, trap, cause):
    with pytest.raises(ChoiceNeededError, match=cause):
        auc_of(*trap(People(40, seed=1)))


def test_an_interview_stops(auc_of, tmp_path):
    people = People(12, seed=1)
    (tmp_path / "lab/voice").mkdir(parents=True)
    for sample_id in people.table["sample_id"]:
        with wave.open(str(tmp_path / f"lab/voice/{sample_id}.wav"), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes(people.random.integers(-999, 999, 20 * 8000, dtype=np.int16).tobytes())
    with pytest.raises(ChoiceNeededError, match="interviewer"):
        auc_of(tables(people.table), {})
