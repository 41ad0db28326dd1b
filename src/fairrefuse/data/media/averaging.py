"""Averaging a stream of frames down to a rate, without holding the stream."""

from collections.abc import Iterable, Sequence

import numpy as np

from fairrefuse.core.recording import Recording


def average_frames(
    features: Sequence[str], blocks: Iterable[tuple[np.ndarray, np.ndarray]], rate: float
) -> Recording:
    """The mean of each feature over steps of 1 / `rate` seconds.

    Args:
        features: The columns' names.
        blocks: Pairs of times [frame] and values [frame, feature], in the order of time. NaN is missing.
        rate: Steps a second, counted from time 0. A step without frames is left out.

    Example:
        >>> average_frames(["x"], [(np.array([0.0, 0.5]), np.array([[1.0], [3.0]]))], rate=1).values
        array([[2.]], dtype=float32)
    """
    steps = [np.empty(0, dtype=np.int64)]
    means = [np.empty((0, len(features)), dtype=np.float32)]
    last: tuple[np.ndarray, np.ndarray] | None = None  # the totals and counts of the newest step
    for times, values in blocks:
        if not len(times):
            continue
        own, starts = np.unique(np.floor(np.asarray(times) * rate + 1e-6).astype(np.int64), return_index=True)
        usable = np.isfinite(values)
        totals = np.add.reduceat(np.where(usable, values, 0), starts, dtype=np.float64)
        counts = np.add.reduceat(usable, starts, dtype=np.int32)
        if last and own[0] == steps[-1][-1]:
            totals[0] += last[0]
            counts[0] += last[1]
            steps[-1], means[-1] = steps[-1][:-1], means[-1][:-1]
        last = totals[-1], counts[-1]
        steps.append(own)
        means.append((totals / np.where(counts, counts, np.nan)).astype(np.float32))
    return Recording(tuple(features), np.concatenate(means), np.concatenate(steps) / rate)
