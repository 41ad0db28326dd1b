"""The paper's referee network.

With two classes its loss is that of a logistic regression on each modality's positive probability
and consistency. That is solved to its optimum, so no learning rate or seed plays a part.
`RefNet.from_state` gives the result as a torch module.
"""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.logistic_regression import fit_logistic, probabilities


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return fit_logistic(_inputs(evidence), targets)


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return probabilities(state, _inputs(evidence))


def _inputs(evidence: Evidence) -> np.ndarray:
    return np.hstack([evidence.probabilities, evidence.consistency])
