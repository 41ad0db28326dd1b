"""fairrefuse_plus on Gaussian cohorts, judged on fresh people."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus import left_out_ridge as ridge
from fairrefuse.fusion.plus.correction import is_corrected
from fairrefuse.fusion.plus.groups import further_attributes
from fairrefuse.fusion.rules import plus
from fairrefuse.fusion.threshold import recall_threshold


def draw(size, seed, *, gap=1.0, shares=(0.5, 0.5)):
    """Each further group adds `gap` to the symptom that the encoder reads. Other features show the group."""
    random = np.random.default_rng(seed)
    labels, groups = 1 * (random.random(size) < 0.3), random.choice(len(shares), size, p=shares)
    membership = np.eye(len(shares))[groups]
    symptom = 1.5 * labels + gap * groups + random.normal(size=size)
    means = np.column_stack([symptom, 3 * membership + random.normal(size=membership.shape)]).astype(
        np.float32
    )
    ones = np.ones(size)
    pooled = {"m": Pooled(tuple(map(str, range(means.shape[1]))), means, ones, ones)}
    evidence = Evidence(symptom[:, None], ones[:, None], pooled, held_out=np.arange(size) % 2 == 0)
    return evidence, Targets(labels, membership, np.arange(size), ones, ones)


def settings_with(**plus):
    """Ridge alone, for speed: the correction and calibration take any expert's scores."""
    return FusionSettings(plus={"experts": ["ridge"], **plus})


def fit_and_judge(size=2000, settings=None, **cohort):
    state = plus.fit(*draw(size, 0, **cohort), settings_with(**settings or {}))
    evidence, targets = draw(8000, 1, **cohort)
    scores = plus.score(state, evidence)
    return scores, scores >= state["threshold"], targets


def prepare(evidence, targets, settings):
    return plus.prepare(evidence, targets, settings, plus.learn(evidence, targets, settings))


def widest_gap(said, targets):
    cells = [targets.membership[targets.labels == y] for y in (0, 1)]
    return max(np.ptp(said[targets.labels == y] @ cell / cell.sum(axis=0)) for y, cell in enumerate(cells))


def biased(evidence_and_targets):
    """A label that goes with the group, so that even the best predictor treats the groups unequally."""
    evidence, targets = evidence_and_targets
    rows = np.flatnonzero((targets.labels == 0) | (targets.groups > 0) | (targets.people % 4 < 1))
    return evidence.take(rows), targets.take(rows)


@pytest.mark.parametrize(("shares", "experts"), [((0.5, 0.5), ["trees"]), ((0.5, 0.3, 0.2), ["ridge"])])
def test_strength_closes_the_gap_in_both_rates(shares, experts):
    fitting, (fresh, truth) = biased(draw(4000, 0, shares=shares)), biased(draw(12_000, 1, shares=shares))
    gaps, refit = [], prepare(*fitting, settings_with(experts=experts))
    for strength in (0, 0.5, 1):
        state, _ = refit(np.arange(len(fitting[0])), settings_with(experts=experts, strength=strength))
        gaps.append(widest_gap(plus.score(state, fresh) >= state["threshold"], truth))
    assert gaps[0] > 0.3
    assert gaps[0] > gaps[1] > gaps[2]
    assert gaps[2] < 0.1


@pytest.mark.parametrize("cohort", [{"gap": 0}, {"size": 300, "shares": (0.99, 0.01)}])
def test_with_no_gap_or_a_tiny_group_it_does_next_to_nothing(cohort):
    (erased, said, truth), (left, left_said, _) = (
        fit_and_judge(settings={"strength": strength}, **cohort) for strength in (1, 0)
    )
    assert (said == left_said).mean() > 0.95
    assert roc_auc_score(truth.labels, erased) > roc_auc_score(truth.labels, left) - 0.003


def test_its_scores_are_calibrated_and_cut_where_balanced_accuracy_is_best():
    scores, said, truth = fit_and_judge()
    line = LogisticRegression(C=1e6).fit(np.log(scores / (1 - scores))[:, None], truth.labels)
    assert line.coef_.item() == pytest.approx(1, abs=0.15)
    assert scores.mean() == pytest.approx(truth.labels.mean(), abs=0.025)
    best = max(roc_auc_score(truth.labels, scores >= cut) for cut in np.linspace(0.05, 0.95, 19))
    assert roc_auc_score(truth.labels, said) > best - 0.01


@pytest.mark.parametrize("recall", [0.6, 0.9])
def test_a_chosen_recall_holds_on_fresh_people(recall):
    _, said, truth = fit_and_judge(settings={"recall": recall})
    assert said[truth.labels == 1].mean() == pytest.approx(recall, abs=0.05)


@pytest.mark.parametrize(("recall", "cut"), [(0.2, 4), (0.5, 2), (0.6, 2), (0.61, 1), (1, 1)])
def test_the_recall_cut_counts_the_new_person(recall, cut):
    ones = np.ones(5)
    targets = Targets(np.array([1, 1, 0, 1, 1]), ones[:, None], np.arange(5), ones, ones)
    assert recall_threshold(np.array([1.0, 4, 9, 2, 3]), targets, recall) == cut


def test_it_is_deterministic_and_fits_where_no_group_is_known():
    evidence, targets = draw(200, 0)
    np.testing.assert_equal(*(plus.fit(evidence, targets, FusionSettings()) for _ in range(2)))
    unknown = replace(targets, membership=0 * targets.membership)
    assert not is_corrected(plus.fit(evidence, unknown, FusionSettings()))


@pytest.mark.parametrize("people", [np.arange(20), np.arange(20) ** 2 // 50])
@pytest.mark.parametrize("width", [3, 40])
def test_the_ridges_and_their_left_out_predictions_match_scikit_learn(width, people, monkeypatch):
    monkeypatch.setattr(ridge, "BLOCK_CELLS", 25)
    random, shares = np.random.default_rng(0), 1 / np.bincount(people)[people]
    inputs, outcomes = random.normal(size=(20, width)), random.random(20)
    solved, unseen = ridge.fit_ridges(inputs, outcomes[:, None], Targets(None, None, people, shares, shares))
    variance = np.trace(np.cov(inputs.T, aweights=shares, ddof=0))
    for index in (0, 4):
        oracle = Ridge(ridge.PENALTIES[index] * variance / 20 * shares.sum())
        expected = oracle.fit(inputs, outcomes, shares).predict(inputs) - np.average(outcomes, weights=shares)
        assert inputs @ solved[index, :-1, 0] + solved[index, -1, 0] == pytest.approx(expected)
        for own in people == np.unique(people)[:, None]:
            oracle.fit(inputs[~own], outcomes[~own], shares[~own])
            expected = oracle.predict(inputs[own]) - np.average(outcomes[~own], weights=shares[~own])
            assert unseen[index, own, 0] == pytest.approx(expected)


def parts(size, seed, *, encoder, means, summaries):
    """Each part's separation of the classes, in standard deviations. All rows are held out."""
    random, labels, ones = np.random.default_rng(seed), np.arange(size) % 2, np.ones(size)
    signal = random.normal(size=(size, 3)) + labels[:, None] * [encoder, means, summaries]
    noise = random.normal(size=(size, 4))
    pooled = Pooled(("a",), signal[:, 1:2], ones, ones, np.column_stack([signal[:, 2], noise]))
    evidence = Evidence(signal[:, :1], ones[:, None], {"m": pooled}, ones > 0)
    return evidence, Targets(labels, ones[:, None], np.arange(size), ones, ones), signal


@pytest.mark.parametrize("best", ["encoder", "means", "summaries"])
def test_fifty_people_are_enough_to_keep_most_of_the_one_good_part(best):
    strengths = {"encoder": 0, "means": 0, "summaries": 0} | {best: 1.5}
    fresh, truth, signal = parts(2000, 99, **strengths)
    states = [plus.fit(*parts(50, seed, **strengths)[:2], FusionSettings()) for seed in range(8)]
    ours = np.mean([roc_auc_score(truth.labels, plus.score(state, fresh)) for state in states])
    assert ours > roc_auc_score(truth.labels, signal[:, list(strengths).index(best)]) - 0.04


def test_an_encoder_that_only_memorised_its_training_people_moves_nothing():
    evidence, targets = draw(1000, 0)
    noise = np.random.default_rng(5).normal(size=(9000, 1))
    memorised = np.where(evidence.held_out[:, None], noise[:1000], 20 * targets.labels[:, None] - 10)
    state = plus.fit(replace(evidence, logits=memorised), targets, settings_with())
    fresh, truth = draw(8000, 1)
    scores = plus.score(state, replace(fresh, logits=noise[1000:]))
    assert roc_auc_score(truth.labels, scores) > 0.82
    assert scores.mean() == pytest.approx(truth.labels.mean(), abs=0.03)


def test_a_further_attribute_is_corrected_only_if_it_is_named():
    (evidence, targets), (fresh, truth) = biased(draw(4000, 0)), biased(draw(12_000, 1))
    unrelated = replace(targets, membership=np.eye(2)[targets.people // 4 % 2])
    both = replace(unrelated, further={"site": targets.groups})
    states = [plus.fit(evidence, both, settings_with(attributes=names)) for names in ([], ["site"])]
    unnamed, named = (widest_gap(plus.score(state, fresh) >= state["threshold"], truth) for state in states)
    alone = plus.fit(evidence, unrelated, settings_with())
    np.testing.assert_allclose(plus.score(states[0], fresh), plus.score(alone, fresh), atol=1e-9)
    assert unnamed > 0.25
    assert named < 0.1


def test_attributes_are_found_in_any_case_and_the_trained_one_counts_once():
    samples = pd.DataFrame({"label": [0, 1], "group": ["f", "m"], "gender": ["f", "m"], "Site": ["a", "b"]})
    assert further_attributes(["gender", "site", "Site"], samples) == ["Site"]
    with pytest.raises(FairReFuseError, match="names label, age, but the attributes are: gender, Site"):
        further_attributes(["label", "age"], samples)


def test_sharing_the_work_between_strengths_changes_no_fit():
    evidence, targets = biased(draw(400, 0))
    settings = [settings_with(strength=it, smoothing=0.5) for it in (1, 0.5)]
    refit, rows = prepare(evidence, targets, settings[0]), np.arange(len(evidence))
    for each in settings:
        refit(rows[9:], each)
        np.testing.assert_equal(refit(rows, each)[0], plus.fit(evidence, targets, each))


def test_on_noise_the_fitted_peoples_own_scores_are_at_chance():
    """In-sample scores would reach an AUC near 1, and plain leave-one-out ones would fall far below 0.5."""
    areas, people = [], np.arange(120) // 3
    for seed in range(8):
        random, ones = np.random.default_rng(seed), np.ones(120)
        means = random.normal(size=(40, 60))[people] + random.normal(size=(120, 60)) / 2
        evidence = Evidence.of({}, {}, {"m": Pooled(("x",) * 60, means, ones, ones)})
        targets = Targets(people % 2, ones[:, None], people, ones / 3, ones / 3)
        _, scores = prepare(evidence, targets, settings_with())(np.arange(120), settings_with())
        areas.append(roc_auc_score(people % 2, scores))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.1)


def test_the_model_of_the_groups_holds_nothing_of_a_group_of_one():
    evidence, targets = draw(300, 0)
    membership = np.column_stack([targets.membership, np.zeros(300)])
    membership[0] = [0, 0, 1]
    state = plus.fit(evidence, replace(targets, membership=membership), settings_with())
    first, second, lone = state["group_model"][:-1].T
    assert np.abs(lone).max() < 1e-9
    assert state["offsets"][2] == pytest.approx(0, abs=1e-9)
    # Otherwise the two large groups' slopes would add up to the lone person's features.
    assert first / np.linalg.norm(first) == pytest.approx(-second / np.linalg.norm(second))
