"""A baseline without encoders: logistic regression on every modality's pooled features."""

import numpy as np

from fairrefuse.core.fold import Targets
from fairrefuse.core.storage import Arrays
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.linear import linear_scores
from fairrefuse.fusion.pooled_model import design, fit_ridge, fit_scalers
from fairrefuse.params.fusion import FusionSettings

ROWS = "train"


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    scalers = fit_scalers(evidence)
    return {**scalers, **fit_ridge(design(scalers, evidence), targets)}


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return linear_scores(state, design(state, evidence))
