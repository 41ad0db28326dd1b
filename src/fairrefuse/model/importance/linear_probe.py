"""Ridge regressions on the pooled inputs, fitted on training people. Each feature's part is kept apart."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.linear_model import Ridge

from fairrefuse.cohort.fold import Fold
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.scaling import Scaler

MOST_ROWS = 4000


@dataclass(frozen=True)
class LinearProbe:
    """Its first output scores the label, and each other one a group."""

    scalers: dict[str, Scaler]
    weights: dict[str, np.ndarray]  # by modality, [column, output]
    strengths: dict[str, np.ndarray]  # by modality, [feature, output]: the variance of each feature's part

    @classmethod
    def fit(cls, pooled: Mapping[str, Pooled], fold: Fold) -> Self:
        rows = np.sort(np.random.default_rng(0).permutation(fold.rows("train"))[:MOST_ROWS])
        targets = fold.targets(rows, balanced=False)
        columns = {name: _columns(modality.take(rows)) for name, modality in pooled.items()}
        scalers = {name: Scaler.fit(values) for name, values in columns.items()}
        scaled = [scalers[name].transform(values) for name, values in columns.items()]
        design = np.hstack(scaled, dtype=np.float64)
        design -= np.average(design, axis=0, weights=targets.shares)
        # Someone of unknown group gets the average membership, and so pulls no way.
        known = targets.membership.any(axis=1, keepdims=True)
        groups = np.where(known, targets.membership, targets.membership.sum(axis=0) / max(known.sum(), 1))
        # A penalty of one for each column is the prior that they explain half of the variance between them.
        slopes = ridge(design, np.column_stack([targets.labels, groups]), targets.shares, design.shape[1])
        ends = np.cumsum([block.shape[1] for block in scaled])
        weights = dict(zip(pooled, np.split(slopes, ends[:-1]), strict=True))
        strengths = {
            name: _by_feature(block, weights[name], len(pooled[name].features)).var(axis=0)
            for name, block in zip(pooled, scaled, strict=True)
        }
        return cls(scalers, weights, strengths)

    def group_parts(self, name: str, pooled: Pooled) -> np.ndarray:
        """What each feature of a modality adds to each group's score, as [sample, feature, group]."""
        scaled = self.scalers[name].transform(_columns(pooled))
        return _by_feature(scaled, self.weights[name][:, 1:], len(pooled.features))


def ridge(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """The slopes of a weighted ridge regression without an intercept, as [input, target]."""
    fitted = Ridge(penalty, fit_intercept=False).fit(inputs, targets, sample_weight=weights)
    return fitted.coef_.reshape(targets.shape[1], -1).T


def _columns(pooled: Pooled) -> np.ndarray:
    return np.hstack([pooled.means, pooled.summaries])


def _by_feature(scaled: np.ndarray, weights: np.ndarray, features: int) -> np.ndarray:
    """A feature has one column for each statistic, and the columns come statistic by statistic."""
    by_statistic = scaled.reshape(len(scaled), -1, features), weights.reshape(-1, features, weights.shape[1])
    return np.einsum("nsf,sfo->nfo", *by_statistic)
