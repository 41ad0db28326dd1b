"""Scaled windows, ready to be batched: held on the device when they fit, read from disk when not."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
import torch

from fairrefuse.cohort.recording import observed_frames
from fairrefuse.networks.encoders.layers.packing import (
    EMPTY,
    Batch,
    Outline,
    RowBatch,
    SequenceBatch,
    lay_out,
    send,
)
from fairrefuse.networks.training.coverage import windows
from fairrefuse.networks.training.network_spec import Input, NetworkSpec, Stream

RESIDENT_BYTES = 400_000_000
# Chunks of this many activations stay in the CPU's cache, and their memory is reused.
CHUNK_ACTIVATIONS = 4_000_000
INFERENCE_ITEMS = 256
# Windows of one row are scaled this many at a time, as NumPy's calls cost more than their arithmetic.
SCALED_TOGETHER = 256

Key = tuple[int, int]  # a sample's row, and the number of one of its windows


@dataclass(frozen=True)
class Clip:
    """One window: its rows in the store of scaled frames, and how many of its frames were observed."""

    start: int
    stop: int
    outline: Outline
    observed: int


ABSENT = Clip(0, 0, EMPTY, 0)


class Clips:
    """One modality's windows."""

    def __init__(self, expected: Input, spool: IO[bytes], device: torch.device) -> None:
        self.index: dict[Key, Clip] = {}
        self._expected, self._spool, self._device = expected, spool, device
        self._rows = 0
        self._resident: torch.Tensor | None = None
        self._unscaled: list[np.ndarray] = []

    def add(self, key: Key, window: np.ndarray) -> None:
        """`window` is not wholly masked, and has one row unless the input is framewise."""
        if self._expected.framewise:
            observed = observed_frames(window)
            frames, outline = lay_out(self._expected.scaler.transform(window), observed)
            self._spool.write(frames.tobytes())
            clip = Clip(self._rows, self._rows + len(frames), outline, int(observed.sum()))
        else:
            self._unscaled.append(window)
            if len(self._unscaled) == SCALED_TOGETHER:
                self._scale_rows()
            clip = Clip(self._rows, self._rows + 1, EMPTY, 1)
        self.index[key], self._rows = clip, clip.stop

    def settle(self) -> None:
        if self._unscaled:
            self._scale_rows()
        on_gpu = self._device.type == "cuda"
        room = torch.cuda.mem_get_info(self._device)[0] // 4 if on_gpu else RESIDENT_BYTES
        if self._spool.tell() <= room:
            self._resident = self._read(0, self._rows)
            self._spool.close()

    def batch(self, keys: list[Key]) -> Batch:
        clips = [self.index.get(key, ABSENT) for key in keys]
        if self._expected.framewise:
            return SequenceBatch.of([self._frames(clip) for clip in clips], [clip.outline for clip in clips])
        if self._resident is None:
            rows = torch.cat([self._frames(clip) for clip in clips])
        else:
            starts = np.array([clip.start for clip in clips if clip.observed], dtype=np.int64)
            rows = self._resident.index_select(0, send(starts, self._device))
        return RowBatch(rows, np.array([clip.observed for clip in clips]))

    def _scale_rows(self) -> None:
        scaler = self._expected.scaler
        scale = scaler.transform if self._expected.summarised else scaler.transform_with_gaps
        self._spool.write(scale(np.concatenate(self._unscaled)).tobytes())
        self._unscaled.clear()

    def _frames(self, clip: Clip) -> torch.Tensor:
        if self._resident is None:
            return self._read(clip.start, clip.stop)
        return self._resident[clip.start : clip.stop]

    def _read(self, start: int, stop: int) -> torch.Tensor:
        frames = np.empty((stop - start, self._expected.width), dtype=np.float32)
        self._spool.seek(start * self._expected.width * frames.itemsize)
        self._spool.readinto(frames)  # type: ignore[attr-defined]
        return send(frames, self._device)


class Dataset:
    """Its items are windows: those of one number in each modality of a sample go together."""

    def __init__(self, clips: Mapping[str, Clips], spec: NetworkSpec, device: torch.device) -> None:
        self.device = device
        self._clips = clips
        self._keys = sorted({key for modality in clips.values() for key in modality.index})
        found = [[modality.index.get(key, ABSENT) for modality in clips.values()] for key in self._keys]
        self.rows = np.array([row for row, _ in self._keys], dtype=np.int64)
        self.observed = np.array([sum(clip.observed for clip in item) for item in found], dtype=np.float64)
        self._tokens = np.array([max(1, sum(clip.outline.tokens for clip in item)) for item in found])
        widest = max(spec.encoder.feed_forward, 8 * spec.encoder.width)
        self._chunk_tokens = np.inf if device.type == "cuda" else CHUNK_ACTIVATIONS // widest

    def items_of(self, rows: np.ndarray) -> np.ndarray:
        return np.flatnonzero(np.isin(self.rows, rows))

    def chunks(self, items: np.ndarray) -> Iterator[np.ndarray]:
        """Groups of items of like length, longest first, so that attention is padded little."""
        items = items[np.argsort(-self._tokens[items], kind="stable")]
        while len(items):
            size = int(min(max(1, self._chunk_tokens / self._tokens[items[0]]), INFERENCE_ITEMS))
            yield items[:size]
            items = items[size:]

    def batch(self, items: np.ndarray) -> list[Batch]:
        keys = [self._keys[item] for item in items]
        return [modality.batch(keys) for modality in self._clips.values()]


@contextmanager
def open_dataset(
    spec: NetworkSpec,
    streams: Mapping[str, Stream],
    row_of: Mapping[str, int],
    device: torch.device,
    scratch: Path | None = None,
) -> Iterator[Dataset]:
    """The samples in `row_of`, scaled. What exceeds memory goes to a nameless file in `scratch`."""
    folder = None if scratch is None else str(scratch)
    with ExitStack() as spools:
        clips = {}
        for modality, expected in spec.inputs.items():
            spool = spools.enter_context(tempfile.SpooledTemporaryFile(RESIDENT_BYTES, dir=folder))
            clips[modality] = Clips(expected, spool, device)
            for sample_id, recording in streams[modality]():
                if sample_id in row_of:
                    for number, window in windows(recording, spec.encoder):
                        clips[modality].add((row_of[sample_id], number), window)
            clips[modality].settle()
        yield Dataset(clips, spec, device)
