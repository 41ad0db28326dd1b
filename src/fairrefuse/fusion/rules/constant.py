"""Calls everyone depressed: the floor that every method must clear."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return {}


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return np.ones(len(evidence))
