"""The logistic regression that the fitted rules share, so that they differ only in their inputs."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets

# Weak, but it keeps the fit finite when a few validation people happen to be separable.
RIDGE = 0.1


def fit_linear(inputs: np.ndarray, targets: Targets, *, ridge: float = RIDGE) -> Arrays:
    """Minimise weighted cross-entropy + ridge |w|^2 / 2. A missing input takes its mean over these rows."""
    seen = ~np.isnan(inputs)
    fill = np.nansum(inputs, axis=0, dtype=np.float64) / np.maximum(seen.sum(axis=0), 1)
    state = {"fill": fill, "weights": np.zeros(inputs.shape[1]), "bias": np.zeros(())}
    if len(set(targets.labels)) < 2:
        return state
    # Not scikit-learn's solver, whose import takes longer than all of a study's fits.
    columns = np.column_stack([filled(state, inputs) - fill, np.ones(len(inputs))])
    signs, penalties = 1 - 2 * targets.labels, np.append(np.full(len(fill), ridge), 0)
    total = targets.weights.sum()

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins = signs * (columns @ weights)
        loss = targets.weights @ np.logaddexp(0, margins) + penalties @ weights**2 / 2
        gradient = (targets.weights * signs * expit(margins)) @ columns + penalties * weights
        return loss / total, gradient / total

    options = {"gtol": 1e-8, "ftol": 0, "maxiter": 2000}
    found = minimize(cost, np.zeros(len(penalties)), jac=True, method="L-BFGS-B", options=options).x
    return {**state, "weights": found[:-1], "bias": np.array(found[-1] - fill @ found[:-1])}


def filled(state: Arrays, inputs: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(inputs), state["fill"], inputs)


def linear_logits(state: Arrays, inputs: np.ndarray) -> np.ndarray:
    return filled(state, inputs) @ state["weights"] + state["bias"]


def linear_scores(state: Arrays, inputs: np.ndarray) -> np.ndarray:
    return expit(linear_logits(state, inputs))
