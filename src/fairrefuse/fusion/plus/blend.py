"""A logistic blend of logits, held near a prior so that a handful of people cannot wreck it."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

# A floor above zero keeps the ranking when the few held-out people happen to contradict it.
LOWEST_WEIGHT = 0.02
BIAS_SPREAD = 5.0


def fit_blend(
    logits: np.ndarray, labels: np.ndarray, weights: np.ndarray, *, prior: float, spread: float
) -> np.ndarray:
    """The most probable positive weights for [row, expert] `logits`, then a bias, under a normal prior."""
    inputs = np.column_stack([logits, np.ones(len(logits))])
    experts = logits.shape[1]
    centre, precision = np.append([prior] * experts, 0.0), np.append([spread] * experts, BIAS_SPREAD) ** -2

    def cost(blend: np.ndarray) -> tuple[float, np.ndarray]:
        blended, pull = inputs @ blend, precision * (blend - centre)
        loss = weights @ (np.logaddexp(0, blended) - labels * blended) + pull @ (blend - centre) / 2
        return loss, inputs.T @ (weights * (expit(blended) - labels)) + pull

    bounds = [(LOWEST_WEIGHT, None)] * experts + [(None, None)]
    return minimize(cost, centre, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12).x


def apply_blend(blend: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return logits @ blend[:-1] + blend[-1]
