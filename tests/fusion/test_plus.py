"""fairrefuse_plus on Gaussian cohorts, judged on fresh people."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

from fairrefuse.core.fold import Targets
from fairrefuse.core.pooled import Pooled
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus import discriminant
from fairrefuse.fusion.rules import plus
from fairrefuse.fusion.threshold import recall_threshold
from fairrefuse.params.fusion import FusionSettings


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


def fit_and_judge(size=2000, settings=None, **cohort):
    state = plus.fit(*draw(size, 0, **cohort), FusionSettings(plus=settings or {}))
    evidence, targets = draw(8000, 1, **cohort)
    scores = plus.score(state, evidence)
    return scores, scores >= state["threshold"], targets


def widest_gap(said, targets):
    cells = [targets.membership[targets.labels == y] for y in (0, 1)]
    return max(np.ptp(said[targets.labels == y] @ cell / cell.sum(axis=0)) for y, cell in enumerate(cells))


def biased(evidence_and_targets):
    """A label that goes with the group, so that even the best predictor treats the groups unequally."""
    evidence, targets = evidence_and_targets
    rows = np.flatnonzero((targets.labels == 0) | (targets.groups > 0) | (targets.people % 4 < 1))
    return evidence.take(rows), targets.take(rows)


@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.5, 0.3, 0.2)])
def test_strength_closes_the_gap_in_both_rates(shares):
    fitting, (fresh, truth) = biased(draw(4000, 0, shares=shares)), biased(draw(12_000, 1, shares=shares))
    gaps = []
    for strength in (0, 0.5, 1):
        state = plus.fit(*fitting, FusionSettings(plus={"strength": strength}))
        gaps.append(widest_gap(plus.score(state, fresh) >= state["threshold"], truth))
    assert gaps[0] > 0.3
    assert gaps[0] > gaps[1] > gaps[2]
    assert gaps[2] < 0.1


@pytest.mark.parametrize("cohort", [{"gap": 0}, {"size": 300, "shares": (0.99, 0.01)}])
def test_with_no_gap_or_a_tiny_group_it_does_next_to_nothing(cohort):
    (erased, said, truth), (left, left_said, _) = (
        fit_and_judge(settings={"strength": strength}, **cohort) for strength in (1, 0)
    )
    assert (said == left_said).mean() > 0.98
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
    assert not plus.fit(evidence, unknown, FusionSettings())["offsets"].any()


@pytest.mark.parametrize("width", [3, 40])
def test_the_closed_form_ridge_matches_scikit_learn_on_tall_and_wide_inputs(width):
    random = np.random.default_rng(0)
    inputs, outcomes, weights = random.normal(size=(20, width)), random.random((20, 1)), random.random(20)
    for ridge, solved in zip(
        discriminant.RIDGES, discriminant._solve(inputs, outcomes, weights), strict=True
    ):
        oracle = Ridge(ridge * weights.sum()).fit(inputs, outcomes[:, 0], weights)
        assert solved[:, 0] == pytest.approx([*oracle.coef_, oracle.intercept_])
