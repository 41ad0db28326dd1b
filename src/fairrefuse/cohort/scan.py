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
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.recording_stats import RecordingStats
from fairrefuse.cohort.samples import leave_out, left_out
from fairrefuse.cohort.splits import (
    SIDES,
    has_official_split,
    make_splits,
    no_splits,
    split_as_marked,
    split_without_test,
    uses_official_split,
)
from fairrefuse.cohort.stream import read_samples
from fairrefuse.cohort.time_split import sides_by_time
from fairrefuse.config import Params

Keep = Callable[[str, str, Recording], None]  # modality, sample id, recording


@dataclass(frozen=True)
class Scan:
    """What one pass over a cohort found. `pooled` and `stats` are by modality, in the rows of `samples`."""

    cohort: Cohort
    params: Params
    listed: pd.DataFrame  # the samples before any was left out
    samples: pd.DataFrame
    losses: list[Finding]  # the samples and recordings that are not used
    splits: pd.DataFrame
    official_split: Literal["used", "dissolved", "none"]
    pooled: dict[str, Pooled]
    stats: dict[str, pd.DataFrame]  # the fields of RecordingStats

    @property
    def training(self) -> bool:
        """Whether a model is to be trained on these people."""
        return not self.cohort.new_people

    def unreadable(self, modality: str) -> tuple[str, ...]:
        """The samples that are kept without a modality, as its file cannot be read."""
        return tuple(loss.samples[0] for loss in self.losses if loss.source == modality)

    @property
    def sides(self) -> pd.Series:
        """Each sample's split; with folds, where everyone takes every side in turn, "all"."""
        one_split = len(self.splits) == len(self.samples)
        return self.splits["split"] if one_split else pd.Series("all", index=self.samples.index)


def scan_cohort(
    cohort: Cohort,
    listed: pd.DataFrame,
    params: Params,
    keep: Keep | None = None,
    *,
    test: bool = True,
) -> Scan:
    """Read every sample once. New people are not split, and may all lack a modality.

    Args:
        cohort: What to read.
        listed: Its samples table.
        params: The modalities, and how to split.
        keep: Called with each recording, to store or score it.
        test: Whether to hold out a test set. If not, everyone trains or validates.
    """
    with_test = partial(make_splits, folds=params.folds, by=params.fold_by, partitions=params.partitions)
    split = with_test if test else split_without_test
    split = no_splits if cohort.new_people else split
    by_time = params.split_by == "time" and test and not cohort.new_people
    listed = listed.drop(columns="split", errors="ignore") if by_time else listed
    losses = _unusable_samples(listed, params)
    samples = listed[~listed["sample_id"].isin(left_out(losses))]
    if by_time:
        samples, split = samples.assign(split=sides_by_time(samples, params)), split_as_marked
        aside = samples[~samples["split"].isin(SIDES)]
        losses += map(partial(leave_out, strict=False), aside["sample_id"], aside["split"])
        samples = samples.drop(index=aside.index)
    # A cohort that cannot be split should fail now, not after an hour of reading.
    splits = split(samples, seed=params.split_seed)

    rows: dict[str, dict[str, Pooled]] = {name: {} for name in params.modalities}
    stats: dict[str, dict[str, RecordingStats]] = {name: {} for name in params.modalities}
    tolerated = None if params.reading.strict else losses
    for sample_id, recordings in read_samples(cohort, params.modalities, tolerated, _progress(samples)):
        for name, recording in recordings.items():
            rows[name][sample_id] = Pooled.of(
                [(sample_id, recording)],
                [sample_id],
                recording.features,
                sequence=recording.times is not None,
            )
            stats[name][sample_id] = RecordingStats.of(recording)
            if keep:
                keep(name, sample_id, recording)
    found = [name for name in params.modalities if rows[name]]
    if (empty := [name for name in rows if name not in found]) and not (cohort.new_people and found):
        causes = [
            loss.detail
            for source in (empty[0], "")
            for loss in losses
            if loss.source == source and loss.detail
        ]
        raise FairReFuseError(
            f"No sample in {params.data.path} has usable {' or '.join(empty)} features. "
            + (causes[0] if causes else "Check those files, or change `modalities`.")
        )

    read = ~samples["sample_id"].isin(left_out(losses))
    samples = samples[read].reset_index(drop=True)
    if not read.all():
        splits = split(samples, seed=params.split_seed)
    sample_ids = samples["sample_id"]
    return Scan(
        cohort,
        params,
        listed,
        samples.drop(columns="split", errors="ignore"),
        losses,
        splits,
        "none"
        if by_time or not has_official_split(samples)
        else "dissolved"
        if params.cross_validated
        else "used",
        {name: Pooled.stack([rows[name].get(sample_id) for sample_id in sample_ids]) for name in found},
        {name: _table(stats[name], sample_ids) for name in found},
    )


def _unusable_samples(samples: pd.DataFrame, params: Params) -> list[Finding]:
    """Those with no label to learn from, or that would put a person on both sides of the source's split.

    A person's most held-out samples stay, so an official test set keeps exactly its members.
    """
    unlabelled = samples["label"].isna()
    leaking = pd.Series(False, index=samples.index)
    if uses_official_split(samples, params.cross_validated):
        unlabelled &= samples["split"] != "test"
        side = samples["split"].map(SIDES.index)
        leaking = side < side.mask(unlabelled).groupby(samples["person_id"]).transform("max")
    undated = samples.get("window_end", samples["sample_id"]).isna()
    reasons = {"no_label": unlabelled, "no_label_time": undated & ~unlabelled}
    reasons["both_sides"] = leaking & ~unlabelled & ~undated
    return [
        leave_out(sample_id, reason, strict=params.reading.strict)
        for reason, rows in reasons.items()
        for sample_id in samples["sample_id"][rows]
    ]


def _progress(samples: pd.DataFrame) -> Iterable[str]:
    console = Console(stderr=True)
    sample_ids = samples["sample_id"].tolist()
    return (
        track(sample_ids, "Reading", console=console, transient=True) if console.is_terminal else sample_ids
    )


def _table(stats: dict[str, RecordingStats], sample_ids: pd.Series) -> pd.DataFrame:
    return pd.DataFrame(stats.values(), index=list(stats)).reindex(sample_ids).reset_index(drop=True)
