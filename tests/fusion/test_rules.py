import math

import numpy as np
import pytest
import torch
from folds import make_evidence, make_fold
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV

from fairrefuse.base import registry
from fairrefuse.base.storage import read_arrays, write_arrays
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import ConsistencySettings, FusionSettings
from fairrefuse.fusion.consistency import score_cohort
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.inner_folds import folds_by_person
from fairrefuse.fusion.logistic_regression import RIDGE, RIDGES, fit_logistic, fit_logistic_cv, probabilities
from fairrefuse.fusion.protocol import Fusion, fit_and_predict
from fairrefuse.fusion.referee import RefNet
from fairrefuse.fusion.rule import Rule
from fairrefuse.fusion.rules import ensemble, refnet
from fairrefuse.fusion.threshold import best_balanced_threshold
from fairrefuse.networks.embedded import Embedded


def fitted(rule, evidence, fold, settings):
    return next(fit_and_predict(Rule(rule), evidence, fold, [settings]))


@pytest.mark.parametrize("modalities", [1, 3])
@pytest.mark.parametrize("rule", registry.entries("rules"))
def test_every_rule_scores_rows_alone_and_survives_storage(rule, modalities, tmp_path):
    evidence, fold = make_evidence(modalities=modalities), make_fold(groups=3)
    fusion, scores, _ = fitted(rule, evidence, fold, FusionSettings())
    assert ((scores >= 0) & (scores <= 1)).all()
    write_arrays(fusion.arrays(), tmp_path / "fusion")
    restored = Fusion.restore(rule, read_arrays(tmp_path / "fusion")[0])
    test = fold.rows("test")
    alone = [restored.apply(evidence.take(row))[0][0] for row in test[:, None]]
    np.testing.assert_allclose(alone, scores[test], atol=1e-6)


def test_refnet_matches_a_hand_worked_case():
    network = RefNet(modalities=2)
    weight = torch.tensor([[1.0, 0, 0, 0, 0, 0], [0, 1, 2, 0, 3, -1]])
    network.linear.load_state_dict({"weight": weight, "bias": torch.tensor([0, 0.5])})
    logits = network(torch.tensor([[[0.2, 0.8], [0.6, 0.4]]]), torch.tensor([[1.0, 0.6]]))
    assert logits[0].tolist() == pytest.approx([0.2, 0.8 + 2 + 1.2 - 0.6 + 0.5])


def test_the_refnet_rule_matches_a_hand_worked_case_and_fills_a_missing_modality():
    state = {"weights": np.array([4.0, 2, 1, -1]), "bias": np.array(-3.0), "fill": np.array([0, 0.5, 0, 0.4])}
    evidence = Evidence(np.array([[math.log(3), np.nan]]), np.array([[0.8, np.nan]]), {}, None)
    assert refnet.score(state, evidence)[0] == pytest.approx(1 / (1 + math.exp(-(3 + 1 + 0.8 - 0.4 - 3))))


def test_the_refnet_rule_is_at_the_optimum_of_the_modules_cross_entropy():
    fold = make_fold()
    rows = np.array([row for row in fold.rows("train") if row % 7])
    evidence, targets = make_evidence().take(rows), fold.targets(rows, balanced=True)
    state = refnet.fit(evidence, targets, FusionSettings())
    network = RefNet.from_state(state)
    positive = torch.tensor(evidence.probabilities)
    logits = network(torch.stack([1 - positive, positive], dim=2), torch.tensor(evidence.consistency))
    np.testing.assert_allclose(logits.softmax(dim=1)[:, 1].detach(), refnet.score(state, evidence))
    losses = torch.nn.functional.cross_entropy(logits, torch.tensor(targets.labels), reduction="none")
    (losses @ torch.tensor(targets.weights) + RIDGE / 2 * network.linear.weight.square().sum()).backward()
    assert network.linear.weight.grad[1, [1, 2, 4, 5]].abs().max() < 1e-4


@pytest.mark.parametrize("width", [4, 200])
def test_the_logistic_baseline_is_scikit_learns_at_the_ridge_that_cross_validates_best(width):
    fold = make_fold()
    targets = fold.targets(fold.rows("train"), balanced=True)
    inputs = np.random.default_rng(0).normal(size=(80, width)) + targets.labels[:, None] * 2 / width**0.5

    def loss(ridge):
        logits = np.zeros(80)
        for rows in folds_by_person(targets):
            rest = np.setdiff1d(np.arange(80), rows)
            state = fit_logistic(inputs[rest], targets.take(rest), ridge=ridge)
            logits[rows] = logit(probabilities(state, inputs[rows]))
        return targets.weights @ np.logaddexp(0, logits * (1 - 2 * targets.labels))

    oracle = LogisticRegression(C=1 / min(80 * np.array(RIDGES), key=loss), tol=1e-9, max_iter=1000)
    oracle.fit(inputs, targets.labels, targets.weights)
    ours, _ = fit_logistic_cv(inputs, targets)
    np.testing.assert_allclose(
        logit(probabilities(ours, inputs)), oracle.decision_function(inputs), atol=1e-4
    )


def test_the_logistic_baseline_reads_the_summaries_and_people_that_plus_reads():
    random, fold = np.random.default_rng(0), make_fold(size=1200)
    labels, ones = np.arange(1200) % 2, np.ones(1200)
    summaries = random.normal(size=(1200, 12)) + labels[:, None] * np.linspace(0, 0.6, 12)
    means = random.normal(size=(1200, 2))
    evidence = Evidence.of({}, {}, {"voice": Pooled(("a", "b"), means, ones, ones, summaries)})
    rows, test = Rule("plus").fitting_rows(fold, FusionSettings()), fold.rows("test")
    for baseline in ("logistic", "length"):
        assert Rule(baseline).fitting_rows(fold, FusionSettings()).tolist() == rows.tolist()
    _, scores, _ = fitted("logistic", evidence, fold, FusionSettings())
    inputs, strengths = np.hstack([means, summaries]), {"C": np.logspace(-4, 1, 6)}
    oracle = GridSearchCV(LogisticRegression(), strengths, scoring="neg_log_loss").fit(
        inputs[rows], labels[rows]
    )
    theirs = roc_auc_score(labels[test], oracle.decision_function(inputs[test]))
    assert roc_auc_score(labels[test], scores[test]) == pytest.approx(theirs, abs=0.015)


def test_the_ensemble_follows_the_surest_modality_not_the_average():
    logits = np.array([[1.5, 1.5, -2], [np.nan, 0.1, np.nan], [np.nan] * 3])
    scores = ensemble.score({"prior": np.array(0.3)}, Evidence(logits, logits, {}, None))
    assert scores == pytest.approx([0.11920292, 0.52497919, 0.3])


def test_a_validation_persons_label_does_not_reach_their_own_score():
    settings, fold = FusionSettings(balanced=False, balance_lengths=False), make_fold(size=30)
    evidence, validation = make_evidence(size=30), fold.rows("validation")
    fold.people[validation[-1]] = fold.people[validation[0]]  # five people: a fold each
    before = fitted("stacking", evidence, fold, settings)[1][validation]
    fold.labels[validation[0]] ^= 1
    after = fitted("stacking", evidence, fold, settings)[1][validation]
    assert np.isclose(before, after).tolist() == [True, False, False, False, False, True]


def test_the_balanced_threshold_is_the_best_of_all_cuts():
    fold = make_fold()
    rows = fold.rows("train")
    scores, labels = make_evidence().probabilities[rows, 1].round(1), fold.labels[rows]
    threshold = best_balanced_threshold(scores, fold.targets(rows, balanced=False))
    best = max(balanced_accuracy_score(labels, scores >= cut) for cut in scores)
    assert balanced_accuracy_score(labels, scores >= threshold) == best


@pytest.mark.parametrize(("soft", "expected"), [(False, [0.5, 0.5, 1, 0.5]), (True, [0.75, 0.75, 1, 0.75])])
def test_consistency_looks_only_at_training_neighbours(soft, expected):
    fold = make_fold(size=8)  # two test rows, two validation rows, four training rows
    places = np.array([[0.1], [0.2], [9], [np.nan], [0], [1], [8], [20]])
    logits = math.log(3) * np.array([1, -1, -1, np.nan, 1, -1, -1, -1])
    _, by_k = score_cohort(Embedded(logits, places, None), None, fold, ConsistencySettings(k=2, soft=soft))
    scores = by_k["scores"]
    assert scores[[0, 1, 2, 5]] == pytest.approx(expected)
    assert np.isnan(scores[3])
