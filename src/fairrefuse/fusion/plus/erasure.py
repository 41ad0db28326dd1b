"""Conditional erasure: take from a logit what the inferred group adds to it, among people of one label."""

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from fairrefuse.core.fold import Targets

# Both in standard deviations of the logit within a label.
SOFTNESS = 0.3
PRIOR_SPREAD = 1.0


def fit_erasure(logits: np.ndarray, inferred: np.ndarray, targets: Targets, cut: float) -> np.ndarray:
    """Offsets b for which `logits - inferred @ b` passes `cut` equally often in each group, given the label.

    `inferred` is [row, group], each group's centred probability. The groups' gaps, counted in
    standard errors, are minimised against a normal prior on b. So a tiny group, or one that the
    features do not reveal, gets little offset. All are then shrunk by the share of the gain that
    chance alone would give, which leaves nothing where there is no gap.
    """
    groups = inferred.shape[1]
    cells = [(targets.membership * targets.shares[:, None]) * (targets.labels == y)[:, None] for y in (0, 1)]
    cells = [cell for cell in cells if (cell.sum(axis=0) > 0).sum() > 1]
    scale = np.sqrt(np.mean([_variance(logits, cell.sum(axis=1)) for cell in cells])) if cells else 0.0
    if scale < 1e-6:
        return np.zeros(groups)

    def decisions(offsets: np.ndarray) -> np.ndarray:
        return expit(((logits - cut) / scale - inferred @ offsets) / SOFTNESS)

    noise = [np.sqrt(max(_variance(decisions(np.zeros(groups)), cell.sum(axis=1)), 1e-4)) for cell in cells]

    def residuals(offsets: np.ndarray) -> np.ndarray:
        passed, gaps = decisions(offsets), []
        for cell, spread in zip(cells, noise, strict=True):
            sizes, totals = cell.sum(axis=0), passed @ cell
            excess = totals - sizes * totals.sum() / sizes.sum()
            gaps.append(np.divide(excess, np.sqrt(sizes) * spread, out=np.zeros(groups), where=sizes > 0))
        return np.concatenate([*gaps, offsets / PRIOR_SPREAD])

    solution = least_squares(residuals, np.zeros(groups))
    gain = np.square(residuals(np.zeros(groups))).sum() - 2 * solution.cost
    return solution.x * scale * (1 - (groups - 1) / max(gain, groups - 1))


def _variance(values: np.ndarray, weights: np.ndarray) -> float:
    return float(np.average(np.square(values - np.average(values, weights=weights)), weights=weights))
