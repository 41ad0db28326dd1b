"""Standardisation that copes with heavy tails and missing cells."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairrefuse.base.storage import Arrays

NORMAL_IQR = 1.349
LIMIT = 6.0
# A weight on a feature that only a few people have would tell their labels. A tiny cohort needs a tenth.
FEWEST_PEOPLE, FEWEST_SHARE = 5, 0.1
QUARTILES = np.array([0.25, 0.5, 0.75])


def quantiles(values: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """[share, feature] of [feature, row], passing over NaN. `np.nanquantile` loops over the features."""
    ordered, features = np.sort(values), np.arange(len(values))
    places = shares[:, None] * np.maximum((~np.isnan(values)).sum(axis=1) - 1, 0)
    below, above = (ordered[features, way(places).astype(np.int64)] for way in (np.floor, np.ceil))
    return below + (above - below) * (places % 1)


@dataclass(frozen=True)
class Scaler:
    """z = standardise(asinh((x - median) / spread)), clipped at 6; a missing cell becomes 0.

    asinh is linear near the median and logarithmic in the tails, so a few huge counts neither
    set the scale nor swamp a gradient. A feature that did not vary in fitting is always 0.
    """

    median: np.ndarray
    spread: np.ndarray
    mean: np.ndarray
    gain: np.ndarray
    gappy: np.ndarray  # the features that had missing cells in fitting

    @classmethod
    def fit(cls, values: np.ndarray, people: np.ndarray | None = None) -> Self:
        """`values` is [row, feature]; wholly missing rows are passed over.

        Given each row's person, it keeps nothing of a feature, or of a gap, that only a few people have.
        """
        gappy = None
        if people is not None:
            values, gappy = _without_rare(values, people)
        seen = ~np.isnan(values)
        used = seen.any(axis=1)
        rows = values[used].astype(np.float64) if used.any() else np.zeros((1, values.shape[1]))
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty features
            low, median, high = np.nan_to_num(quantiles(rows.T, QUARTILES))
            # Flags and counts that are mostly zero have no interquartile range.
            spread = np.where(high > low, (high - low) / NORMAL_IQR, np.nanstd(rows, axis=0))
            varies = np.nanmax(rows, axis=0) > np.nanmin(rows, axis=0)
            spread = np.where(varies, np.maximum(spread, np.finfo(np.float32).tiny), 1.0)
            compressed = np.arcsinh((rows - median) / spread)
            mean = np.nan_to_num(np.nanmean(compressed, axis=0))
            gain = np.where(varies, 1 / np.nanstd(compressed, axis=0), 0.0)
        fitted = np.array([median, spread, mean, gain], dtype=np.float32)
        gappy = ~seen[used].all(axis=0) if gappy is None else gappy
        return cls(fitted[0], fitted[1], fitted[2], fitted[3], np.flatnonzero(gappy))

    def transform(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = np.subtract(values, self.median, dtype=np.float32, order="C")
            scaled /= self.spread
            np.arcsinh(scaled, out=scaled)
            scaled -= self.mean
            scaled *= self.gain
        scaled[np.isnan(scaled)] = 0
        return scaled.clip(-LIMIT, LIMIT, out=scaled)

    def transform_with_gaps(self, values: np.ndarray) -> np.ndarray:
        """Append a flag per gappy feature: in a questionnaire, an empty cell is often an answer."""
        return np.hstack([self.transform(values), np.isnan(values[:, self.gappy])], dtype=np.float32)

    def arrays(self) -> Arrays:
        return dict(vars(self))


def _without_rare(values: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`values` with the features that too few people vary in blanked, and the features with common gaps."""
    seen = ~np.isnan(values)
    used = seen.any(axis=1)
    if not used.any():
        return values, np.zeros(values.shape[1], dtype=bool)
    order = np.argsort(people, kind="stable")
    starts = np.unique(people[order], return_index=True)[1]

    def people_with(cells: np.ndarray) -> np.ndarray:
        return np.logical_or.reduceat(cells[order], starts).sum(axis=0)

    fewest = np.clip(np.floor(FEWEST_SHARE * len(starts)), 1, FEWEST_PEOPLE)
    (median,) = quantiles(values.T, np.array([0.5]))
    usual = np.where(people_with(seen) >= fewest, median, np.nan).astype(values.dtype)
    varied = people_with(seen & (values != median)) >= fewest
    return np.where(varied | ~seen, values, usual), people_with(~seen & used[:, None]) >= fewest
