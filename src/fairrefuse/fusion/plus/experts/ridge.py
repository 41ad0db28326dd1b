"""Ridge regressions: on all columns, on the means, on the summaries, and on each modality alone."""

import numpy as np
from scipy.special import softmax

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.blend import informative_weights, standardise
from fairrefuse.fusion.plus.expert import Tune
from fairrefuse.fusion.plus.inputs import Inputs
from fairrefuse.fusion.plus.left_out_ridge import PENALTIES, fit_ridges

# The prior on a penalty is log-normal. Depression's signs are weak, so it leans to heavy ones.
LIKELIEST_PENALTY, PENALTY_FACTOR = 16.0, 4.0
# Scores of left-out people are not independent, so their likelihood counts by half.
TEMPERING = 0.5


def prepare(inputs: Inputs, outcomes: np.ndarray, targets: Targets) -> Tune:
    subsets = _subsets(inputs)
    coefficients = np.zeros((len(subsets), len(PENALTIES), inputs.columns.shape[1] + 1, outcomes.shape[1]))
    held_out = np.zeros((len(subsets), len(PENALTIES), *outcomes.shape))
    for part, subset in enumerate(subsets):
        columns = inputs.columns if subset.all() else inputs.columns.compress(subset, axis=1)
        coefficients[part][:, np.append(subset, True)], held_out[part] = fit_ridges(
            columns, outcomes, targets
        )

    def tune(rows: np.ndarray) -> tuple[Arrays, np.ndarray]:
        weights = np.array([_penalty_weights(scores[:, rows, 0], targets.take(rows)) for scores in held_out])
        averaged = np.einsum("sp,spco->cso", weights, coefficients)
        return {"coefficients": averaged}, np.einsum("sp,spro->rso", weights, held_out)

    return tune


def score(state: Arrays, inputs: Inputs) -> np.ndarray:
    return np.tensordot(inputs.columns, state["coefficients"][:-1], axes=1) + state["coefficients"][-1]


def _subsets(inputs: Inputs) -> list[np.ndarray]:
    """Masks of the columns of each regression, without repeats. The first takes all."""
    by_modality = (inputs.modality == index for index in range(len(inputs.evidence.pooled)))
    masks = [mask for mask in (~inputs.is_summary, inputs.is_summary, *by_modality) if mask.any()]
    return list({mask.tobytes(): mask for mask in [np.ones_like(inputs.is_summary), *masks]}.values())


def _penalty_weights(held_out: np.ndarray, targets: Targets) -> np.ndarray:
    """Weights for [penalty, row] scores, by their posterior. Picking one is noisier in a small cohort."""
    gains, _, correlations = standardise(held_out.T, targets)
    rows = informative_weights(held_out[correlations.argmax()], targets).sum()
    likelihood = -rows / 2 * np.log1p(-np.square(correlations))
    prior = -np.square(np.log(PENALTIES / LIKELIEST_PENALTY) / np.log(PENALTY_FACTOR)) / 2
    return softmax(TEMPERING * likelihood + prior) * gains
