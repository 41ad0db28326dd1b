"""One pass over a source: its samples, splits and pooled features, with each recording seen once."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pandas as pd
from rich.console import Console
from rich.progress import track

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.exclusions import Exclusions
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.recording_stats import RecordingStats
from fairrefuse.cohort.samples import usable_samples
from fairrefuse.cohort.splits import has_official_split, make_splits, no_splits, split_without_test
from fairrefuse.cohort.stream import read_samples
from fairrefuse.config import Params

Keep = Callable[[str, str, Recording], None]  # modality, sample id, recording


@dataclass(frozen=True)
class Scan:
    samples: pd.DataFrame
    splits: pd.DataFrame
    pooled: dict[str, Pooled]
    official_split: Literal["used", "dissolved", "none"]
    exclusions: Exclusions
    cohort: Cohort
    listed: pd.DataFrame  # the samples before any was left out
    stats: dict[str, pd.DataFrame]  # by modality: the fields of RecordingStats, in the rows of `samples`

    @property
    def sides(self) -> pd.Series:
        """Each sample's split; with folds, where everyone takes every side in turn, "all"."""
        one_split = len(self.splits) == len(self.samples)
        return self.splits["split"] if one_split else pd.Series("all", index=self.samples.index)


def scan_cohort(
    cohort: Cohort, listed: pd.DataFrame, params: Params, keep: Keep | None = None, *, test: bool = True
) -> Scan:
    """`listed` is the cohort's samples table. Without `test`, everyone trains or validates."""
    exclusions = Exclusions(strict=params.reading.strict)
    samples = usable_samples(listed, params.cross_validated, exclusions)
    split = partial(make_splits, folds=params.folds, by=params.fold_by) if test else split_without_test
    split = no_splits if params.for_a_model else split
    # A cohort that cannot be split should fail now, not after an hour of reading.
    splits = split(samples, seed=params.split_seed)

    rows: dict[str, dict[str, Pooled]] = {name: {} for name in params.modalities}
    stats: dict[str, dict[str, RecordingStats]] = {name: {} for name in params.modalities}
    for sample_id, recordings in read_samples(cohort, params.modalities, exclusions, _progress(samples)):
        for name, recording in recordings.items():
            rows[name][sample_id] = Pooled.of([(sample_id, recording)], [sample_id])
            stats[name][sample_id] = RecordingStats.of(recording)
            if keep:
                keep(name, sample_id, recording)
    found = [name for name in params.modalities if rows[name]]
    if (empty := [name for name in rows if name not in found]) and not (params.for_a_model and found):
        raise FairReFuseError(
            f"No sample in {params.data.path} has usable {' or '.join(empty)} features. "
            + (exclusions.first_cause(empty[0]) or "Check those files, or change `modalities`.")
        )

    read = ~samples["sample_id"].isin(exclusions.reasons)
    samples = samples[read].reset_index(drop=True)
    if not read.all():
        splits = split(samples, seed=params.split_seed)
    return Scan(
        samples.drop(columns="split", errors="ignore"),
        splits,
        {name: _stack(rows[name], samples["sample_id"].tolist()) for name in found},
        "none" if not has_official_split(samples) else "dissolved" if params.cross_validated else "used",
        exclusions,
        cohort,
        listed,
        {name: _table(stats[name], samples["sample_id"]) for name in found},
    )


def _progress(samples: pd.DataFrame) -> Iterable[str]:
    console = Console(stderr=True)
    sample_ids = samples["sample_id"].tolist()
    return (
        track(sample_ids, "Reading", console=console, transient=True) if console.is_terminal else sample_ids
    )


def _table(stats: dict[str, RecordingStats], sample_ids: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(stats.values(), index=list(stats)).reindex(sample_ids).reset_index(drop=True)


def _stack(rows: dict[str, Pooled], sample_ids: list[str]) -> Pooled:
    return Pooled.stack([rows.get(sample_id) for sample_id in sample_ids])
