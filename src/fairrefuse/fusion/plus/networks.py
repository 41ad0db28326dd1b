"""The encoders' logits as parts of the blend. They are held out only where `evidence.held_out`."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.evidence import Evidence


def fit(evidence: Evidence, targets: Targets, rows: np.ndarray) -> Arrays:
    """The networks were trained in an earlier stage. Only their centres are fitted here, among `rows`."""
    rows = rows[evidence.held_out[rows]]
    if len(set(targets.labels[rows])) < 2:
        return {"centres": np.zeros(evidence.logits.shape[1])}
    logits = evidence.logits[rows]
    weights = ~np.isnan(logits) * targets.take(rows).balanced().weights[:, None]
    return {"centres": (weights * np.nan_to_num(logits)).sum(axis=0) / weights.sum(axis=0).clip(1e-9)}


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    """[row, modality]: each logit about its centre, so that a missing modality adds nothing."""
    return np.nan_to_num(evidence.logits - state["centres"])
