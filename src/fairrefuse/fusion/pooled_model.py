"""The pooled inputs of all modalities as one design matrix, and a ridge regression on it."""

import numpy as np

from fairrefuse.core.fold import Targets
from fairrefuse.core.scaling import Scaler
from fairrefuse.core.storage import Arrays, nest, unnest
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.linear import fit_linear, linear_logits
from fairrefuse.fusion.protocol import folds_by_person

# Per person, so that the grid suits any cohort's size.
RIDGES = (0.003, 0.03, 0.3, 3.0)


def fit_scalers(evidence: Evidence) -> Arrays:
    scalers = (Scaler.fit(pooled.means).arrays() for pooled in evidence.pooled.values())
    return {
        name: it
        for index, arrays in enumerate(scalers)
        for name, it in nest(f"scaler{index}", arrays).items()
    }


def design(state: Arrays, evidence: Evidence, *, gaps: bool = True) -> np.ndarray:
    transform = Scaler.transform_with_gaps if gaps else Scaler.transform
    blocks = [
        transform(Scaler(**unnest(f"scaler{index}", state)), pooled.means)
        for index, pooled in enumerate(evidence.pooled.values())
    ]
    return np.hstack(blocks, dtype=np.float64)


def fit_ridge(inputs: np.ndarray, targets: Targets) -> tuple[Arrays, np.ndarray]:
    """Logistic regression at the ridge with the least cross-validated loss, and its out-of-fold logits."""
    ridges = np.multiply(RIDGES, targets.weights.sum())
    logits = np.zeros((len(ridges), len(inputs)))
    for held_out in folds_by_person(targets):
        rest = np.setdiff1d(np.arange(len(inputs)), held_out)
        for index, ridge in enumerate(ridges):
            state = fit_linear(inputs[rest], targets.take(rest), ridge=ridge)
            logits[index, held_out] = linear_logits(state, inputs[held_out])
    best = (np.logaddexp(0, logits * (1 - 2 * targets.labels)) @ targets.weights).argmin()
    return fit_linear(inputs, targets, ridge=ridges[best]), logits[best]
