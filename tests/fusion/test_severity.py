"""Learning from a questionnaire's score, and estimating it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fairrefuse.cohort.fold import Fold, Targets
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus.severity import outcome_of
from fairrefuse.fusion.rules import plus

RIDGE_ALONE = FusionSettings(plus={"experts": ["ridge"]})


def cohort(size, seed):
    """Skewed whole scores from 0 to 27, cut at 10, which about one person in ten reaches."""
    random, ones = np.random.default_rng(seed), np.ones(size)
    features = random.normal(size=(size, 20)).astype(np.float32)
    latent = features[:, :8].sum(axis=1) / 4 + random.normal(0, 0.7, size)
    scores = np.minimum(random.poisson(np.exp(1 + 0.9 * latent)), 27).astype(float)
    evidence = Evidence.of({}, {}, {"m": Pooled(("x",) * 20, features, ones, ones)})
    return evidence, Targets(1 * (scores >= 10), ones[:, None], np.arange(size), ones, ones, severity=scores)


def estimates(targets_of=lambda targets: targets, seed=0, size=400):
    evidence, targets = cohort(size, seed)
    state = plus.fit(evidence, targets_of(targets), RIDGE_ALONE)
    fresh, truth = cohort(4000, 99)
    scores = plus.score(state, fresh)
    return pd.DataFrame({"score": scores, **plus.estimate_severity(state, scores)}), truth


def test_the_score_teaches_more_than_the_label():
    def area(targets_of):
        found = [estimates(targets_of, seed, size=150) for seed in range(5)]
        return np.mean([roc_auc_score(truth.labels, table["score"]) for table, truth in found])

    assert area(lambda targets: targets) > area(lambda targets: replace(targets, severity=None)) + 0.03


def test_estimates_are_unbiased_and_their_intervals_cover_nine_in_ten():
    covered, biases = [], []
    for seed in range(5):
        table, truth = estimates(seed=seed)
        covered.append(
            pd.Series(truth.severity).between(table["severity_low"], table["severity_high"]).mean()
        )
        errors = table["severity_estimate"] - truth.severity
        biases.append(errors.mean())
        assert errors.abs().mean() < 0.92 * np.abs(truth.severity - truth.severity.mean()).mean()
        assert table["severity_estimate"].between(table["severity_low"], table["severity_high"]).all()
        assert 0 <= table["severity_low"].min() < table["severity_high"].max() <= 27
    assert np.mean(covered) == pytest.approx(0.9, abs=0.02)
    assert np.mean(biases) == pytest.approx(0, abs=0.3)


def test_a_scale_of_well_being_gives_the_same_risks_and_mirrored_estimates():
    usual, _ = estimates()
    mirrored, _ = estimates(lambda targets: replace(targets, severity=100 - 2 * targets.severity))
    np.testing.assert_allclose(mirrored["score"], usual["score"], atol=1e-6)
    np.testing.assert_allclose(mirrored["severity_low"], 100 - 2 * usual["severity_high"], atol=1e-3)


@pytest.mark.parametrize("severity", [None, np.full(400, np.nan), np.zeros(400)])
def test_without_usable_scores_there_are_no_estimates(severity):
    assert list(estimates(lambda targets: replace(targets, severity=severity))[0]) == ["score"]


def test_someone_without_a_score_counts_as_typical_of_their_label():
    _, targets = cohort(200, 0)
    unscored = np.arange(200) % 3 == 0
    outcome = outcome_of(replace(targets, severity=np.where(unscored, np.nan, targets.severity)))
    for label in (0, 1):
        alike = targets.labels == label
        assert outcome[alike & unscored] == pytest.approx(outcome[alike & ~unscored].mean())


def test_test_peoples_scores_are_hidden_from_fitting():
    samples = pd.DataFrame(
        {"sample_id": [*"ab"], "person_id": [*"ab"], "label": 1, "group": "f", "severity": 12.0}
    )
    splits = pd.DataFrame({"sample_id": [*"ab"], "split": ["train", "test"], "part": [1, -1]})
    np.testing.assert_equal(Fold.of(samples, splits).severity, [12, np.nan])
