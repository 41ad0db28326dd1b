"""The class with the highest probability in any modality: the most confident one decides."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence

READS_CONSISTENCY = False


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    """Someone with no modality at all gets the fitting rows' prior."""
    return {"prior": np.array(np.average(targets.labels, weights=targets.weights))}


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    surest = np.nan_to_num(np.abs(evidence.logits), nan=-1).argmax(axis=1)
    scores = evidence.probabilities[np.arange(len(evidence)), surest]
    return np.where(np.isnan(scores), state["prior"], scores)
