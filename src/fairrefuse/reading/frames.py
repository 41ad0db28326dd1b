"""Frames on a time axis: ordering them, averaging them down to a rate, and joining streams."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.recording import Recording

# Tools round times to a millisecond, which must not move a frame into the step before its own.
_ROUNDING_SECONDS = 0.0006
_LONGEST_GAP_SECONDS = 3600


@dataclass(frozen=True)
class Spans:
    """The times inside one of the `kept` intervals and none of the `dropped`. Each is [interval, 2]."""

    kept: np.ndarray
    dropped: np.ndarray

    def contain(self, times: np.ndarray) -> np.ndarray:
        return _covered(times, self.kept) & ~_covered(times, self.dropped)


def _covered(times: np.ndarray, intervals: np.ndarray) -> np.ndarray:
    """Intervals include their start and not their end, and may overlap."""
    started, stopped = (np.searchsorted(np.sort(edges), times + 1e-9, "right") for edges in intervals.T)
    return started > stopped


@dataclass(frozen=True)
class Frames:
    """A file's rows at its own rate. `values` is [frame, feature], and `times` increases."""

    where: str
    features: tuple[str, ...]
    values: np.ndarray
    times: np.ndarray

    def as_recording(self) -> Recording:
        return Recording(self.features, self.values, self.times)

    def slowed_to(self, rate: float) -> Recording:
        """Frames that come no faster than `rate` stay as they are."""
        if len(self.times) < 2 or np.median(np.diff(self.times)) * rate > 0.99:
            return self.as_recording()
        return self.resample(rate)

    def resample(self, rate: float, spans: Spans | None = None) -> Recording:
        """The mean of each feature's usable cells over steps of 1 / rate seconds, counted from time 0.

        A step without frames is masked. With `spans`, steps outside them are left out altogether.
        """
        steps = np.floor((self.times + _ROUNDING_SECONDS) * rate).astype(np.int64)
        rows = np.flatnonzero(spans.contain(self.times)) if spans else np.arange(len(steps))
        if not len(rows):
            return Recording(self.features, self.values[:0].copy(), np.empty(0))
        filled, starts = np.unique(steps[rows], return_index=True)
        if spans:
            grid = filled
        else:
            self._refuse_jumps()
            limits.check_recording(int(filled[-1] - filled[0]) + 1, len(self.features), self.where)
            grid = np.arange(filled[0], filled[-1] + 1)
        means = np.full((len(grid), len(self.features)), np.nan, dtype=np.float32)
        places = np.searchsorted(grid, filled)
        with np.errstate(invalid="ignore", over="ignore"):
            # A column at a time stays in the processor's cache.
            for index in range(len(self.features)):
                column = self.values[:, index][rows]
                usable = np.isfinite(column)
                column[~usable] = 0
                totals = np.add.reduceat(column, starts, dtype=np.float64)
                means[places, index] = totals / np.add.reduceat(usable, starts, dtype=np.int32)
        return Recording(self.features, means, grid / rate)

    def _refuse_jumps(self) -> None:
        if len(jumps := np.flatnonzero(np.diff(self.times) > _LONGEST_GAP_SECONDS)):
            before, after = self.times[jumps[0] : jumps[0] + 2]
            raise FairReFuseError(
                f"{self.where} jumps from {before:g} to {after:g} seconds. Correct its times."
            )


def at_rate(where: str, features: Sequence[str], values: np.ndarray, rate: float) -> Frames:
    return Frames(where, tuple(features), values, np.arange(len(values)) / rate)


def at_times(where: str, features: Sequence[str], values: np.ndarray, times: np.ndarray) -> Frames:
    """Put rows in the order of their times. A row with neither a time nor a value is dropped."""
    if not np.isfinite(times).all():
        timed = np.isfinite(times)
        if len(faulty := np.flatnonzero(~timed & ~np.isnan(values).all(axis=1))):
            raise FairReFuseError(
                f"{where} has no time in data row {faulty[0] + 1}. Fill it in, or delete the row."
            )
        values, times = values[timed], times[timed]
    if (np.diff(times) < 0).any():
        order = np.argsort(times, kind="stable")
        values, times = values[order], times[order]
    if len(repeats := np.flatnonzero(np.diff(times) == 0)):
        raise FairReFuseError(
            f"{where} has more than one row at {times[repeats[0]]:g} seconds. "
            "If a second run of the tool appended to it, delete the file and extract it again. "
            "If its times are rounded, or a clock was set back, save them with more digits or in UTC."
        )
    return Frames(where, tuple(features), values, times.copy())


def distinct_rows(
    seconds: np.ndarray, values: np.ndarray, account: Account, origin: float | None = None
) -> np.ndarray | slice:
    """The rows that are no exact repeat of an earlier one. With an `origin`, the times may be local ones."""
    if (np.diff(seconds) > 0).all():
        return slice(None)
    repeats = pd.DataFrame(values).assign(time=seconds).duplicated().to_numpy(copy=True)
    if origin is not None and repeats.any():  # an hour comes twice on the Sunday when summer time ends
        dates = pd.to_datetime(origin + seconds, unit="s")
        repeats &= ~(
            (dates.day_of_week == 6)
            & dates.month.isin([3, 4, 10, 11])
            & dates.hour.isin([1, 2, 3])
            & (repeats.mean() < 0.4)
        )
    account.set_aside("row", int(repeats.sum()), "an exact repeat of another row")
    return ~repeats


def unpadded(values: np.ndarray) -> slice:
    """The rows between those of zeros at either end."""
    filled = np.flatnonzero(values.any(axis=1))
    return slice(filled[0], filled[-1] + 1) if len(filled) else slice(0, 0)


Timed = TypeVar("Timed", bound=Frames | Recording)


def without_padding(frames: Timed, account: Account) -> Timed:
    rows = unpadded(np.asarray(frames.values))
    trimmed = replace(frames, values=frames.values[rows], times=np.asarray(frames.times)[rows])
    account.set_aside(
        "row", len(frames.values) - len(trimmed.values), "zeros that pad a recording", "reading.accept"
    )
    return trimmed


def join(streams: Sequence[Recording]) -> Recording:
    """Streams on one grid of times, side by side. Where one has no frame, its cells are missing."""
    times = np.unique(np.concatenate([np.asarray(stream.times) for stream in streams]))
    blocks = [np.full((len(times), len(stream.features)), np.nan, dtype=np.float32) for stream in streams]
    for block, stream in zip(blocks, streams, strict=True):
        block[np.searchsorted(times, np.asarray(stream.times))] = stream.values
    return Recording(tuple(name for stream in streams for name in stream.features), np.hstack(blocks), times)
