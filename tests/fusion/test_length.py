"""A recording's length must not reach a score, through summaries or through a network."""

import numpy as np
import pytest
from folds import make_fold
from sklearn.metrics import roc_auc_score

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.length_balance import balance_lengths
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.protocol import Fusion, fit_and_predict
from fairrefuse.fusion.rule import Rule

FITTED, FRESH = 600, 1000
RULES = ["plus", "logistic", "stacking", "ensemble", "refnet"]


def cohort(*, signal=0.0, longer=40):
    """Odd rows are cases, and `longer` by some frames. The network has learnt to count frames."""
    random, labels = np.random.default_rng(0), np.arange(FITTED + FRESH) % 2
    lengths = random.integers(16, 100, len(labels)) + longer * labels
    shifts = signal * labels + random.normal(size=len(labels)) * (signal > 0)
    recordings = [
        (str(row), Recording(tuple("abcd"), random.normal(shift, 1, (length, 4)), np.arange(length)))
        for row, (length, shift) in enumerate(zip(lengths, shifts, strict=True))
    ]
    pooled = Pooled.of(recordings, [name for name, _ in recordings])
    logits = np.log(lengths / 70) + shifts + random.normal(0, 0.3, len(labels))
    agreement = np.clip(lengths / 140 + random.normal(0, 0.2, len(labels)), 0, 1)
    return Evidence(logits[:, None], agreement[:, None], {"voice": pooled}, labels >= 0), labels


@pytest.fixture(scope="module")
def noise():
    return cohort()


@pytest.fixture(scope="module")
def real():
    return cohort(signal=1.5)


def fit(rule, evidence, **settings):
    settings = FusionSettings(rows="cross_fit", plus={"smoothing": 0}, **settings)
    fusion, *_ = next(
        fit_and_predict(Rule(rule), evidence.take(np.arange(FITTED)), make_fold(FITTED), [settings])
    )
    return Fusion.restore(rule, fusion.arrays())


def fresh_auc(rule, evidence, labels, **settings):
    scores, _ = fit(rule, evidence, **settings).apply(evidence)
    return roc_auc_score(labels[FITTED:], scores[FITTED:])


@pytest.mark.parametrize("rule", RULES)
def test_noise_is_at_chance_however_much_longer_the_cases_are(rule, noise):
    assert fresh_auc(rule, *noise, balance_lengths=False) > 0.58
    assert fresh_auc(rule, *noise) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("rule", RULES)
def test_what_is_known_beyond_length_stays(rule, real):
    assert fresh_auc(rule, *real) == pytest.approx(0.84, abs=0.04)  # without noise in the network, 0.856


def test_the_weights_even_the_lengths_and_keep_the_prevalence(noise):
    pooled, fold = noise[0].take(np.arange(FITTED)).pooled, make_fold(FITTED)
    rows = fold.rows("train", "validation")
    targets = balance_lengths(pooled, fold).targets(rows, balanced=False)
    area = roc_auc_score(targets.labels, pooled["voice"].observed[rows], sample_weight=targets.shares)
    assert area == pytest.approx(0.5, abs=0.02)
    assert np.bincount(targets.labels, targets.shares) == pytest.approx(np.bincount(targets.labels))


@pytest.mark.parametrize("lengths", [(50, 100), (100, 50, 100, 200)])
def test_lengths_that_separate_the_labels_stop_the_run(lengths):
    observed = np.resize(lengths, 120)
    with pytest.raises(FairReFuseError, match="length of `voice` alone separates"):
        balance_lengths({"voice": Pooled(("a",), np.zeros((120, 1)), observed, observed)}, make_fold())


def test_the_length_control_still_sees_length(noise):
    assert fresh_auc("length", *noise) > 0.8


def test_lengths_that_say_nothing_of_the_label_change_nothing():
    evidence, _ = cohort(signal=1.5, longer=0)
    np.testing.assert_equal(
        *(fit("plus", evidence, balance_lengths=choice).arrays() for choice in (True, False))
    )
