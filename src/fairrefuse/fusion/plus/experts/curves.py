"""Ridge regression on a broken line for each feature, which finds a U such as that of hours of sleep."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.expert import Tune
from fairrefuse.fusion.plus.experts.ridge import prepare_ridges
from fairrefuse.fusion.plus.inputs import Inputs

HOLDS_ROWS = False
KNOTS = (-1.0, 0.0, 1.0)  # in standard deviations
# With more columns only the means are bent, and with more means, as in an embedding, nothing is.
MOST_COLUMNS = 200


def prepare(inputs: Inputs, outcome: np.ndarray, targets: Targets) -> Tune:
    if not (columns := _bent(inputs)).shape[1]:
        return lambda rows: ({"coefficients": np.zeros((1, 0))}, np.zeros((len(outcome), 0)))
    return prepare_ridges(columns, [np.ones(columns.shape[1], dtype=bool)], outcome, targets)


def score(state: Arrays, inputs: Inputs) -> np.ndarray:
    return _bent(inputs) @ state["coefficients"][:-1] + state["coefficients"][-1]


def _bent(inputs: Inputs) -> np.ndarray:
    columns = inputs.columns
    if columns.shape[1] > MOST_COLUMNS:
        columns = columns[:, ~inputs.is_summary]
    if columns.shape[1] > MOST_COLUMNS:
        return columns[:, :0]
    return np.hstack([columns, *(np.abs(columns - knot) for knot in KNOTS)])
