"""Logistic regression on the modalities' probabilities."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.logistic_regression import fit_logistic, probabilities

READS_CONSISTENCY = False


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return fit_logistic(evidence.probabilities, targets)


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return probabilities(state, evidence.probabilities)
