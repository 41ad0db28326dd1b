"""Calls everyone depressed: the floor that every method must clear."""

import numpy as np

from fairrefuse.fusion.evidence import Evidence
from fairrefuse.params.fusion import FusionSettings
from fairrefuse.roster import Targets
from fairrefuse.storage import Arrays


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return {}


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return np.ones(len(evidence))
