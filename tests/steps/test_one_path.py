"""The pipeline, `predict` and the classifier agree on a run's test people, for every registry entry.

No setting here is a default, so one that is dropped on the way changes a score.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from studies import Study

from fairrefuse import FairReFuseClassifier
from fairrefuse.base import registry
from fairrefuse.config import load_params
from fairrefuse.networks.embedded import Embedded
from fairrefuse.steps.export import gather_model
from fairrefuse.steps.predict import predict_files

SETTINGS = {
    "seeds": [3],
    "split_seed": 3,
    "epochs": 1,
    "lr": 0.02,
    "encoder.max_frames": 8,
    "encoder.long_sequences": "windows",
    "consistency.k": 2,
    "consistency.soft": True,
    "consistency.search": "approximate",
    "consistency.space": "inputs",
    "fusion.threshold": "balanced_accuracy",
    "fusion.plus.frontier": [],
    "fusion.plus.smoothing": 0.3,
    "reading.array_rate": 10.0,
    "reading.rate": 2.0,
}
NOT_MODELS = {"alone", "constant", "length", "logistic", "threshold_optimizer"}
RULES = sorted(set(registry.entries("rules")) - NOT_MODELS)
METHODS = {"plain": RULES} | {name: ["refnet"] for name in registry.entries("variants") if name != "plain"}
NAMES = [{"plus": "fairrefuse_plus"}.get(rule, rule) for rule in RULES]
NAMES += [{"cid": "fairrefuse"}.get(name, f"{name}_refnet") for name in METHODS if name != "plain"]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Arrays at 10 frames a second and a survey, on disk and in memory. Each person has two samples."""
    folder, random, row = tmp_path_factory.mktemp("cohort"), np.random.default_rng(0), np.arange(100)
    subjects = pd.DataFrame(
        {"person_id": [f"{'Pp'[n % 2]}{n // 2:02d}" for n in row], "label": row // 2 % 2, "gender": "F"},
        index=pd.Index([f"s{n:03d}" for n in row], name="sample_id"),
    )
    subjects.loc[row // 4 % 2 == 0, "gender"] = "M"
    survey = pd.DataFrame(random.normal(subjects[["label"]], size=(100, 2)), subjects.index, ["a", "b"])
    voice = {
        name: random.normal(y / 8, size=(random.integers(20, 90), 2)) for name, y in subjects.label.items()
    }
    subjects.to_csv(folder / "subjects.csv")
    survey.to_csv(folder / "survey.csv")
    (folder / "voice").mkdir()
    for name, frames in voice.items():
        np.save(folder / "voice" / name, frames)
    return folder, subjects, lambda ids: {"voice": [voice[it] for it in ids], "survey": survey.loc[ids]}


@pytest.fixture(scope="module")
def study(cohort, tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("study")).use_table(cohort[0])
    return study.set({**SETTINGS, "methods": METHODS}).run_stages(last="refnet")


def refit(classifier, cohort, subjects):
    features = cohort[2](subjects.index)
    features["voice"] = [pd.DataFrame(it, columns=["f0", "f1"]) for it in features["voice"]]
    return clone(classifier).fit(
        features, subjects.label, sensitive_features=subjects.gender, person_ids=subjects.person_id
    )


def assert_one_path(study, cohort, method):
    folder, subjects, features = cohort
    params = load_params(study.set({"model.method": method}).root / "params.yaml")
    gather_model(params, study.root).save(model := study.root / "first-run")
    rows = study.table("data/predictions.parquet").query("method == @method and fold == 0")
    expected = rows.set_index("sample_id").query("split == 'test'")[["score", "prediction"]]
    loaded = FairReFuseClassifier.load(model)
    for table in (
        predict_files(model, folder).set_index("sample_id").loc[expected.index],
        loaded.predict_table(features(expected.index)),
        refit(loaded, cohort, subjects.drop(expected.index)).predict_table(features(expected.index)),
    ):
        np.testing.assert_allclose(table[["score", "prediction"]], expected, atol=1e-4)


@pytest.mark.parametrize("method", NAMES)
def test_every_variant_and_rule(study, cohort, method):
    assert_one_path(study, cohort, method)


@pytest.mark.parametrize("encoder", registry.entries("encoders"))
def test_every_encoder_with_folds_and_cross_fitting(cohort, encoder, tmp_path):
    kinds = getattr(registry.load("encoders", encoder), "READS", ("sequences", "rows"))
    settings = {
        "folds": 2,
        "train.cross_fit": True,
        "fusion.rows": "cross_fit",
        "methods": {"cid": ["refnet"]},
    }
    settings |= {f"encoder.{kind}": encoder for kind in kinds}
    study = Study.create(tmp_path).use_table(cohort[0]).set(SETTINGS | settings).run_stages(last="refnet")
    assert_one_path(study, cohort, "fairrefuse")


def test_with_folds_the_exported_model_is_the_classifier_fitted_on_everyone(cohort, tmp_path):
    _, subjects, features = cohort
    settings = {"folds": 2, "methods": {"plain": ["plus"]}, "encoder.sequences": "summaries"}
    study = Study.create(tmp_path).use_table(cohort[0]).set(SETTINGS | settings).run_stages(last="export")
    loaded = FairReFuseClassifier.load(study.root / "data/model")
    everyone = features(subjects.index)
    expected = refit(loaded, cohort, subjects).predict_proba(everyone)
    np.testing.assert_allclose(loaded.predict_proba(everyone), expected, atol=1e-4)
    assert sum(study.json("data/model/model.json")["people"].values()) == 50
    assert "figures are cross-validated" in (study.root / "data/model/CARD.md").read_text()
    assert not list((study.root / ".fairrefuse/scratch").iterdir())


def test_the_fusion_is_the_one_that_validation_people_give(study):
    """The three paths share their fitting code, so its rows are checked against an outside fit."""
    rows = study.table("data/predictions.parquet").query("method == 'stacking'")
    files = [
        study.root / f"data/embeddings/{name}/plain/seed3-fold0.safetensors" for name in ("voice", "survey")
    ]
    inputs = np.column_stack([Embedded.load(file).probabilities for file in files]).astype(float)
    validation, test = (rows.split.eq(name).to_numpy() for name in ("validation", "test"))
    oracle = LogisticRegression(C=10 / 2, class_weight="balanced", tol=1e-9)  # two samples are one person
    oracle.fit(inputs[validation], rows.label[validation])
    np.testing.assert_allclose(rows.score[test], oracle.predict_proba(inputs[test])[:, 1], atol=1e-3)
