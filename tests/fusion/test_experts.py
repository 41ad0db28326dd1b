"""Every expert's contract, what the trees add, and experts that users bring."""

from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import ExtraTreeRegressor

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus.expert import Expert
from fairrefuse.fusion.plus.experts import trees
from fairrefuse.fusion.plus.inputs import Inputs, fit_scalers
from fairrefuse.fusion.plus.severity import outcome_of
from fairrefuse.fusion.rules import plus


def cohort(size, seed, signal=lambda features: features[:, 0], samples_each=1):
    random, people = np.random.default_rng(seed), np.arange(size) // samples_each
    features = random.normal(size=(size, 4))[people].astype(np.float32)
    labels, ones = 1 * (signal(features) + random.normal(0, 0.7, size)[people] > 0), np.ones(size)
    pooled = {"m": Pooled(tuple("abcd"), features, ones, ones)}
    evidence = Evidence(features[:, :1], ones[:, None], pooled, ones > 0)
    return evidence, Targets(labels, ones[:, None], people, ones / samples_each, ones / samples_each)


def fitted(name, evidence, targets):
    scalers = fit_scalers(evidence, targets)
    tune = Expert.named(name).fit(Inputs.of(evidence, scalers), outcome_of(targets), targets)
    return scalers, *tune(np.arange(len(evidence)))


@pytest.mark.parametrize("name", registry.entries("experts"))
def test_every_expert_learns_and_scores_each_row_alone(name):
    (evidence, targets), (fresh, truth) = cohort(300, 0), cohort(500, 1)
    scalers, state, held_out = fitted(name, evidence, targets)
    inputs = Inputs.of(fresh, scalers)
    scores = Expert.named(name).score(state, inputs)
    assert held_out.shape == (300, scores.shape[1])
    assert roc_auc_score(truth.labels, scores[:, 0]) > 0.85
    assert roc_auc_score(targets.labels, held_out[:, 0]) == pytest.approx(0.89, abs=0.05)
    np.testing.assert_allclose(Expert.named(name).score(state, inputs.take([7])), scores[[7]], atol=1e-6)


@pytest.mark.parametrize("name", ["ridge", "plain_ridge", "curves", "trees"])
def test_held_out_scores_know_nothing_of_a_persons_other_samples(name):
    areas = []
    for seed in range(4):
        evidence, targets = cohort(500, seed, lambda features: 0, samples_each=5)
        areas.append(roc_auc_score(targets.labels, fitted(name, evidence, targets)[2][:, 0]))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.1)


def test_stored_trees_score_as_scikit_learns_do():
    evidence, targets = cohort(200, 0)
    inputs = Inputs.of(evidence, fit_scalers(evidence, targets))
    grown = [ExtraTreeRegressor(min_samples_leaf=5, random_state=n) for n in range(3)]
    expected = np.mean(
        [tree.fit(inputs.columns, targets.labels).predict(inputs.columns) for tree in grown], 0
    )
    state = trees._as_arrays([tree.tree_ for tree in grown])
    np.testing.assert_allclose(trees.score(state, inputs), expected, atol=1e-6)


def test_no_leaf_is_of_under_ten_people_and_no_cut_is_a_persons_value():
    evidence, targets = cohort(600, 0, samples_each=6)
    scalers, state, _ = fitted("trees", evidence, targets)
    columns = Inputs.of(evidence, scalers).columns[::6]
    leaves = trees._leaf_values(state | {"value": _numbered_leaves(state)}, columns)
    assert np.unique(leaves, return_counts=True)[1].min() >= 10
    assert not np.isin(state["value"][state["column"] >= 0], columns).any()


def _numbered_leaves(state):
    return np.where(state["column"] == trees.LEAF, np.arange(len(state["value"])), state["value"])


def fresh_auc(experts, fitting, fresh):
    state = plus.fit(*fitting, FusionSettings(plus={"experts": experts}))
    return roc_auc_score(fresh[1].labels, plus.score(state, fresh[0]))


def test_the_blend_finds_a_u_shape_and_loses_little_on_a_line():
    def gain(signal, expert="trees"):
        people = cohort(500, 0, signal), cohort(2000, 1, signal)
        return fresh_auc(["ridge", expert], *people) - fresh_auc(["ridge"], *people)

    assert gain(lambda features: features[:, 1] ** 2 - 1) > 0.2
    assert gain(lambda features: features[:, 1] ** 2 - 1, "curves") > 0.2
    assert gain(lambda features: features.sum(axis=1)) > -0.005


def test_plain_ridge_reads_the_features_before_asinh():
    evidence, targets = cohort(300, 0)
    skewed = np.exp(evidence.pooled["m"].means)
    evidence = replace(evidence, pooled={"m": replace(evidence.pooled["m"], means=skewed)})
    restored = Inputs.of(evidence, fit_scalers(evidence, targets)).uncompressed()
    assert np.corrcoef(restored[:, 0], skewed[:, 0])[0, 1] == pytest.approx(1, abs=1e-6)


NEIGHBOURS = """
import numpy as np

def fit(inputs, outcome, targets):
    return {"rows": inputs.columns, "outcome": outcome}

def score(state, inputs):
    distances = np.square(inputs.columns[:, None] - state["rows"]).sum(axis=2)
    return state["outcome"][distances.argsort()[:, :NEAREST]].mean(axis=1)
"""


def write_expert(root, code):
    (root / "plugins/experts").mkdir(parents=True)
    (root / "plugins/experts/mine.py").write_text(code)


def test_a_plugin_is_cross_validated_blended_and_taken_to_hold_rows(tmp_path):
    write_expert(tmp_path, f"{NEIGHBOURS}\nNEAREST = 1")
    noise, curved = cohort(400, 0, lambda features: 0), lambda features: features[:, 1] * features[:, 2] * 3
    with chdir(tmp_path):
        assert roc_auc_score(noise[1].labels, fitted("mine", *noise)[2][:, 0]) < 0.6  # in sample, 1
        assert fresh_auc(["ridge", "mine"], cohort(400, 0, curved), cohort(1000, 1, curved)) > 0.65
        assert plus.fit(*noise, FusionSettings(plus={"experts": ["mine"]}))["holds_rows"]
    assert not plus.fit(*noise, FusionSettings())["holds_rows"]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("score = print", "must define `fit`"),
        ("fit = lambda *_: {'model': object()}\nscore = print", "dict of numeric arrays"),
        ("fit = lambda *_: {}\nscore = lambda *_: [0.0]", "a finite number for each"),
    ],
)
def test_a_plugin_that_returns_the_wrong_thing_is_refused(tmp_path, code, message):
    write_expert(tmp_path, code)
    with chdir(tmp_path), pytest.raises(FairReFuseError, match=rf"mine\.py .*{message}"):
        fitted("mine", *cohort(50, 0))


def test_an_embedding_is_too_wide_to_bend_and_is_fitted_all_the_same():
    evidence, targets = cohort(60, 0)
    wide = Pooled(("x",) * 240, np.tile(evidence.pooled["m"].means, 60), np.ones(60), np.ones(60))
    evidence = replace(evidence, pooled={"m": wide})
    assert fitted("curves", evidence, targets)[2].shape == (60, 0)
    for experts in (["ridge", "curves"], ["curves"]):
        assert fresh_auc(experts, (evidence, targets), (evidence, targets)) > 0.8
