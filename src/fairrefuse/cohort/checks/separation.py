"""How well one number tells two sets of people apart: the AUC and the Mann-Whitney test."""

import math

import numpy as np
import pandas as pd


def separation(values: pd.DataFrame, marked: pd.Series) -> pd.DataFrame:
    """A row for each column that varies and has values in both sets. NaN is ignored.

    `auc` is the chance that a marked person has the higher value, and `strength` is the larger of
    that and 1 minus it. `p` is two-sided, by the normal approximation with ties.
    """
    pairs = values[marked].count() * values[~marked].count()
    values = values.loc[:, (pairs > 0) & (values.max() > values.min())]
    if values.empty:
        return pd.DataFrame(columns=["auc", "strength", "p"])
    # By hand: with NaN, scipy.stats.mannwhitneyu tests one column at a time, and it is slow to import.
    pairs, size, ranks = pairs[values.columns], values.count(), values.rank()
    u = ranks[marked].sum() - values[marked].count() * (values[marked].count() + 1) / 2
    spread = np.sqrt(pairs / size * ranks.var())
    auc, p = u / pairs, ((u - pairs / 2).abs() / spread / math.sqrt(2)).map(math.erfc)
    return pd.DataFrame({"auc": auc, "strength": np.maximum(auc, 1 - auc), "p": p})


def auc_of(values: np.ndarray, marked: np.ndarray) -> float:
    """The chance that a marked row has the higher value. Ties count half."""
    others = np.sort(values[~marked])
    below = np.searchsorted(others, values[marked], "left") + np.searchsorted(others, values[marked], "right")
    return float(below.mean() / 2 / len(others))


def by_person(table: pd.DataFrame, people: pd.Series) -> pd.DataFrame:
    """Average each person's samples, so that a test counts every person once."""
    return table.astype(float).groupby(people).mean()
