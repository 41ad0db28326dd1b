"""The baseline without encoders: tuned logistic regression, on the inputs and people of `plus`."""

import numpy as np
from scipy.special import expit

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.logistic_regression import fit_logistic_cv, probabilities
from fairrefuse.fusion.plus.inputs import Inputs, fit_scalers
from fairrefuse.fusion.rule import Refit
from fairrefuse.fusion.threshold import choose_threshold

ROWS = "cross_fit"
READS_CONSISTENCY = False


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return learn(evidence, targets, settings)[0]


def learn(evidence: Evidence, targets: Targets, settings: FusionSettings) -> tuple[Arrays, np.ndarray]:
    """The state, and held-out scores: the cross-validation that chooses the penalty gives those anyway."""
    scalers = fit_scalers(evidence, targets)
    regression, logits = fit_logistic_cv(Inputs.of(evidence, scalers).columns, targets)
    threshold = np.array(choose_threshold(expit(logits), targets, settings))
    return scalers | regression | {"threshold": threshold}, expit(logits)


def prepare(
    evidence: Evidence, targets: Targets, settings: FusionSettings, learnt: tuple[Arrays, np.ndarray]
) -> Refit:
    state, held_out = learnt
    return lambda rows, settings: (dict(state), held_out)


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return probabilities(state, Inputs.of(evidence, state).columns)
