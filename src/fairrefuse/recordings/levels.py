"""Sound levels every 10 ms, and what they say of speech and noise."""

from typing import NamedTuple

import numpy as np

from fairrefuse.recordings.decoding import SAMPLE_RATE

HOP = SAMPLE_RATE // 100
# Decibels relative to full scale. Below this is digital silence, or the rounding of 16-bit samples.
SILENCE_DB = -90.0
_SPEECH_RANGE_DB = 30.0
_ABOVE_NOISE_DB = 6.0
_BIN_DB = 0.02
_BINS = np.arange(SILENCE_DB, 100, _BIN_DB)  # upper edges; samples that are floats can pass full scale


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 1e-10)


def hop_levels(samples: np.ndarray) -> np.ndarray:
    """The level of each whole hop. The variance leaves out a recorder's constant offset."""
    return decibels(samples[: len(samples) // HOP * HOP].reshape(-1, HOP).var(axis=1))


class Levels(NamedTuple):
    """A recording's levels in decibels. All three move with its gain."""

    noise: float
    threshold: float  # a louder hop counts as speech
    speech: float


class LevelCounts:
    """A histogram of the hops' levels, whose size does not grow with the recording."""

    def __init__(self) -> None:
        self._counts = np.zeros(len(_BINS), dtype=np.int64)

    def add(self, levels: np.ndarray) -> None:
        bins = np.ceil((levels - SILENCE_DB) / _BIN_DB).clip(0, len(_BINS) - 1)
        np.add.at(self._counts, bins.astype(np.int64), 1)

    def above(self, level: float = -np.inf) -> int:
        return int(self._counts[level < _BINS].sum())

    def levels(self) -> Levels:
        """Quantiles are not swayed by a cough or a door. Digital silence is not counted as noise."""
        if not self.above(SILENCE_DB):
            return Levels(SILENCE_DB, SILENCE_DB, SILENCE_DB)
        noise, loud = self._quantile(0.1), self._quantile(0.99)
        threshold = min(max(noise + _ABOVE_NOISE_DB, loud - _SPEECH_RANGE_DB), loud - _ABOVE_NOISE_DB)
        # A hop's weight starts from 0 at the threshold, so that crossing it moves nothing.
        speech = np.average(_BINS, weights=self._counts * (_BINS - threshold).clip(0))
        return Levels(noise, threshold, float(speech))

    def _quantile(self, share: float) -> float:
        running = np.cumsum(self._counts[1:])
        return float(_BINS[1 + np.searchsorted(running, share * running[-1])])
