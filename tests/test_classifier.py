"""The Python API."""

from copy import copy

import numpy as np
import pandas as pd
import pytest
import torch
from fits import ENCODER
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import fairrefuse
from fairrefuse import FairReFuseClassifier, FairReFuseError
from fairrefuse.steps.predict import predict_files

SETTINGS = {"epochs": 4, "lr": 0.01, "batch_size": 8, "train": {"cross_fit": False}}
SETTINGS["encoder"] = {**ENCODER, "sequences": "transformer"}


def draw(size=100, seed=0):
    random, labels = np.random.default_rng(seed), np.arange(size) % 2
    voice = [random.normal(0.5 * label, size=(random.integers(1, 20), 2)) for label in labels]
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
        ({"X": np.full((100, 2), "x")}, "table of numbers. could not convert"),
        ({"X": pd.DataFrame({"seen": pd.date_range("2020", periods=100)})}, "no feature columns among seen"),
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
    genders = np.tile(genders[:50], 2)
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


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scikit_learns_checks_pass():
    reason = "repeating a sample adds a person to the inner split, and weighing it does not"
    results = check_estimator(
        FairReFuseClassifier(settings={"epochs": 2}),
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason},
        on_skip=None,
    )
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("method", ["fairrefuse_plus", "fairrefuse"])
def test_the_samples_that_weigh_most_decide_the_model(method):
    random, labels = np.random.default_rng(0), np.arange(200) % 2
    heavy = np.arange(200) < 80  # the others have the opposite link to the label
    rows = random.normal(np.where(heavy, 1, -1) * (2 * labels - 1), 0.5)[:, None].tolist()
    fitted = FairReFuseClassifier(method, settings=SETTINGS).fit(
        rows, labels, sensitive_features=random.choice(["F", "M"], 200), sample_weight=1 + 49 * heavy
    )
    assert (fitted.predict([[-1], [1]]).tolist(), fitted.n_features_in_) == ([0, 1], 1)


@pytest.mark.parametrize("words", [("healthy", "depressed"), ("control", "Patient")])
def test_the_depressed_class_is_positive_and_survives_saving(fitted, words, tmp_path):
    features, labels, genders = draw()
    y = np.array(words)[labels]
    FairReFuseClassifier(settings=SETTINGS).fit(features, y, sensitive_features=genders).save(
        tmp_path / "model"
    )
    loaded = FairReFuseClassifier.load(tmp_path / "model")
    assert loaded.classes_.tolist() == sorted(words)
    depressed = loaded.predict_proba(features)[:, sorted(words).index(words[1])]
    np.testing.assert_allclose(depressed, fitted.predict_proba(features)[:, 1])
    assert loaded.predict(features).tolist() == np.array(words)[fitted.predict(features)].tolist()
    assert loaded.audit(features, y, sensitive_features=genders) == fitted.audit(
        features, labels, sensitive_features=genders
    )


def test_an_audit_needs_to_know_the_depressed_class():
    features, labels, genders = draw()
    y = np.where(np.arange(100) < 90, 2 - labels, 2)
    with pytest.warns(UserWarning, match="2 is taken as the positive class"):
        fitted = FairReFuseClassifier(settings=SETTINGS).fit(features, y, sensitive_features=genders)
    with pytest.raises(FairReFuseError, match="positive_label"):
        fitted.audit(features, y, sensitive_features=genders)
    fitted.set_params(settings={**SETTINGS, "reading": {"positive_label": 1}})
    audited = fitted.audit(features, y, sensitive_features=genders)
    assert audited["positive_people"] == 45
    assert audited["performance"]["auc"]["value"] > 0.8


def test_a_column_of_people_is_no_feature_and_keeps_each_on_one_side():
    features, labels, genders = draw()
    genders = np.tile(genders[:50], 2)
    table = features["survey"].assign(participant_id=np.arange(100) % 50)
    with pytest.warns(UserWarning, match="participant_id"):
        model = FairReFuseClassifier(settings=SETTINGS).fit(table, labels, sensitive_features=genders).model_
    assert model.modalities["features"].input.features == ("a", "b", "c")
    assert sum(model.description.people.values()) == 50


@pytest.mark.parametrize("column", ["datetime", "worn_at"])
def test_a_column_of_dates_is_the_time_as_it_is_for_predict(column, tmp_path):
    random, labels = np.random.default_rng(0), np.arange(60) % 2
    hours = pd.date_range("2024-03-01", periods=72, freq="h")
    days = [
        pd.DataFrame({column: hours, "steps": random.normal(label * np.sin(hours.hour / 4))}).sample(
            frac=1, random_state=0
        )
        for label in labels
    ]
    fitted = FairReFuseClassifier(settings={"epochs": 1, "train": {"cross_fit": False}}).fit(
        {"watch": days}, labels, sensitive_features=["F"] * 30 + ["M"] * 30
    )
    fitted.save(tmp_path / "model")
    (tmp_path / "new").mkdir()
    pd.concat(days, keys=range(60), names=["sample_id"]).droplevel(1).to_csv(tmp_path / "new/watch.csv")
    scores = predict_files(tmp_path / "model", tmp_path / "new").score
    np.testing.assert_allclose(scores, fitted.predict_proba({"watch": days})[:, 1], atol=1e-5)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_fitting_runs_the_pipelines_checks_and_predicting_repeats_their_decisions():
    features, labels, genders = draw()
    table = features["survey"].assign(depressed=labels * 7.0)
    table.loc[::5, "b"] = -99
    fitted = FairReFuseClassifier(settings=SETTINGS).fit(table, labels, sensitive_features=genders)
    assert fitted.model_.modalities["features"].input.features == ("a", "b", "c")
    expected = fitted.predict_proba(table.replace(-99, np.nan).drop(columns="depressed"))
    for given in (table, table.to_numpy()):
        np.testing.assert_array_equal(fitted.predict_proba(given), expected)


def test_it_learns_from_a_score_and_estimates_it():
    random = np.random.default_rng(0)
    X = random.normal(size=(300, 3))
    score = (10 + 3 * X[:, 0] + random.normal(0, 3, 300)).round()
    groups, y = random.choice(["F", "M"], 200), (score[:200] >= 10) * 1
    fitted = FairReFuseClassifier(settings=SETTINGS).fit(
        X[:200], y, sensitive_features=groups, severity=score[:200]
    )
    errors = fitted.predict_table(X[200:])["severity_estimate"] - score[200:]
    assert errors.abs().mean() < 0.85 * np.abs(score[200:] - 10).mean()
    with pytest.raises(FairReFuseError, match="higher for the depressed"):
        fitted.fit(X[:200], y, sensitive_features=groups, severity=-score[:200])


def test_other_units_are_refused_until_they_are_accepted(fitted):
    survey = draw(seed=1)[0]["survey"] * [1, 100, 1]
    with pytest.raises(FairReFuseError, match="other units than in training: b"):
        fitted.predict({"survey": survey})
    accepting = copy(fitted).set_params(settings={"reading": {"accept": ["units"]}})
    with pytest.warns(UserWarning, match="other units"):
        assert len(accepting.predict({"survey": survey})) == 100


@pytest.mark.parametrize("context", [torch.no_grad, torch.inference_mode])
def test_the_callers_torch_settings_change_nothing_and_stay(fitted, context):
    features, state = draw(seed=1)[0], torch.get_rng_state()
    torch.set_default_dtype(torch.float64)
    try:
        with context():
            probabilities = fit().predict_proba(features)
            assert (torch.get_default_dtype(), torch.is_grad_enabled()) == (torch.float64, False)
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_array_equal(probabilities, fitted.predict_proba(features))
    assert torch.equal(torch.get_rng_state(), state)


def test_settings_that_are_left_out_suit_the_cohort(fitted):
    features, labels, genders = draw(60)
    defaults = {"epochs": 1, "train": {"threads": 1}, "encoder": {"width": 32}, "fusion": {"balanced": True}}
    sized = FairReFuseClassifier(settings=defaults).fit(features, labels, sensitive_features=genders)
    assert sized.model_.settings["train"]["cross_fit"]
    chosen = [it.model_.settings["encoder"]["sequences"] for it in (sized, fitted)]
    assert chosen == ["summaries", "transformer"]


def test_a_cut_recording_is_a_warning():
    features, labels, genders = draw()
    classifier = FairReFuseClassifier(
        "stacking", settings={"epochs": 1, "encoder": {"max_frames": 4, "long_sequences": "cut"}}
    )
    with pytest.warns(UserWarning, match="long_sequences"):
        classifier.fit(features, labels, sensitive_features=genders)
