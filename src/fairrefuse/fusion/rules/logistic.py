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
    return prepare(evidence, targets, settings)(np.arange(len(evidence)), settings)[0]


def prepare(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Refit:
    """The cross-validation that chooses the penalty already scores each row without its person."""
    scalers = fit_scalers(evidence, targets)
    regression, logits = fit_logistic_cv(Inputs.of(evidence, scalers).columns, targets)
    threshold = np.array(choose_threshold(expit(logits), targets, settings))
    return lambda rows, settings: (scalers | regression | {"threshold": threshold}, expit(logits))


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return probabilities(state, Inputs.of(evidence, state).columns)
