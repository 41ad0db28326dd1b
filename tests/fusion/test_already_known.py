"""The inputs of a reviewer's baselines, and what a model adds to them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from fairrefuse.assessment.added_value import added_values
from fairrefuse.cohort.fold import Fold
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.samples import AGE
from fairrefuse.config import Params
from fairrefuse.fusion import already_known
from fairrefuse.steps.baselines import baseline_inputs, fit_baseline, scores_together

DAYS = pd.Timestamp("2024-03-01") + pd.to_timedelta([28, 0, 14, 0, 14], "D")


def panel(**columns):
    """Three visits of one person, out of order, then two of another."""
    table = {"sample_id": list("vwxyz"), "person_id": list("aaabb"), "severity": [15.0, 3, 8, 12, 2]}
    return pd.DataFrame(table).assign(label=lambda rows: (rows["severity"] >= 10).astype(int), **columns)


@pytest.mark.parametrize(
    "order",
    [
        {"label_time": DAYS},
        {"Wave": ["10", "1", "2", "1", "2"]},
        {"visit": ["month 6", "baseline", "month 3", "baseline", "month 3"]},
        {"sample_id": ["P1V3", "P1V1", "P1V2", "P2V1", "P2V2"]},
    ],
)
def test_the_last_score_is_the_same_persons_latest_earlier_one(order):
    known = already_known.last_score(panel(**order))
    np.testing.assert_array_equal(known.columns.to_numpy().ravel(), [8, np.nan, 3, np.nan, 12])
    assert known.applies.tolist() == [True, False, True, False, True]


def test_a_forecast_has_only_the_scores_from_before_its_window_closed():
    samples = panel(label_time=DAYS + pd.to_timedelta([0, 0, 0, 0, 14], "D"))
    known = already_known.last_score(samples.assign(window_end=samples["label_time"] - pd.Timedelta("20D")))
    np.testing.assert_array_equal(known.columns.to_numpy().ravel(), [3, np.nan, np.nan, np.nan, 12])


def test_there_is_no_last_score_without_an_order_or_for_clips_of_one_label():
    assert already_known.last_score(panel()) is None
    assert already_known.last_score(panel(label_time=DAYS).assign(severity=[3.0, 3, 3, 12, 12])) is None


def test_sites_and_devices_are_conditions_and_not_demographics():
    samples = panel(
        group=list("ffmmm"), site=list("ababa"), race=list("xxyyx"), **{AGE: [30, 30, 30, 51, 51]}
    )
    assert already_known.demographics(samples, ["sex", "site", "race"]).described == [
        "sex",
        "race",
        "age as a number",
    ]
    same = Pooled(("x",), np.ones((5, 1)), np.full(5, 9), np.full(5, 9))
    assert already_known.conditions(samples, {"voice": same}).described == ["site"]
    assert already_known.conditions(samples.drop(columns="site"), {"voice": same}) is None
    uneven = Pooled(("x",), np.ones((5, 1)), np.arange(5) + 9, np.full(5, 9))
    assert already_known.conditions(samples, {"voice": uneven}).described == [
        "length",
        "missing data",
        "site",
    ]


def gain_over_demographics(tmp_path, model_logit, age_effect=1.2):
    """600 people in five folds. Their risk rises with age and with a hidden state."""
    random, ids = np.random.default_rng(0), [f"p{number}" for number in range(600)]
    age, hidden, noise = random.normal(size=(3, 600))
    samples = pd.DataFrame({"sample_id": ids, "person_id": ids, "group": random.choice(["f", "m"], 600)})
    labels = random.random(600) < expit(age_effect * age + 1.2 * hidden)
    samples = samples.assign(label=labels.astype(int), **{AGE: 45 + 12 * age})
    sides = np.array(["test", "validation", "train", "train", "train"])
    known = baseline_inputs(Params(baselines=["demographics"]), samples, {}, tmp_path)["demographics"]
    scores, tested, together = expit(model_logit(age, hidden, noise)), [], []
    for number in range(5):
        splits = samples[["sample_id"]].assign(split=sides[(np.arange(600) - number) % 5], part=1)
        fold, keys = Fold.of(samples, splits), {"seed": 0, "fold": number}
        baseline = fit_baseline(known, fold, Params().fusion)
        joint = scores_together(known, baseline.scores, scores, fold, cross_fitted=True)
        together.append(joint.assign(method="ours", baseline="demographics", **keys))
        for method, own in {"demographics": baseline.scores, "ours": scores}.items():
            table = samples[["sample_id"]].assign(method=method, score=own, prediction=own > 0.5, **keys)
            tested.append(table[fold.split == "test"])
    (result,) = added_values(pd.concat(together), pd.concat(tested), samples, "ours")
    return result


def test_a_model_that_only_encodes_age_adds_nothing(tmp_path):
    result = gain_over_demographics(tmp_path, lambda age, hidden, noise: age + 0.3 * noise)
    assert result.model_auc.low > 0.6
    assert result.added.low <= 0 and result.added.high < 0.02


def test_a_model_weaker_than_the_baseline_can_still_add_to_it(tmp_path):
    result = gain_over_demographics(tmp_path, lambda age, hidden, noise: hidden + noise)
    assert result.model_auc.value < result.baseline_auc.value
    assert result.added.low > 0
    assert result.added.value == pytest.approx(result.together_auc.value - result.baseline_auc.value)


def test_noise_adds_nothing_to_a_baseline_at_chance(tmp_path):
    assert gain_over_demographics(tmp_path, lambda age, hidden, noise: noise, age_effect=0).added.low <= 0
