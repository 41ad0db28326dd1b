"""Moving a logit towards those of its nearest fitted samples, which raises consistency."""

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.neighbours import nearest, neighbour_mean
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.pooled_model import design

NEIGHBOURS = 25
# In a small cohort 25 neighbours are a large part of everyone, and their mean says little.
PEOPLE_PER_NEIGHBOUR = 20
# The bank is thinned to this size, so that the search does not grow with the square of the cohort.
MOST_BANK_ROWS = 5000


def fit_bank(scalers: Arrays, evidence: Evidence, targets: Targets) -> tuple[Arrays, slice, np.ndarray]:
    """The bank's state, its rows, and each fitted row's neighbours in it, of other people."""
    places, rows = _places(scalers, evidence), slice(None, None, -(-len(evidence) // MOST_BANK_ROWS))
    k = int(np.clip(round(targets.shares.sum() / PEOPLE_PER_NEIGHBOUR), 1, NEIGHBOURS))
    found = nearest(places, places[rows], k, query_people=targets.people, bank_people=targets.people[rows])
    return {"bank_points": places[rows], "neighbours": np.array(k)}, rows, found


def smooth(state: Arrays, logits: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    pull = np.nan_to_num(neighbour_mean(state["bank_logits"], neighbours) - logits)
    return logits + state["smoothing"] * pull


def smooth_new(state: Arrays, logits: np.ndarray, evidence: Evidence) -> np.ndarray:
    if "bank_points" not in state:
        return logits
    places = _places(state, evidence)
    return smooth(state, logits, nearest(places, state["bank_points"], int(state["neighbours"])))


def _places(scalers: Arrays, evidence: Evidence) -> np.ndarray:
    return design(scalers, evidence, gaps=False).astype(np.float32)
