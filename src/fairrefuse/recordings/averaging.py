"""Averaging a stream of frames down to a rate, without holding the stream."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np

from fairrefuse.cohort.recording import Recording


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
    # Two growing buffers. Many small arrays, kept between the large passing ones, would fragment the heap.
    steps, means = array("q"), array("f")
    last: tuple[np.ndarray, np.ndarray] | None = None  # the totals and counts of the newest step
    for times, values in blocks:
        if not len(times):
            continue
        own, starts = np.unique(np.floor(np.asarray(times) * rate + 1e-6).astype(np.int64), return_index=True)
        usable = np.isfinite(values)
        totals = np.add.reduceat(np.where(usable, values, 0), starts, dtype=np.float64)
        counts = np.add.reduceat(usable, starts, dtype=np.int32)
        if last and own[0] == steps[-1]:
            totals[0] += last[0]
            counts[0] += last[1]
            del steps[-1], means[-len(features) :]
        last = totals[-1], counts[-1]
        steps.frombytes(own.tobytes())
        means.frombytes((totals / np.where(counts, counts, np.nan)).astype(np.float32).tobytes())
    return Recording(tuple(features), np.asarray(means).reshape(-1, len(features)), np.asarray(steps) / rate)
