"""A value with its 95% interval, or the reason that it has none."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Estimate:
    """`low` and `high` cover the sampling of people. The range over seeds is kept apart."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    seed_min: float | None = None
    seed_max: float | None = None
    reason: str | None = None

    def is_above(self, limit: float) -> bool:
        """Whether the whole interval is above `limit`."""
        return self.low is not None and self.low > limit

    def is_below(self, limit: float) -> bool:
        """Whether the whole interval is below `limit`."""
        return self.high is not None and self.high < limit

    def excludes(self, value: float) -> bool:
        return self.is_above(value) or self.is_below(value)

    @classmethod
    def over_seeds(cls, by_seed: Sequence[Sequence[float] | np.ndarray], reason: str) -> Self:
        """Average each seed's (value, low, high), so that more seeds never narrow the interval.

        One seed's NaN makes the mean undefined, for `reason`: averaging only the others would be biased.
        """
        table = np.asarray(by_seed, dtype=float)
        if np.isnan(table).any():
            return cls(reason=reason)
        value, low, high = table.mean(axis=0).tolist()
        return cls(value, low, high, *seed_range(table[:, 0]))


def seed_range(values: np.ndarray) -> tuple[float | None, float | None]:
    if len(values) < 2 or not np.isfinite(values).all():
        return None, None
    return float(values.min()), float(values.max())
