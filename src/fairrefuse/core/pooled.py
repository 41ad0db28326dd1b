"""Each sample's mean features and length in one modality: the model-free view of a cohort."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.core.recording import Recording, observed_frames
from fairrefuse.core.storage import read_table, write_table

_MEAN = "mean:"


@dataclass(frozen=True)
class Pooled:
    """One row per sample. A sample that lacks the modality has NaN means and no observed frames."""

    features: tuple[str, ...]
    means: np.ndarray  # [sample, feature]
    frames: np.ndarray  # [sample], masked ones included
    observed: np.ndarray  # [sample]

    @classmethod
    def of(
        cls,
        recordings: Iterable[tuple[str, Recording]],
        sample_ids: Sequence[str],
        features: tuple[str, ...] = (),
    ) -> Self:
        """Pool into the rows of `sample_ids`, and skip others. `features` is for when none come."""
        row_of = {sample_id: row for row, sample_id in enumerate(sample_ids)}
        frames, observed = np.zeros((2, len(sample_ids)), dtype=np.int64)
        means = np.full((len(sample_ids), len(features)), np.nan, dtype=np.float32)
        for sample_id, recording in recordings:
            if not features:
                features = recording.features
                means = np.full((len(sample_ids), len(features)), np.nan, dtype=np.float32)
            if (row := row_of.get(sample_id)) is None:
                continue
            values = np.ascontiguousarray(recording.values, dtype=np.float32)
            counts = (~np.isnan(values)).sum(axis=0)
            np.divide(np.nansum(values, axis=0, dtype=np.float64), counts, out=means[row], where=counts > 0)
            frames[row], observed[row] = len(values), observed_frames(values).sum()
        return cls(features, means, frames, observed)

    @property
    def present(self) -> np.ndarray:
        return self.observed > 0

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.features, self.means[rows], self.frames[rows], self.observed[rows])

    def save(self, path: Path, sample_ids: Sequence[str]) -> None:
        lead = pd.DataFrame({"sample_id": list(sample_ids), "frames": self.frames, "observed": self.observed})
        means = pd.DataFrame(self.means, columns=[_MEAN + name for name in self.features])
        write_table(pd.concat([lead, means], axis=1), path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Rows are in the order of the samples table."""
        table = read_table(path)
        means = table.iloc[:, 3:]
        features = tuple(name.removeprefix(_MEAN) for name in means.columns)
        return cls(features, means.to_numpy(), table["frames"].to_numpy(), table["observed"].to_numpy())
