"""Moving a logit towards those of its nearest fitted samples, which raises consistency."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairrefuse.base.storage import Arrays, unnest
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.neighbours import nearest, neighbour_mean
from fairrefuse.cohort.scaling import Scaler
from fairrefuse.fusion.evidence import Evidence

NEIGHBOURS = 25
# In a small cohort 25 neighbours are a large part of everyone, and their mean says little.
PEOPLE_PER_NEIGHBOUR = 20
# The bank is thinned to this size, so that the search does not grow with the square of the cohort.
MOST_BANK_ROWS = 5000


@dataclass(frozen=True)
class Neighbourhood:
    """The fitted rows that form the bank, and each fitted row's neighbours in it, of other people."""

    rows: slice
    points: np.ndarray
    neighbours: np.ndarray  # [row, k]

    @classmethod
    def find(cls, scalers: Arrays, evidence: Evidence, targets: Targets) -> Self:
        points, rows = _points(scalers, evidence), slice(None, None, -(-len(evidence) // MOST_BANK_ROWS))
        k = int(np.clip(round(targets.shares.sum() / PEOPLE_PER_NEIGHBOUR), 1, NEIGHBOURS))
        found = nearest(
            points, points[rows], k, query_people=targets.people, bank_people=targets.people[rows]
        )
        return cls(rows, points[rows], found)

    def state(self, logits: np.ndarray, share: float) -> Arrays:
        """What a model needs in order to move `share` of the way to the fitted rows' `logits`."""
        sizes = {"neighbours": np.array(self.neighbours.shape[1]), "smoothing": np.array(share)}
        return {"bank_points": self.points, "bank_logits": logits[self.rows], **sizes}


def smooth(state: Arrays, logits: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    pull = np.nan_to_num(neighbour_mean(state["bank_logits"], neighbours) - logits)
    return logits + state["smoothing"] * pull


def smooth_new(state: Arrays, logits: np.ndarray, evidence: Evidence) -> np.ndarray:
    """The logits of new samples, smoothed if `state` has a bank."""
    if "bank_points" not in state:
        return logits
    points = _points(state, evidence)
    return smooth(state, logits, nearest(points, state["bank_points"], int(state["neighbours"])))


def _points(scalers: Arrays, evidence: Evidence) -> np.ndarray:
    means = enumerate(pooled.means for pooled in evidence.pooled.values())
    return np.hstack(
        [Scaler(**unnest(f"scaler{index}", scalers)).transform(values) for index, values in means]
    )
