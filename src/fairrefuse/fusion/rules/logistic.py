"""The baseline without encoders: tuned logistic regression, on the inputs and people of `plus`."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import expit

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.linear import linear_logits
from fairrefuse.fusion.plus.experts import expert_inputs, fit_input_scalers
from fairrefuse.fusion.pooled_model import fit_logistic_cv
from fairrefuse.fusion.threshold import ARGMAX, best_balanced_threshold

ROWS = "cross_fit"
READS_CONSISTENCY = False


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return next(fit_each(evidence, targets, [settings], []))[0]


def fit_each(
    evidence: Evidence, targets: Targets, settings: Sequence[FusionSettings], left_out: Sequence[np.ndarray]
) -> Iterator[tuple[Arrays, np.ndarray, np.ndarray]]:
    """The state, and the rows' own scores and predictions, which are those of the cross-validation."""
    state = fit_input_scalers(evidence, targets)
    regression, logits = fit_logistic_cv(expert_inputs(state, evidence), targets)
    state |= regression
    scores = expit(logits)
    for each in settings:
        threshold = ARGMAX if each.threshold == "argmax" else best_balanced_threshold(scores, targets)
        yield state | {"threshold": np.array(threshold)}, scores, scores >= threshold


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return expit(linear_logits(state, expert_inputs(state, evidence)))
