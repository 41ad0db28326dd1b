"""Logistic regression on the modalities' probabilities."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.linear import fit_linear, linear_scores

READS_CONSISTENCY = False


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return fit_linear(evidence.probabilities, targets)


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return linear_scores(state, evidence.probabilities)
