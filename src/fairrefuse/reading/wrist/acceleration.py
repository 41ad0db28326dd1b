"""Raw acceleration to ENMO for each epoch, block by block, with van Hees's rule for non-wear."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.recording import Recording

# van Hees and others (2013): an hour in which two axes vary by less than these, in g.
BLOCK_SECONDS, BLOCKS_IN_A_WINDOW = 900, 4
STILL_DEVIATION, STILL_RANGE, STILL_AXES = 0.013, 0.05, 2
MILLI_G = 1000


def enmo_epochs(chunks: Iterable[np.ndarray], rate: int, epoch: float, start: float, where: str) -> Recording:
    """The Euclidean norm minus one g, with negative values as zero, as a mean for each epoch in milli-g.

    Args:
        chunks: Consecutive stretches of acceleration in g, each as [axis, sample].
        rate: Samples a second.
        epoch: The seconds in an epoch.
        start: The first sample's moment.
        where: The file's name, for messages.
    """
    size, per_epoch = BLOCK_SECONDS * rate, max(1, round(epoch * rate))
    parts, spreads, samples = [], [], 0
    for block in _blocks(chunks, size):
        norm = np.sqrt(np.einsum("as,as->s", block, block))
        measured = norm > 0  # a device that sleeps or fails writes three zeros, and gravity never does
        edges = np.union1d(0, np.arange(-samples % per_epoch, len(norm), per_epoch))
        totals = [np.add.reduceat(each, edges, dtype=np.float32) for each in (np.fmax(norm - 1, 0), measured)]
        parts.append((samples // per_epoch, totals))
        spreads.append(_spread(block if measured.all() else block[:, measured]))
        samples += len(norm)
        limits.check_recording(samples // per_epoch, 1, where)
    if not samples:
        raise FairReFuseError(f"{where} has a header and no acceleration. Export it again.")
    sums = np.zeros((2, math.ceil(samples / per_epoch)), np.float32)
    for first, totals in parts:
        sums[:, first : first + len(totals[0])] += totals
    with np.errstate(invalid="ignore"):
        enmo = MILLI_G * sums[0] / sums[1]
    firsts = np.arange(len(enmo)) * per_epoch
    if samples >= size * BLOCKS_IN_A_WINDOW:
        enmo[_non_wear(np.array(spreads))[firsts // size]] = np.nan
    return Recording(("ENMO",), enmo[:, None], firsts / rate, start)


def _blocks(chunks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    rest = np.empty((3, 0), np.float32)
    for chunk in chunks:
        rest = np.hstack([rest, chunk])
        while rest.shape[1] >= size:
            yield rest[:, :size]
            rest = rest[:, size:]
    if rest.shape[1]:
        yield rest


def _spread(block: np.ndarray) -> np.ndarray:
    """For each axis: the number of samples, their sum and sum of squares, the lowest and the highest."""
    exact = block.astype(np.float64)
    sums = exact.sum(axis=1), np.einsum("as,as->a", exact, exact)
    extremes = block.min(axis=1, initial=np.inf), block.max(axis=1, initial=-np.inf)
    return np.array([np.full(3, block.shape[1]), *sums, *extremes])


def _non_wear(spreads: np.ndarray) -> np.ndarray:
    """Which blocks lie in some still window, from each block's `_spread`."""
    count, total, squares, lows, highs = sliding_window_view(spreads, BLOCKS_IN_A_WINDOW, axis=0).swapaxes(
        0, 1
    )
    count, total, squares = count.sum(axis=-1).clip(min=1), total.sum(axis=-1), squares.sum(axis=-1)
    variance, extent = squares / count - (total / count) ** 2, highs.max(axis=-1) - lows.min(axis=-1)
    still = ((variance < STILL_DEVIATION**2) & (extent < STILL_RANGE)).sum(axis=1) >= STILL_AXES
    return np.convolve(still, np.ones(BLOCKS_IN_A_WINDOW)) > 0
