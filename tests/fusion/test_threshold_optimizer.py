import numpy as np
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from folds import make_evidence, make_fold

from fairrefuse.fusion.rules.threshold_optimizer import GivenScores, decide, fit_cuts


@pytest.fixture
def fitting():
    fold = make_fold(size=600, groups=3)
    rows = fold.rows("train")
    targets = fold.targets(rows, balanced=False)
    return make_evidence(size=600).probabilities[rows, 1] ** (1 + targets.groups), targets


def test_the_stored_cuts_decide_as_fairlearn_does(fitting):
    scores, targets = fitting
    oracle = ThresholdOptimizer(
        estimator=GivenScores().fit(scores),
        constraints="equalized_odds",
        objective="balanced_accuracy_score",
        prefit=True,
        predict_method="predict",
    ).fit(scores[:, None], targets.labels, sensitive_features=targets.groups)
    new, groups = np.linspace(0, 1, 300), np.arange(300) % 3
    expected = oracle._pmf_predict(new[:, None], sensitive_features=groups)[:, 1]
    assert decide(fit_cuts(scores, targets), new, groups) == pytest.approx(expected)


def test_an_unknown_group_and_one_with_a_single_class_keep_the_plain_cut(fitting):
    scores, targets = fitting
    targets.labels[targets.groups == 2] = 0
    chances = decide(fit_cuts(scores, targets), np.array([0.4, 0.6] * 2), np.array([2, 2, -1, -1]))
    assert chances.tolist() == [0, 1, 0, 1]
