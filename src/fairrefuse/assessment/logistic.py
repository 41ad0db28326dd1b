"""A small logistic regression whose standard errors take people as the unit.

Not statsmodels', which would add a second to every report. The tests hold this one to it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, stdtrit

from fairrefuse.assessment.intervals import ALPHA
from fairrefuse.assessment.predictions import Predictions

# Newton's method needs about six. Where the classes are separated, it never settles.
MOST_STEPS = 25
SETTLED = 1e-8
SINGULAR = 1e10


@dataclass(frozen=True)
class LogisticFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    degrees_of_freedom: int

    def critical_t(self, comparisons: int = 1) -> float:
        return float(stdtrit(self.degrees_of_freedom, 1 - ALPHA / (2 * comparisons)))

    def interval(self, index: int) -> np.ndarray:
        """One coefficient's value, low and high."""
        margin = self.critical_t() * np.sqrt(self.covariance[index, index])
        return self.coefficients[index] + margin * np.array([0, -1, 1])


def fit_logistic(
    rows: Predictions, outcome: np.ndarray, *predictors: np.ndarray, offset: np.ndarray | float = 0.0
) -> LogisticFit | None:
    """Regress `outcome` on an intercept and the predictors. None if there is no finite fit.

    The covariance is Mancl and DeRouen's: the sum of the changes from leaving out each person in turn.
    It keeps its coverage on a few dozen people, where the plain sandwich is too narrow.
    """
    design = np.column_stack([np.ones(len(outcome)), *predictors])
    people, terms = rows.size().people, design.shape[1]
    if people <= terms or (coefficients := _maximise(design, outcome, rows.weight, offset)) is None:
        return None
    fitted = expit(design @ coefficients + offset)
    person = np.unique(rows.person, return_inverse=True)[1]
    gradient, curvature = np.zeros((people, terms)), np.zeros((people, terms, terms))
    np.add.at(gradient, person, design * (rows.weight * (outcome - fitted))[:, None])
    np.add.at(
        curvature, person, np.einsum("r,ri,rj->rij", rows.weight * fitted * (1 - fitted), design, design)
    )
    others = curvature.sum(axis=0) - curvature
    if np.linalg.det(others).min() < np.linalg.det(curvature.sum(axis=0)) / SINGULAR:  # one person decides it
        return None
    changes = np.linalg.solve(others, gradient[..., None])[..., 0]
    return LogisticFit(coefficients, changes.T @ changes, people - terms)


def _maximise(
    design: np.ndarray, outcome: np.ndarray, weight: np.ndarray, offset: np.ndarray | float
) -> np.ndarray | None:
    def likelihood(coefficients: np.ndarray) -> float:
        return weight @ log_expit(np.where(outcome, 1, -1) * (design @ coefficients + offset))

    coefficients = np.zeros(design.shape[1])
    for _ in range(MOST_STEPS):
        fitted = expit(design @ coefficients + offset)
        curvature = design.T * (weight * fitted * (1 - fitted)) @ design
        if np.linalg.cond(curvature) > SINGULAR:
            return None
        step = np.linalg.solve(curvature, design.T @ (weight * (outcome - fitted)))
        if np.abs(step).max() < SETTLED:
            return coefficients + step
        # From a poor start, such as a large offset, the full step overshoots.
        while np.abs(step).max() > 0.5 and likelihood(coefficients + step) < likelihood(coefficients):
            step /= 2
        coefficients += step
    return None
