"""The encoders' logits, one part for each modality. They are held out only where `evidence.held_out`."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.expert import Tune
from fairrefuse.fusion.plus.inputs import Inputs

HOLDS_ROWS = False


def prepare(inputs: Inputs, outcome: np.ndarray, targets: Targets) -> Tune:
    """The networks were trained in an earlier stage. Only their centres are fitted here."""

    def tune(rows: np.ndarray) -> tuple[Arrays, np.ndarray]:
        rows = rows[inputs.evidence.held_out[rows]]
        logits, state = inputs.evidence.logits[rows], {"centres": np.zeros(inputs.evidence.logits.shape[1])}
        if len(set(targets.labels[rows])) == 2:
            weights = ~np.isnan(logits) * targets.take(rows).balanced().weights[:, None]
            state["centres"] = (weights * np.nan_to_num(logits)).sum(axis=0) / weights.sum(axis=0).clip(1e-9)
        return state, score(state, inputs)

    return tune


def score(state: Arrays, inputs: Inputs) -> np.ndarray:
    """Each logit about its centre, so that a missing modality adds nothing."""
    return np.nan_to_num(inputs.evidence.logits - state["centres"])
