"""Scaled inputs, ready to be batched. Frames are held on the device when they fit, and on disk when not."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import torch

from fairrefuse.cohort.recording import Recording, observed_frames
from fairrefuse.config import EncoderSettings
from fairrefuse.networks.encoders.layers.packing import (
    EMPTY,
    Batch,
    Outline,
    RowBatch,
    SequenceBatch,
    lay_out,
    send,
)
from fairrefuse.networks.training.coverage import Rows, Stream, windows
from fairrefuse.networks.training.network_spec import Input, NetworkSpec

RESIDENT_BYTES = 400_000_000
# Chunks of this many activations stay in the CPU's cache, and their memory is reused.
CHUNK_ACTIVATIONS = 4_000_000
MOST_ITEMS = 1024
# A window's key is its sample's row times this, plus its number within the sample.
KEYS_A_ROW = 2**32
ABSENT = -1


class ScaledRows:
    """A modality with one row for each sample, which counts as that sample's only window."""

    def __init__(self, expected: Input, found: Rows, row_of: Mapping[str, int], device: torch.device) -> None:
        rows, values = found.of(row_of)
        scale = expected.scaler.transform if expected.summarised else expected.scaler.transform_with_gaps
        self.keys = rows * KEYS_A_ROW
        self.observed, self.tokens = np.ones(len(rows)), np.zeros(len(rows))
        self._values = send(scale(values), device)

    def batch(self, places: np.ndarray) -> Batch:
        present = places != ABSENT
        rows = self._values.index_select(0, send(places[present], self._values.device))
        return RowBatch(rows, present.astype(np.int64))


@dataclass(frozen=True)
class Clip:
    """One window: its rows in the store of scaled frames."""

    start: int
    stop: int
    outline: Outline


class ScaledClips:
    """A modality's windows of frames."""

    def __init__(
        self,
        expected: Input,
        recordings: Iterable[tuple[int, Recording]],
        settings: EncoderSettings,
        spool: IO[bytes],
        device: torch.device,
    ) -> None:
        self._width, self._spool, self._device = expected.width, spool, device
        self._clips: list[Clip] = []
        keys, observed, stored = [], [], 0
        for row, recording in recordings:
            for number, window in windows(recording, settings):
                seen = observed_frames(window)
                frames, outline = lay_out(expected.scaler.transform(window), seen)
                spool.write(frames.tobytes())
                self._clips.append(Clip(stored, stored + len(frames), outline))
                stored += len(frames)
                keys.append(row * KEYS_A_ROW + number)
                observed.append(seen.sum())
        self.keys, self.observed = np.array(keys, dtype=np.int64), np.array(observed)
        self.tokens = np.array([clip.outline.tokens for clip in self._clips])
        room = torch.cuda.mem_get_info(device)[0] // 4 if device.type == "cuda" else RESIDENT_BYTES
        self._resident = self._read(0, stored) if spool.tell() <= room else None
        if self._resident is not None:
            spool.close()

    def batch(self, places: np.ndarray) -> Batch:
        clips = [Clip(0, 0, EMPTY) if place == ABSENT else self._clips[place] for place in places.tolist()]
        return SequenceBatch.of([self._frames(clip) for clip in clips], [clip.outline for clip in clips])

    def _frames(self, clip: Clip) -> torch.Tensor:
        if self._resident is None:
            return self._read(clip.start, clip.stop)
        return self._resident[clip.start : clip.stop]

    def _read(self, start: int, stop: int) -> torch.Tensor:
        frames = np.empty((stop - start, self._width), dtype=np.float32)
        self._spool.seek(start * self._width * frames.itemsize)
        self._spool.readinto(frames)  # type: ignore[attr-defined]
        return send(frames, self._device)


class Dataset:
    """Its items are windows: those of one number in each modality of a sample go together."""

    def __init__(
        self, modalities: list[ScaledRows | ScaledClips], spec: NetworkSpec, device: torch.device
    ) -> None:
        self.device, self._modalities = device, modalities
        keys = np.unique(np.concatenate([modality.keys for modality in modalities]))
        self.rows = keys // KEYS_A_ROW
        self.observed, tokens = np.zeros((2, len(keys)))
        self._places = np.full((len(modalities), len(keys)), ABSENT)  # of each item, in each modality
        for places, modality in zip(self._places, modalities, strict=True):
            items = np.searchsorted(keys, modality.keys)
            places[items] = np.arange(len(items))
            self.observed[items] += modality.observed
            tokens[items] += modality.tokens
        self._tokens = tokens.clip(min=1)
        widest = max(spec.encoder.feed_forward, 8 * spec.encoder.width)
        self._chunk_tokens = np.inf if device.type == "cuda" else CHUNK_ACTIVATIONS // widest

    def items_of(self, rows: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(self.rows, rows))

    def chunks(self, items: np.ndarray) -> Iterator[np.ndarray]:
        """Groups of items of like length, longest first, so that attention is padded little."""
        items = items[np.argsort(-self._tokens[items], kind="stable")]
        while len(items):
            size = int(min(max(1, self._chunk_tokens / self._tokens[items[0]]), MOST_ITEMS))
            yield items[:size]
            items = items[size:]

    def batch(self, items: np.ndarray) -> list[Batch]:
        pairs = zip(self._modalities, self._places, strict=True)
        return [modality.batch(places[items]) for modality, places in pairs]


@contextmanager
def open_dataset(
    spec: NetworkSpec,
    streams: Mapping[str, Stream],
    row_of: Mapping[str, int],
    device: torch.device,
    scratch: Path | None = None,
) -> Iterator[Dataset]:
    """The samples in `row_of`, scaled. Frames that exceed memory go to a nameless file in `scratch`."""
    folder = None if scratch is None else str(scratch)
    with ExitStack() as spools:
        modalities: list[ScaledRows | ScaledClips] = []
        for name, expected in spec.inputs.items():
            if isinstance(found := streams[name](), Rows):
                modalities.append(ScaledRows(expected, found, row_of, device))
                continue
            spool = spools.enter_context(tempfile.SpooledTemporaryFile(RESIDENT_BYTES, dir=folder))
            wanted = ((row_of[sample_id], recording) for sample_id, recording in found if sample_id in row_of)
            modalities.append(ScaledClips(expected, wanted, spec.encoder, spool, device))
        yield Dataset(modalities, spec, device)
