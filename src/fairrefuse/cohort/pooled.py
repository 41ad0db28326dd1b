"""Each sample's mean features, summaries and length in one modality: the model-free view of a cohort."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from fairrefuse.base.storage import read_table, write_table
from fairrefuse.cohort.recording import Recording, observed_frames
from fairrefuse.cohort.summaries import statistics_of, summarise

_MEAN = "mean:"
_LEAD = ("sample_id", "frames", "observed")


@dataclass(frozen=True)
class Pooled:
    """One row per sample. A sample that lacks the modality has NaN means and no observed frames."""

    features: tuple[str, ...]
    means: np.ndarray  # [sample, feature]
    frames: np.ndarray  # [sample], masked ones included
    observed: np.ndarray  # [sample]
    # [sample, statistic * feature], as `summarise` gives them. A one-row modality has no columns.
    summaries: np.ndarray = field(default_factory=lambda: np.empty((0, 0), dtype=np.float32))

    def __post_init__(self) -> None:
        if not self.summaries.size:
            shape = len(self.means), self.summaries.shape[1]
            object.__setattr__(self, "summaries", np.empty(shape, dtype=np.float32))

    @classmethod
    def of(
        cls,
        recordings: Iterable[tuple[str, Recording]],
        sample_ids: Sequence[str],
        features: tuple[str, ...] = (),
        *,
        sequence: bool = False,
    ) -> Self:
        """Pool into the rows of `sample_ids`, and skip others. The other arguments are for when none come."""
        row_of = {sample_id: row for row, sample_id in enumerate(sample_ids)}
        frames, observed = np.zeros((2, len(sample_ids)), dtype=np.int64)
        means, summaries = _blank(len(sample_ids), len(features), sequence)
        for sample_id, recording in recordings:
            if not features or sequence != (recording.times is not None):
                features, sequence = recording.features, recording.times is not None
                means, summaries = _blank(len(sample_ids), len(features), sequence)
            if (row := row_of.get(sample_id)) is None:
                continue
            values = np.ascontiguousarray(recording.values, dtype=np.float32)
            frames[row], observed[row] = len(values), observed_frames(values).sum()
            if not sequence:
                means[row] = values[0]
                continue
            counts = (~np.isnan(values)).sum(axis=0)
            np.divide(np.nansum(values, axis=0, dtype=np.float64), counts, out=means[row], where=counts > 0)
            summaries[row] = summarise(Recording(features, values, recording.times))
        return cls(features, means, frames, observed, summaries)

    @classmethod
    def stack(cls, rows: Sequence[Self | None]) -> Self:
        """Join tables of one sample each. None is a sample that lacks the modality."""
        first = next((row for row in rows if row is not None), None)
        absent = cls.of([], [""], first.features, sequence=first.sequence) if first else cls.of([], [""])
        _, *columns = zip(*(vars(row or absent).values() for row in rows or [absent.take([])]), strict=True)
        return cls(absent.features, *map(np.concatenate, columns))

    @property
    def present(self) -> np.ndarray:
        return self.observed > 0

    @property
    def sequence(self) -> bool:
        return self.summaries.shape[1] > 0

    def take(self, rows: np.ndarray | list[int]) -> Self:
        features, *columns = vars(self).values()
        return type(self)(features, *(column[rows] for column in columns))

    def blanked(self) -> Self:
        """As if nobody had this modality."""
        none = self.frames * 0
        return type(self)(self.features, self.means * np.nan, none, none, self.summaries * np.nan)

    def save(self, path: Path, sample_ids: Sequence[str]) -> None:
        lead = pd.DataFrame(dict(zip(_LEAD, (list(sample_ids), self.frames, self.observed), strict=True)))
        statistics = statistics_of(len(self.features)) if self.sequence else ()
        names = [f"{statistic}:{name}" for statistic in ("mean", *statistics) for name in self.features]
        numbers = pd.DataFrame(np.hstack([self.means, self.summaries]), columns=names, copy=False)
        write_table(pd.concat([lead, numbers], axis=1), path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Rows are in the order of the samples table."""
        table = read_table(path)
        features = tuple(name.removeprefix(_MEAN) for name in table.columns if name.startswith(_MEAN))
        means, summaries = np.hsplit(table.iloc[:, len(_LEAD) :].to_numpy(), [len(features)])
        # Arrow would keep its copy's memory for reuse, which for a large cohort is hundreds of megabytes.
        pa.default_memory_pool().release_unused()
        return cls(features, means, table["frames"].to_numpy(), table["observed"].to_numpy(), summaries)


def _blank(samples: int, features: int, sequence: bool) -> list[np.ndarray]:
    widths = features, features * len(statistics_of(features)) if sequence else 0
    return [np.full((samples, width), np.nan, dtype=np.float32) for width in widths]
