"""The Python API."""

import numpy as np
import pandas as pd
import pytest
import torch
from fits import ENCODER
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score

import fairrefuse
from fairrefuse import FairReFuseClassifier, FairReFuseError
from fairrefuse.pipeline.predict import predict_files

SETTINGS = {"epochs": 4, "lr": 0.01, "batch_size": 8, "encoder": ENCODER}


def draw(size=100, seed=0):
    random, labels = np.random.default_rng(seed), np.arange(size) % 2
    voice = [random.normal(label, size=(random.integers(1, 20), 2)) for label in labels]
    voice[3] = None
    survey = pd.DataFrame(random.normal(labels[:, None], size=(size, 3)), columns=["a", "b", "c"])
    return {"voice": voice, "survey": survey}, labels, random.choice(["F", "male"], size)


def fit(method="fairrefuse_plus"):
    features, labels, genders = draw()
    return FairReFuseClassifier(method, settings=SETTINGS).fit(features, labels, sensitive_features=genders)


@pytest.fixture(scope="module")
def fitted():
    return fit()


@pytest.mark.parametrize("method", ["fairrefuse_plus", "fairrefuse", "adversary_stacking"])
def test_it_learns_repeats_and_reloads(method, tmp_path):
    features, labels, _ = draw(seed=1)
    probabilities = fit(method).predict_proba(features)
    assert roc_auc_score(labels, probabilities[:, 1]) > 0.85
    assert probabilities.sum(axis=1) == pytest.approx(1)
    fit(method).save(tmp_path / "model")
    loaded = FairReFuseClassifier.load(tmp_path / "model")
    assert loaded.method == method
    np.testing.assert_array_equal(loaded.predict_proba(features), probabilities)


def test_the_command_line_scores_with_a_saved_model(fitted, tmp_path):
    survey = draw(seed=1)[0]["survey"]
    fitted.save(tmp_path / "model")
    (tmp_path / "new").mkdir()
    survey.rename("p{:03d}".format).to_csv(tmp_path / "new/survey.csv", index_label="sample_id")
    scores = predict_files(tmp_path / "model", tmp_path / "new").score
    np.testing.assert_allclose(
        scores, fitted.predict_proba({"survey": survey[["c", "a", "b"]]})[:, 1], atol=1e-5
    )


def test_audit_counts_what_predict_says(fitted):
    features, labels, genders = draw(seed=1)
    said = pd.Series(fitted.predict(features))[labels == 1].groupby(genders[labels == 1]).mean()
    figures = fitted.audit(features, labels, sensitive_features=genders, reference="female")
    assert figures["equal_opportunity"]["value"] == pytest.approx(said["male"] / said["F"], abs=1e-4)


def test_scikit_learn_can_clone_and_cross_validate_it():
    features, labels, genders = draw()
    classifier = clone(FairReFuseClassifier(settings=SETTINGS, seed=3))
    with pytest.raises(NotFittedError):
        classifier.predict(features)
    aucs = cross_val_score(
        classifier,
        features["survey"],
        labels,
        cv=2,
        scoring="roc_auc",
        params={"sensitive_features": genders},
    )
    assert aucs.min() > 0.75


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.arange(100)}, "`y` should be 0 or 1"),
        ({"y": np.zeros(100)}, "class|positive|label"),
        ({"sensitive_features": ["F"]}, "one value for each of 100"),
        ({"X": {"a": np.ones((100, 2)), "b": np.ones((9, 2))}}, "one entry per sample"),
        ({"X": np.full((100, 2), "x")}, "not a number"),
        ({"X": pd.DataFrame({"seen": pd.date_range("2020", periods=100)})}, "dates or durations, in seen"),
        ({"X": np.insert(np.eye(99), 7, np.nan, axis=0)}, "no value in any modality: 7"),
        ({"y": pd.Series(np.arange(100) % 2)[::-1]}, "same index in different orders"),
        ({"sensitive_features": np.arange(100) / 7}, "has 100 values"),
        ({"X": np.ones(100)}, "should be a .sample, feature. table"),
        ({"X": {"a": np.eye(100), "b": [None] * 100}}, "usable b features"),
    ],
)
def test_wrong_input_is_named(change, message):
    features, labels, genders = draw()
    with pytest.raises(FairReFuseError, match=message):
        FairReFuseClassifier(settings=SETTINGS).fit(
            **{"X": features, "y": labels, "sensitive_features": genders, **change}
        )


def test_fitting_without_groups_warns():
    features, labels, _ = draw()
    with pytest.warns(UserWarning, match="nothing is debiased"):
        FairReFuseClassifier(settings=SETTINGS).fit(features, labels, sensitive_features=[None] * 100)


def test_an_index_of_ids_is_kept_and_changes_no_figure(fitted):
    features, labels, genders = draw(seed=1)
    named = {**features, "survey": features["survey"].rename("p{}".format)}
    assert fitted.predict_table(named).index[:2].tolist() == ["p0", "p1"]
    columns = {"label": labels, "prediction": fitted.predict(features), "group": genders}
    assert (
        fitted.audit(named, labels, sensitive_features=genders)["equalised_odds"]
        == fairrefuse.audit(columns)["equalised_odds"]
    )


def test_saving_never_replaces_other_files(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    fitted.save(tmp_path / "model")
    for name in ("notes.txt", "mine.safetensors"):
        (tmp_path / "model" / name).write_text("mine")
        with pytest.raises(FairReFuseError, match="not a model's"):
            fitted.save(tmp_path / "model")
        (tmp_path / "model" / name).unlink()


def test_the_papers_two_parts_learn_in_a_users_own_network():
    features, labels = torch.randn(64, 4, generator=torch.Generator().manual_seed(0)), torch.arange(64) % 2
    features[:, 0] += 4 * labels - 2
    cid, referee = fairrefuse.CID(width=4, groups=2), fairrefuse.RefNet(modalities=2)
    cid.observe(features, torch.eye(2)[torch.arange(64) // 32])
    cid.update()
    optimiser = torch.optim.Adam([*cid.parameters(), *referee.parameters()], 0.1)
    for _ in range(60):
        optimiser.zero_grad()
        logits = referee(cid(features).view(64, 2, 2).softmax(dim=2), torch.ones(64, 2))
        torch.nn.functional.cross_entropy(logits, labels).backward()
        optimiser.step()
    assert (logits.argmax(dim=1) == labels).float().mean() > 0.9


def test_two_spellings_of_an_id_are_one_person():
    features, labels, genders = draw()
    people = [f"{'P' if row < 50 else 'p'}{row % 50:02d}" for row in range(100)]
    fitted = FairReFuseClassifier(settings=SETTINGS).fit(
        features, labels, sensitive_features=genders, person_ids=people
    )
    assert sum(fitted.model_.description.people.values()) == 50


def test_columns_that_describe_the_person_are_not_trained_on():
    features, labels, genders = draw()
    leaky = features["survey"].assign(Label=labels, sex=genders)
    with pytest.warns(UserWarning, match="describe the person: Label, sex"):
        fitted = FairReFuseClassifier(settings=SETTINGS).fit(leaky, labels, sensitive_features=leaky.sex)
    assert fitted.model_.modalities["features"].input.features == ("a", "b", "c")
