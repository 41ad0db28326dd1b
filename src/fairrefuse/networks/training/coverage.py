"""What part of a recording an encoder reads: its first frames, all its windows, or its summaries."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fairrefuse.base import paths
from fairrefuse.base.errors import warn
from fairrefuse.base.storage import read_table
from fairrefuse.cohort.feature_tables import read_recordings
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import EncoderSettings


class Summarised(Recording):
    """A sequence whose `values` are already one row of means and summaries."""


def windows(recording: Recording, settings: EncoderSettings) -> Iterator[tuple[int, np.ndarray]]:
    """The numbered stretches of a recording that an encoder sees, without those that are wholly masked."""
    values, length = recording.values, settings.max_frames
    if settings.summarises and recording.times is not None and not isinstance(recording, Summarised):
        values = _rows(Pooled.of([("", recording)], [""]))
    count = -(-len(values) // length) if settings.long_sequences == "windows" else 1
    for number in range(count):
        window = values[number * length : (number + 1) * length]
        if not np.isnan(window).all():
            yield number, window


def read_summarised(features: Path, pooled_table: Path) -> Iterator[tuple[str, Recording]]:
    """A stream for the summary encoder, from what ingest has already computed."""
    pooled = Pooled.load(pooled_table)
    if not pooled.sequence:
        yield from read_recordings(features)
        return
    sample_ids, rows = read_table(pooled_table)["sample_id"].tolist(), _rows(pooled)
    for row in np.flatnonzero(pooled.frames):
        yield sample_ids[row], Summarised(pooled.features, rows[row : row + 1], np.zeros(1))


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


def _rows(pooled: Pooled) -> np.ndarray:
    return np.hstack([pooled.means, pooled.summaries])
