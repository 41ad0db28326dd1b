"""A control that sees only how long each recording is. What it achieves is a shortcut, not detection."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.logistic_regression import fit_logistic, probabilities

ROWS = "cross_fit"
READS_LENGTH = True


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return fit_logistic(_log_lengths(evidence), targets)


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return probabilities(state, _log_lengths(evidence))


def _log_lengths(evidence: Evidence) -> np.ndarray:
    lengths = np.column_stack([pooled.frames for pooled in evidence.pooled.values()])
    return np.log(np.where(lengths > 0, lengths, np.nan))
