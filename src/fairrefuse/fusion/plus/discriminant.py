"""Ridge discriminants on pooled inputs. They solve in closed form, so cross-validating them is cheap."""

import numpy as np

from fairrefuse.core.fold import Targets
from fairrefuse.fusion.plus.blend import apply_blend, fit_blend
from fairrefuse.fusion.protocol import folds_by_person

RIDGES = np.array([0.01, 0.1, 0.3, 1.0, 3.0, 10.0])


def fit_discriminant(
    inputs: np.ndarray, outcomes: np.ndarray, weights: np.ndarray, targets: Targets
) -> tuple[np.ndarray, np.ndarray]:
    """Predict each 0/1 column of `outcomes`, at the ridge with the least cross-validated error.

    Returns [input + 1, outcome] coefficients of the logits, the bias last, and the out-of-fold logits.
    """
    unseen = np.zeros((len(RIDGES), *outcomes.shape))
    for fold in folds_by_person(targets):
        rest = np.setdiff1d(np.arange(len(inputs)), fold)
        unseen[:, fold] = discriminate(_solve(inputs[rest], outcomes[rest], weights[rest]), inputs[fold])
    best = (np.square(unseen - outcomes).sum(axis=2) @ weights).argmin()
    coefficients, logits = _solve(inputs, outcomes, weights)[best], unseen[best]
    for column, outcome in enumerate(outcomes.T):
        # Least squares estimates a probability, whose log odds rise about 4 times as fast.
        scores = 4 * (logits[:, [column]] - 0.5)
        slope, bias = link = fit_blend(scores, outcome, weights, prior=1, spread=1)
        logits[:, column] = apply_blend(link, scores)
        coefficients[:, column] *= 4 * slope
        coefficients[-1, column] += bias - 2 * slope
    return coefficients, logits


def discriminate(coefficients: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return np.column_stack([inputs, np.ones(len(inputs))]) @ coefficients


def _solve(inputs: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted ridge regression at every ridge, as [ridge, input + 1, outcome]."""
    shares = weights / weights.sum()
    input_mean, outcome_mean = shares @ inputs, shares @ outcomes
    left, right = (np.sqrt(shares)[:, None] * it for it in (inputs - input_mean, outcomes - outcome_mean))
    # Decompose whichever Gram matrix is smaller: deep features can far outnumber the people.
    if wide := left.shape[1] > left.shape[0]:
        spectrum, basis = np.linalg.eigh(left @ left.T)
    else:
        spectrum, basis = np.linalg.eigh(left.T @ left)
    solved = basis @ (basis.T @ (right if wide else left.T @ right) / (spectrum + RIDGES[:, None])[..., None])
    slopes = left.T @ solved if wide else solved
    return np.concatenate([slopes, (outcome_mean - input_mean @ slopes)[:, None]], axis=1)
