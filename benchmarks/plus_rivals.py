"""fairlearn and OxonFair, in place of fairrefuse_plus's erasure and threshold.

Both get its base model: the same blended, smoothed, out-of-fold scores of the same fitting rows.
"""

import numpy as np
import oxonfair
from oxonfair import group_metrics
from scipy.special import expit

from fairrefuse.core.fold import Targets
from fairrefuse.core.storage import Arrays
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus.discriminant import discriminate
from fairrefuse.fusion.pooled_model import design
from fairrefuse.fusion.rules import plus, threshold_optimizer

# OxonFair takes a bound on the mean gap of the two rates.
EQUALISED_ODDS_BOUND = 0.02


def rival_predictions(
    state: Arrays, fitting: Evidence, targets: Targets, test: Evidence, test_groups: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    fitted = expit(plus._smoothed(state, state["bank_logits"], state["bank_points"], targets.people))
    unerased = {**state, "offsets": 0 * state["offsets"], "calibration": np.array([1.0, 0.0])}
    scores = plus.score(unerased, test)

    chances = threshold_optimizer.decide(threshold_optimizer.fit_cuts(fitted, targets), scores, test_groups)

    def columns(scores: np.ndarray, evidence: Evidence) -> np.ndarray:
        inferred = expit(discriminate(state["group_model"], design(state, evidence)))
        return np.column_stack([1 - scores, scores, inferred / inferred.sum(axis=1, keepdims=True)])

    data = oxonfair.DataDict(targets.labels, columns(fitted, fitting), targets.groups)
    fair = oxonfair.FairPredictor(lambda x: x[:, :2].copy(), data, inferred_groups=lambda x: x[:, 2:].copy())
    fair.fit(group_metrics.balanced_accuracy, group_metrics.equalized_odds, EQUALISED_ODDS_BOUND)
    return {
        "ThresholdOptimizer": np.random.default_rng(seed).random(len(chances)) < chances,
        "OxonFair": np.asarray(fair.predict({"data": columns(scores, test)})),
    }
