"""How well one number tells two sets of people apart: the AUC and the Mann-Whitney test."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd


class Separation(NamedTuple):
    auc: float  # the chance that a person of the marked set has the higher value
    p: float  # two-sided, by the normal approximation with ties

    @property
    def strength(self) -> float:
        return max(self.auc, 1 - self.auc)


def separation(values: np.ndarray, marked: np.ndarray) -> Separation | None:
    """People whose value is NaN are passed over. None if either set is then empty, or nothing varies."""
    known = ~np.isnan(values)
    ranks, marked = pd.Series(values[known]).rank().to_numpy(), marked[known]
    inside, outside = int(marked.sum()), int((~marked).sum())
    if not inside or not outside or not np.ptp(ranks):
        return None
    excess = float(ranks[marked].sum() - inside * ranks.mean())
    deviation = math.sqrt(inside * outside * ranks.var() / (len(ranks) - 1))
    return Separation(0.5 + excess / (inside * outside), math.erfc(abs(excess) / deviation / math.sqrt(2)))


def by_person(table: pd.DataFrame, people: pd.Series) -> pd.DataFrame:
    """Several samples of one person are not several people's worth of evidence."""
    return table.astype(float).groupby(people).mean()
