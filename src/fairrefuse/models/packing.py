"""Sequences laid end to end, so that no arithmetic is spent on padding or on masked stretches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

FRAMES_PER_TOKEN = 4
GAP = -1


@dataclass(frozen=True)
class Outline:
    """One sequence as slots of four frames.

    A slot with an observed frame becomes a token. After each run of tokens comes one empty slot,
    which keeps the convolutions from reaching across a masked stretch or into the next sequence.
    """

    positions: np.ndarray  # [slot], the token's place in time, or GAP
    pairs: np.ndarray  # [slot * 2], whether each pair of frames has an observed one

    @property
    def tokens(self) -> int:
        return int((self.positions != GAP).sum())


EMPTY = Outline(np.empty(0, dtype=np.int64), np.empty(0, dtype=bool))


def lay_out(frames: np.ndarray, observed: np.ndarray) -> tuple[np.ndarray, Outline]:
    """The frames to keep from a [frame, feature] sequence whose masked frames are zero, and their outline."""
    slots = -(-len(frames) // FRAMES_PER_TOKEN) + 1
    padding = slots * FRAMES_PER_TOKEN - len(frames)
    seen = np.append(observed, np.zeros(padding, dtype=bool))
    pairs = (seen[::2] | seen[1::2]).reshape(slots, 2)
    is_token = pairs[:, 0] | pairs[:, 1]
    kept = is_token | np.roll(is_token, 1)
    padded = np.concatenate([frames, np.zeros((padding, frames.shape[1]), dtype=frames.dtype)])
    positions = np.where(is_token, np.arange(slots), GAP)
    return padded[np.repeat(kept, FRAMES_PER_TOKEN)], Outline(positions[kept], pairs[kept].ravel())


@dataclass(frozen=True)
class Batch:
    """Several samples of one modality. Indices are built on the host, so a GPU is never waited for."""

    frames: torch.Tensor  # [frame, feature]
    pairs: torch.Tensor  # [frame / 2, 1], 1 where observed
    slots: torch.Tensor  # [token], the slots that are tokens
    positions: torch.Tensor  # [token]
    grid: torch.Tensor  # [sample, longest], each sample's tokens, padded with token 0
    real: torch.Tensor  # [sample, longest], False on the grid's padding
    cells: torch.Tensor  # [token], each token's place in the flattened grid
    averaging: torch.Tensor  # [sample, token], whose product with the tokens is their mean by sample

    @classmethod
    def of(cls, frames: torch.Tensor, outlines: Sequence[Outline]) -> Self:
        positions = np.concatenate([outline.positions for outline in outlines])
        slots = np.flatnonzero(positions != GAP)
        counts = np.array([outline.tokens for outline in outlines])
        real = np.arange(counts.max()) < counts[:, None]
        grid = np.zeros(real.shape, dtype=np.int64)
        grid[real] = np.arange(len(slots))
        owners = np.repeat(np.arange(len(counts)), counts)
        averaging = np.zeros((len(counts), len(slots)), dtype=np.float32)
        averaging[owners, np.arange(len(slots))] = 1 / counts[owners]
        pairs = np.concatenate([outline.pairs for outline in outlines])[:, None].astype(np.float32)
        indices = (pairs, slots, positions[slots], grid, real, np.flatnonzero(real), averaging)
        return cls(
            frames, *(torch.from_numpy(index).to(frames.device, non_blocking=True) for index in indices)
        )

    def to_grid(self, tokens: torch.Tensor) -> torch.Tensor:
        """[token, width] -> [sample, longest, width]"""
        return tokens.index_select(0, self.grid.ravel()).unflatten(0, self.grid.shape)

    def from_grid(self, grid: torch.Tensor) -> torch.Tensor:
        return grid.flatten(0, 1).index_select(0, self.cells)
