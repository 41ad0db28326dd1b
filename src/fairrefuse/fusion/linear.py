"""The logistic regression that the fitted rules share, so that they differ only in their inputs."""

import numpy as np
from scipy.special import expit

from fairrefuse.core.fold import Targets
from fairrefuse.core.storage import Arrays

# Weak, but it keeps the fit finite when a few validation people happen to be separable.
RIDGE = 0.1


def fit_linear(inputs: np.ndarray, targets: Targets, *, ridge: float = RIDGE) -> Arrays:
    """Minimise weighted cross-entropy + ridge |w|^2 / 2. A missing input takes its mean over these rows."""
    seen = ~np.isnan(inputs)
    fill = np.nansum(inputs, axis=0, dtype=np.float64) / np.maximum(seen.sum(axis=0), 1)
    state = {"fill": fill, "weights": np.zeros(inputs.shape[1]), "bias": np.zeros(())}
    if len(set(targets.labels)) < 2:
        return state
    from sklearn.linear_model import LogisticRegression  # late: scoring needs none of it

    model = LogisticRegression(C=1 / ridge, tol=1e-7, max_iter=2000)
    model.fit(filled(state, inputs), targets.labels, sample_weight=targets.weights)
    return {**state, "weights": model.coef_[0], "bias": np.array(model.intercept_[0])}


def filled(state: Arrays, inputs: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(inputs), state["fill"], inputs)


def linear_logits(state: Arrays, inputs: np.ndarray) -> np.ndarray:
    return filled(state, inputs) @ state["weights"] + state["bias"]


def linear_scores(state: Arrays, inputs: np.ndarray) -> np.ndarray:
    return expit(linear_logits(state, inputs))
