import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from studies import Study

from fairrefuse.assessment.importance import Shuffled, fall_in_auc
from fairrefuse.cohort.feature_tables import read_recordings
from fairrefuse.cohort.fold import Run
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import load_params
from fairrefuse.model.importance.inputs import Input, choose_inputs
from fairrefuse.model.importance.shuffling import HeldOut, draw_donors, mix
from fairrefuse.model.scoring import apply_modalities, fuse
from fairrefuse.steps import importance
from fairrefuse.steps.export import gather_model

pytestmark = pytest.mark.xdist_group("importance")
PEOPLE = 240


@pytest.fixture(scope="module", params=["transformer", "summaries"])
def planted(tmp_path_factory, request):
    """Simulated: of 40 laboratory values, lab3 follows the label, and lab17 the gender. Voice is noise."""
    folder, rng = tmp_path_factory.mktemp("planted"), np.random.default_rng(0)
    ids, female = [f"p{n:03}" for n in range(PEOPLE)], np.arange(PEOPLE) % 2 == 0
    label = rng.random(PEOPLE) < np.where(female, 0.6, 0.3)
    labs = pd.DataFrame(rng.normal(size=(PEOPLE, 40))).add_prefix("lab")
    labs = labs.assign(sample_id=ids, lab3=labs["lab3"] + 2 * label, lab17=labs["lab17"] + 2 * female)
    voice = pd.DataFrame(rng.normal(size=(PEOPLE * 8, 2)), columns=["pitch", "energy"])
    voice = voice.assign(sample_id=np.repeat(ids, 8), time=np.tile(range(8), PEOPLE))[80:]
    subjects = pd.DataFrame({"sample_id": ids, "label": label * 1, "gender": np.where(female, "f", "m")})
    (folder / "cohort").mkdir()
    for name, table in {"subjects": subjects, "labs": labs, "voice": voice}.items():
        table.to_csv(folder / f"cohort/{name}.csv", index=False)
    study = Study.create(folder / "study").use_table(folder / "cohort", ["labs", "voice"])
    study.set({"encoder.sequences": request.param})
    return study.set({"folds": 2, "methods": {"plain": ["plus"]}, "fusion.plus.frontier": []}).run_stages(
        "probe"
    )


def params_of(study):
    return load_params(study.root / "params.yaml")


def test_a_planted_proxy_ranks_first_for_the_attribute_and_the_sign_for_the_label(planted):
    rows = planted.json("data/evaluation/importance.json")["rows"]
    for column, feature in {"attribute": "lab17", "label": "lab3"}.items():
        first, second = sorted((it for it in rows if it["feature"]), key=lambda it: -it[column]["value"])[:2]
        assert first["feature"] == feature
        assert first[column]["low"] > second[column]["high"]
    labs, voice = rows[:2]
    assert (labs["modality"], labs["feature"], voice["feature"]) == ("labs", None, None)
    assert abs(voice["label"]["value"]) < 0.05 < labs["label"]["low"]


def test_each_fold_is_scored_by_the_model_that_never_saw_it(planted, monkeypatch):
    seen = []
    monkeypatch.setattr(
        HeldOut, "shuffled_scores", lambda self, _: seen.append(self.scores) or self.scores[None]
    )
    importance.importance_of(params_of(planted), planted.root)
    tested = planted.table("data/predictions.parquet").query(
        "split == 'test' and method == 'fairrefuse_plus'"
    )
    for fold, scores in enumerate([seen[0], seen[-1]]):
        np.testing.assert_allclose(scores, tested["score"][tested["fold"] == fold], atol=1e-5)


@pytest.mark.parametrize(
    "shuffled", [Input("labs", "", (3, 5)), Input("voice", "", (1,)), Input("voice", "", (0, 1))]
)
def test_the_shortcuts_give_the_scores_of_predict_on_shuffled_recordings(planted, shuffled):
    model, ids = (
        gather_model(params_of(planted), planted.root, run=Run(0, 0)),
        [f"p{n:03}" for n in range(30)],
    )
    tables = {
        name: dict(read_recordings(planted.root / f"data/features/{name}.parquet"))
        for name in model.modalities
    }
    recordings = {name: [table.get(it) for it in ids] for name, table in tables.items()}
    pooled = {name: Pooled.of(table.items(), ids) for name, table in tables.items()}
    donors = {name: draw_donors(it.present, 2, np.random.default_rng(0)) for name, it in pooled.items()}
    found = HeldOut(model, recordings, pooled, donors).shuffled_scores(shuffled)

    own = recordings[shuffled.modality]
    mixed = [
        mix(it, own[donor], list(shuffled.columns))
        for it, donor in zip(own, donors[shuffled.modality][1], strict=True)
    ]
    changed = recordings | {shuffled.modality: mixed}
    samples = [(it, {name: rows[n] for name, rows in changed.items() if rows[n]}) for n, it in enumerate(ids)]
    np.testing.assert_allclose(found[1], fuse(model, apply_modalities(model, samples))[0], atol=1e-5)
    assert not np.allclose(found[0], found[1])


def test_a_large_cohort_is_thinned_from_its_commoner_label(monkeypatch):
    monkeypatch.setattr(importance, "MOST_SAMPLES", 220)
    samples = pd.DataFrame({"label": pd.array([1] * 30 + [0] * 960 + [None] * 10, dtype="Int8")})
    chosen = importance._choose_samples(samples, np.arange(10, 1000), {}, np.random.default_rng(0))
    assert samples["label"][chosen].value_counts(dropna=False).to_dict() == {0: 200, 1: 20}


def test_a_donors_series_is_repeated_over_the_observed_frames():
    own = Recording(("a", "b"), np.array([[1, 1], [np.nan, np.nan], [2, 2], [3, 3.0]]), np.arange(4.0))
    donor = Recording(("a", "b"), np.array([[np.nan, np.nan], [7, 8], [7, 9.0]]), np.arange(3.0))
    np.testing.assert_array_equal(mix(own, donor, [1]).values, [[1, 8], [np.nan, np.nan], [2, 9], [3, 8]])


def test_the_fall_and_its_interval_match_scikit_learn_and_a_jackknife():
    rng = np.random.default_rng(0)
    target = rng.random(150) < 0.4
    before = target + rng.normal(size=150)
    after = before + 2 * rng.normal(size=(2, 150))

    def oracle(rows):
        areas = [roc_auc_score(target[rows], scores[rows]) for scores in (before, *after)]
        return areas[0] - np.mean(areas[1:])

    person = np.arange(150) // 3
    found = fall_in_auc([Shuffled(person, target, before, after)])
    assert found.value == pytest.approx(oracle(person >= 0))
    error = np.std([oracle(person != left_out) for left_out in range(50)]) * 7
    assert found.high - found.value == pytest.approx(2.01 * error, rel=0.05)
    assert fall_in_auc([Shuffled(person, target | True, before, after)]).value is None


def test_every_feature_is_in_one_input_and_wide_modalities_stay_few():
    features = {
        "text": [f"dim_{n}" for n in range(768)],
        "survey": ["job=a", "job=b", "age", "sleep", "3rd", "mfcc1", "mfcc2", "mfcc3"],
        "steps": ["count"],
    }
    nothing = {name: np.zeros(len(names)) for name, names in features.items()}
    inputs = choose_inputs(features, nothing | {"survey": np.eye(8)[0]}, nothing | {"text": np.eye(768)[700]})
    named = {it.name: it.columns for it in inputs}
    assert (named["job"], named["dim_700"], named["mfcc* (3 features)"]) == ((0, 1), (700,), (5, 6, 7))
    assert {"other dim* (758 features)", "the remaining 3 features", "count"} < named.keys()
    for modality, names in features.items():
        columns = [column for it in inputs if it.modality == modality and it.name for column in it.columns]
        assert sorted(columns) == list(range(len(names)))
    assert len(inputs) < 25
