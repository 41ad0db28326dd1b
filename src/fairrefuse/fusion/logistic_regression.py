"""The logistic regressions that the rules share, so that they differ only in their inputs.

They are not scikit-learn's, whose import takes longer than all of a study's fits.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.inner_folds import folds_by_person

# Weak, but it keeps the fit finite when a few validation people happen to be separable.
RIDGE = 0.1
# Per person, so that the grid suits any cohort's size.
RIDGES = (0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
CURVATURE = 0.15  # a typical p(1 - p). It sets only how fast the solver converges


def fit_logistic(inputs: np.ndarray, targets: Targets, *, ridge: float = RIDGE) -> Arrays:
    """Minimise weighted cross-entropy + ridge |w|^2 / 2. A missing input takes its mean over these rows."""
    seen = ~np.isnan(inputs)
    fill = np.nansum(inputs, axis=0, dtype=np.float64) / np.maximum(seen.sum(axis=0), 1)
    state = {"fill": fill, "weights": np.zeros(inputs.shape[1]), "bias": np.zeros(())}
    if len(set(targets.labels)) < 2:
        return state
    columns = np.column_stack([np.where(seen, inputs, fill) - fill, np.ones(len(inputs))])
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


def probabilities(state: Arrays, inputs: np.ndarray) -> np.ndarray:
    """Each row's chance of a positive label, from the state of either fit."""
    return expit(np.where(np.isnan(inputs), state["fill"], inputs) @ state["weights"] + state["bias"])


def fit_logistic_cv(inputs: np.ndarray, targets: Targets) -> tuple[Arrays, np.ndarray]:
    """Logistic regression at the ridge with the least cross-validated loss, as `fit_logistic` would give it.

    Returns its state, and each row's logit from the fold that held it out.
    """
    inputs = inputs.astype(np.float64)
    state = {"fill": inputs.mean(axis=0), "weights": np.zeros(inputs.shape[1]), "bias": np.zeros(())}
    if len(set(targets.labels)) < 2:
        return state, np.zeros(len(inputs))
    # The penalty does not change under a rotation. In this basis the Hessian is nearly diagonal.
    shares = targets.weights / targets.weights.sum()
    centre = shares @ inputs
    scaled = (inputs - centre) * np.sqrt(shares)[:, None]
    wide = inputs.shape[1] > len(inputs)
    spectrum, basis = np.linalg.eigh(scaled @ scaled.T if wide else scaled.T @ scaled)
    spectrum, basis = spectrum[spectrum > 1e-10], basis[:, spectrum > 1e-10]
    basis = scaled.T @ basis / np.sqrt(spectrum) if wide else basis
    del scaled
    rotated = np.column_stack([inputs @ basis - centre @ basis, np.ones(len(inputs))])

    ridges, folds = np.array(RIDGES), folds_by_person(targets)
    held_out = np.zeros((len(inputs), len(folds)), dtype=bool)
    for fold, rows in enumerate(folds):
        held_out[rows, fold] = True
    held_out, signs = held_out.repeat(len(ridges), axis=1), 1 - 2 * targets.labels[:, None]
    tried = _solve(rotated, signs, shares[:, None] * ~held_out, np.tile(ridges, len(folds)), spectrum, 1e-4)
    logits = rotated @ tried
    losses = shares @ (np.logaddexp(0, signs * logits) * held_out)
    best = losses.reshape(-1, len(ridges)).sum(axis=0).argmin()
    solution = _solve(rotated, signs, shares[:, None], ridges[[best]], spectrum, 1e-8)[:, 0]
    weights = basis @ solution[:-1]
    state |= {"weights": weights, "bias": np.array(solution[-1] - centre @ weights)}
    return state, (logits * held_out)[:, best :: len(ridges)].sum(axis=1)


def _solve(
    inputs: np.ndarray,
    signs: np.ndarray,
    shares: np.ndarray,
    ridges: np.ndarray,
    spectrum: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Several regressions at once, one for each column of `shares`, as [input, regression].

    Together they take matrix products, which are several times as fast as one regression after another.
    """
    penalties = np.outer(np.append(np.ones(len(spectrum)), 0), ridges)
    steps = (CURVATURE * np.append(spectrum, 1)[:, None] + penalties) ** -0.5

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = steps * flat.reshape(steps.shape)
        margins = signs * (inputs @ weights)
        wrong = expit(margins)
        losses = np.maximum(margins, 0) - np.log(np.maximum(wrong, 1 - wrong))
        gradient = inputs.T @ (shares * signs * wrong) + penalties * weights
        return (shares * losses).sum() + (penalties * weights**2).sum() / 2, (steps * gradient).ravel()

    if not steps.size:
        return steps
    options = {"gtol": tolerance, "ftol": 0, "maxiter": 500}
    found = minimize(cost, np.zeros(steps.size), jac=True, method="L-BFGS-B", options=options)
    return steps * found.x.reshape(steps.shape)
