"""Calls everyone depressed: the floor that every method must clear."""

import numpy as np

from fairrefuse.core.fold import Targets
from fairrefuse.core.storage import Arrays
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.params.fusion import FusionSettings


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return {}


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return np.ones(len(evidence))
