"""What part of a recording an encoder reads: its first frames, all its windows, or its summaries."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairrefuse.base import paths
from fairrefuse.base.errors import warn
from fairrefuse.base.storage import read_table
from fairrefuse.cohort.feature_tables import holds_sequences, read_recordings
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import EncoderSettings


@dataclass(frozen=True)
class Rows:
    """A modality that is read as one row a sample: the row itself, or a sequence's means and summaries."""

    sample_ids: Sequence[str]
    pooled: Pooled

    def of(self, codes: Mapping[str, int]) -> tuple[np.ndarray, np.ndarray]:
        """The code and the values of each sample in `codes` that has the modality."""
        found = np.array([codes.get(sample_id, -1) for sample_id in self.sample_ids], dtype=np.int64)
        wanted = (found >= 0) & self.pooled.present
        return found[wanted], np.hstack([self.pooled.means[wanted], self.pooled.summaries[wanted]])


# Starts a pass over one modality: its rows, or the recordings of an encoder that reads frames.
Stream = Callable[[], Rows | Iterable[tuple[str, Recording]]]


def read_modality(name: str, settings: EncoderSettings, root: Path) -> Rows | Iterable[tuple[str, Recording]]:
    """What ingest stored of a modality, in the form that the encoder reads."""
    features, pooled = (root / paths.modality_table(kind, name) for kind in (paths.FEATURES, paths.POOLED))
    if holds_sequences(features) and not settings.summarises:
        return read_recordings(features)
    return Rows(read_table(pooled, ["sample_id"])["sample_id"].tolist(), Pooled.load(pooled))


def windows(recording: Recording, settings: EncoderSettings) -> Iterator[tuple[int, np.ndarray]]:
    """The numbered stretches of a recording that an encoder sees, without those that are wholly masked."""
    values, length = recording.values, settings.max_frames
    count = -(-len(values) // length) if settings.long_sequences == "windows" else 1
    for number in range(count):
        window = values[number * length : (number + 1) * length]
        if not np.isnan(window).all():
            yield number, window


def warn_of_cuts(modalities: Sequence[str], settings: EncoderSettings, root: Path) -> None:
    for name in modalities if settings.long_sequences == "cut" else ():
        frames = Pooled.load(root / paths.modality_table(paths.POOLED, name)).frames
        if cut := describe_cut(name, frames, settings):
            warn(cut)


def describe_cut(modality: str, frames: np.ndarray, settings: EncoderSettings) -> str | None:
    """A warning, if the encoder leaves part of any recording unread. `frames` has each one's length."""
    limit, cut = settings.max_frames, frames[frames > settings.max_frames]
    if settings.long_sequences != "cut" or settings.summarises or not len(cut):
        return None
    return (
        f"The encoder reads only the first {limit:,} frames of `{modality}`. That cuts {len(cut):,} of "
        f"{np.count_nonzero(frames):,} recordings and leaves "
        f"{(cut - limit).sum() / frames.sum():.0%} of all frames unread. "
        "To read them, set `encoder.long_sequences: windows`."
    )
