"""Logistic regression on the modalities' probabilities."""

import numpy as np

from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.linear import fit_linear, linear_scores
from fairrefuse.params.fusion import FusionSettings
from fairrefuse.roster import Targets
from fairrefuse.storage import Arrays


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return fit_linear(evidence.probabilities, targets)


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return linear_scores(state, evidence.probabilities)
