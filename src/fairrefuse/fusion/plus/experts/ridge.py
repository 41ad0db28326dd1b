"""Ridge regressions: on all columns, on the means, on the summaries, and on each modality alone."""

import numpy as np
from scipy.special import softmax

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.blend import correlations_with, standardise
from fairrefuse.fusion.plus.expert import Tune
from fairrefuse.fusion.plus.inputs import Inputs
from fairrefuse.fusion.plus.left_out_ridge import PENALTIES, fit_ridges

# The prior on a penalty is log-normal. Depression's signs are weak, so it leans to heavy ones.
LIKELIEST_PENALTY, PENALTY_FACTOR = 16.0, 4.0
# Scores of left-out people are not independent, so their likelihood counts by half.
TEMPERING = 0.5

HOLDS_ROWS = False


def prepare(inputs: Inputs, outcome: np.ndarray, targets: Targets) -> Tune:
    return prepare_ridges(inputs.columns, _subsets(inputs), outcome, targets)


def score(state: Arrays, inputs: Inputs) -> np.ndarray:
    return inputs.columns @ state["coefficients"][:-1] + state["coefficients"][-1]


def prepare_ridges(
    columns: np.ndarray, subsets: list[np.ndarray], outcome: np.ndarray, targets: Targets
) -> Tune:
    """A part for each mask in `subsets`. The coefficients are [column + 1, part], with the bias last."""
    coefficients = np.zeros((len(subsets), len(PENALTIES), columns.shape[1] + 1))
    held_out = np.zeros((len(subsets), len(PENALTIES), len(outcome)))
    for part, subset in enumerate(subsets):
        chosen = columns if subset.all() else columns.compress(subset, axis=1)
        slopes, scores = fit_ridges(chosen, outcome[:, None], targets)
        coefficients[part][:, np.append(subset, True)], held_out[part] = slopes[..., 0], scores[..., 0]

    def tune(rows: np.ndarray) -> tuple[Arrays, np.ndarray]:
        tuning = outcome[rows], targets.take(rows)
        weights = np.array([_penalty_weights(scores[:, rows].T, *tuning) for scores in held_out])
        averaged = np.einsum("sp,spc->cs", weights, coefficients)
        return {"coefficients": averaged}, np.einsum("sp,spr->rs", weights, held_out)

    return tune


def _subsets(inputs: Inputs) -> list[np.ndarray]:
    """Masks of the columns of each regression, without repeats. The first takes all."""
    by_modality = (inputs.modality == index for index in range(len(inputs.evidence.pooled)))
    masks = [mask for mask in (~inputs.is_summary, inputs.is_summary, *by_modality) if mask.any()]
    return list({mask.tobytes(): mask for mask in [np.ones_like(inputs.is_summary), *masks]}.values())


def _penalty_weights(held_out: np.ndarray, outcome: np.ndarray, targets: Targets) -> np.ndarray:
    """Weights for [row, penalty] scores, by their posterior. Picking one is noisier in a small cohort."""
    standard, gains = standardise(held_out, targets)
    correlations, weights = correlations_with(outcome, standard, targets)
    likelihood = -weights.sum() / 2 * np.log1p(-np.square(correlations))
    prior = -np.square(np.log(PENALTIES / LIKELIEST_PENALTY) / np.log(PENALTY_FACTOR)) / 2
    return softmax(TEMPERING * likelihood + prior) * gains
