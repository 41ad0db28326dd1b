"""Sequences laid end to end, so that no arithmetic is spent on padding or on masked stretches.

Indices are built on the host, so a GPU is never waited for.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

FRAMES_PER_TOKEN = 4
GAP = -1
# Finite, so that a sample without tokens gives no NaN; low enough that its weight is exactly 0.
MASKED = -1e9
# Sizes are rounded up to these, as bfloat16 kernels are compiled once for each shape.
TOKEN_STEP = 32
LENGTH_STEP = 4
# One more block of attention costs a CPU about as much as this many pairs of tokens.
BLOCK_PAIRS = 20_000


def round_up(size: int, step: int) -> int:
    return -(-size // step) * step


def pad_index(index: np.ndarray) -> np.ndarray:
    """Spare tokens repeat the first. Nothing attends to them, and no mean includes them."""
    padded = np.zeros(round_up(len(index), TOKEN_STEP), dtype=index.dtype)
    padded[: len(index)] = index
    return padded


def send(array: np.ndarray, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(array).to(device, non_blocking=True)


@dataclass(frozen=True)
class Outline:
    """One sequence as slots of four frames.

    A slot with an observed frame becomes a token. After each run of tokens comes one empty slot,
    which keeps the convolutions from reaching across a masked stretch or into the next sequence.
    """

    positions: np.ndarray  # [slot], the token's place in time, or GAP
    observed: np.ndarray  # [slot * 4], whether each frame was observed
    tokens: int


EMPTY = Outline(np.empty(0, dtype=np.int64), np.empty(0, dtype=bool), 0)


def lay_out(frames: np.ndarray, observed: np.ndarray) -> tuple[np.ndarray, Outline]:
    """The frames to keep from a [frame, feature] sequence whose masked frames are zero, and their outline."""
    slots = -(-len(frames) // FRAMES_PER_TOKEN) + 1
    padding = slots * FRAMES_PER_TOKEN - len(frames)
    seen = np.append(observed, np.zeros(padding, dtype=bool))
    is_token = seen[::4] | seen[1::4] | seen[2::4] | seen[3::4]
    kept = is_token | np.append(False, is_token[:-1])
    padded = np.concatenate([frames, np.zeros((padding, frames.shape[1]), dtype=frames.dtype)])
    positions = np.where(is_token, np.arange(slots), GAP)
    rows = np.repeat(kept, FRAMES_PER_TOKEN)
    return padded[rows], Outline(positions[kept], seen[rows], int(is_token.sum()))


def _block_starts(counts: np.ndarray) -> list[int]:
    """Where to cut samples, longest first, into blocks that are each padded to their own longest."""
    pairs = np.maximum.accumulate(counts[::-1])[::-1] ** 2
    starts = [0]
    while True:
        rest = pairs[starts[-1] :]
        saved = (rest[0] - rest) * np.arange(len(rest), 0, -1)
        if saved.max() < BLOCK_PAIRS:
            return starts
        # An early cut that saves most of it leaves the rest to further cuts.
        starts.append(starts[-1] + int((saved >= max(BLOCK_PAIRS, 0.7 * saved.max())).argmax()))


@dataclass(frozen=True)
class Grid:
    """Whose the packed tokens are. Only attention needs them side by side, in padded blocks of samples."""

    counts: np.ndarray  # [sample]
    masks: list[torch.Tensor]  # for each block [sample, longest], 0, or MASKED on padding
    tokens: torch.Tensor  # [cell of the flattened blocks], padded with token 0
    cells: torch.Tensor  # [token], each token's cell
    averaging: torch.Tensor  # [sample, token], whose product with the tokens is their mean by sample

    @classmethod
    def of(cls, counts: np.ndarray, device: torch.device, *, whole: bool = False) -> Self:
        """With `whole`, and on a GPU, there is one block."""
        blocks = np.split(counts, [] if whole or device.type == "cuda" else _block_starts(counts)[1:])
        real = [np.arange(round_up(max(1, block.max()), LENGTH_STEP)) < block[:, None] for block in blocks]
        filled = np.concatenate([block.ravel() for block in real])
        every = np.arange(counts.sum())
        tokens = np.zeros(len(filled), dtype=np.int64)
        tokens[filled] = every
        owners = np.repeat(np.arange(len(counts)), counts)
        cells = pad_index(np.flatnonzero(filled))
        averaging = np.zeros((len(counts), len(cells)), dtype=np.float32)
        averaging[owners, every] = 1 / counts[owners]
        masks = [send(np.where(block, np.float32(0), np.float32(MASKED)), device) for block in real]
        return cls(counts, masks, *(send(array, device) for array in (tokens, cells, averaging)))

    def spread(self, packed: torch.Tensor) -> list[torch.Tensor]:
        """[token, width] -> for each block [sample, longest, width]"""
        blocks = packed.index_select(0, self.tokens).split([mask.numel() for mask in self.masks])
        return [block.unflatten(0, mask.shape) for block, mask in zip(blocks, self.masks, strict=True)]

    def pack(self, blocks: Sequence[torch.Tensor]) -> torch.Tensor:
        return torch.cat([block.flatten(0, 1) for block in blocks]).index_select(0, self.cells)


@dataclass(frozen=True)
class SequenceBatch:
    """The scaled frames of several samples, end to end. `padded` gives them side by side."""

    frames: torch.Tensor  # [frame, feature]
    pairs: torch.Tensor  # [frame / 2, 1], True where observed
    slots: torch.Tensor  # [token], the slots that are tokens
    positions: torch.Tensor  # [token]
    grid: Grid
    outlines: Sequence[Outline]

    @classmethod
    def of(cls, clips: Sequence[torch.Tensor], outlines: Sequence[Outline]) -> Self:
        """`clips` are the frames that `lay_out` kept, in any number of pieces."""
        positions = np.concatenate([outline.positions for outline in outlines])
        spare = round_up(len(positions), TOKEN_STEP) - len(positions)
        frames = torch.cat([*clips, clips[0].new_zeros(spare * FRAMES_PER_TOKEN, clips[0].shape[1])])
        seen = np.concatenate(
            [*(outline.observed for outline in outlines), np.zeros(spare * FRAMES_PER_TOKEN, dtype=bool)]
        )
        pairs = seen[::2] | seen[1::2]
        slots, device = pad_index(np.flatnonzero(positions != GAP)), frames.device
        grid = Grid.of(np.array([outline.tokens for outline in outlines]), device)
        return cls(
            frames,
            send(pairs[:, None], device),
            send(slots, device),
            send(positions[slots], device),
            grid,
            outlines,
        )

    @property
    def counts(self) -> np.ndarray:
        return self.grid.counts

    def padded(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Frames as [sample, frame, feature], zero where masked, and whether each was observed."""
        rows = np.flatnonzero(np.concatenate([outline.observed for outline in self.outlines]))
        slots, offsets = np.divmod(rows, FRAMES_PER_TOKEN)
        owners = np.repeat(
            np.arange(len(self.outlines)), [len(outline.positions) for outline in self.outlines]
        )[slots]
        times = (
            np.concatenate([outline.positions for outline in self.outlines])[slots] * FRAMES_PER_TOKEN
            + offsets
        )
        frames = self.frames.new_zeros(len(self.outlines), int(times.max()) + 1, self.frames.shape[1])
        observed = torch.zeros(frames.shape[:2], dtype=torch.bool, device=frames.device)
        frames[owners, times], observed[owners, times] = self.frames[rows], True
        return frames, observed


@dataclass(frozen=True)
class RowBatch:
    """The scaled rows of several samples."""

    rows: torch.Tensor  # [sample that has the modality, feature]
    counts: np.ndarray  # [sample], 1 or 0

    def padded(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Each row as a sequence of one frame, so that one encoder can read both kinds of batch."""
        return self.rows[:, None], torch.ones(len(self.rows), 1, dtype=torch.bool, device=self.rows.device)


Batch = SequenceBatch | RowBatch
