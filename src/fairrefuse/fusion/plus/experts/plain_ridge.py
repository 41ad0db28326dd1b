"""Ridge regression on inputs that are only standardised. asinh flattens a tail, where the signal may be."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.scaling import LIMIT
from fairrefuse.fusion.plus.blend import standardise
from fairrefuse.fusion.plus.expert import Tune
from fairrefuse.fusion.plus.experts.ridge import prepare_ridges
from fairrefuse.fusion.plus.inputs import Inputs

HOLDS_ROWS = False


def prepare(inputs: Inputs, outcome: np.ndarray, targets: Targets) -> Tune:
    columns = inputs.uncompressed()
    scales = {
        "centres": np.average(columns, axis=0, weights=targets.shares),
        "gains": standardise(columns, targets)[1],
    }
    tune_ridge = prepare_ridges(
        _standard(scales, columns), [np.ones(columns.shape[1], dtype=bool)], outcome, targets
    )

    def tune(rows: np.ndarray) -> tuple[Arrays, np.ndarray]:
        state, held_out = tune_ridge(rows)
        return scales | state, held_out

    return tune


def score(state: Arrays, inputs: Inputs) -> np.ndarray:
    return _standard(state, inputs.uncompressed()) @ state["coefficients"][:-1] + state["coefficients"][-1]


def _standard(scales: Arrays, columns: np.ndarray) -> np.ndarray:
    return ((columns - scales["centres"]) * scales["gains"]).clip(-LIMIT, LIMIT).astype(np.float32)
