"""Sound levels every 10 ms, and what they say of speech and noise."""

from typing import NamedTuple

import numpy as np

from fairrefuse.data.media.decoding import SAMPLE_RATE

HOP = SAMPLE_RATE // 100
# Decibels relative to full scale. Below this is digital silence, or the rounding of 16-bit samples.
SILENCE_DB = -90.0
_SPEECH_RANGE_DB = 30.0
ABOVE_NOISE_DB = 6.0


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


def recording_levels(levels: np.ndarray) -> Levels:
    """From the level of each hop. Percentiles are not swayed by a cough or a door."""
    heard = levels[levels > SILENCE_DB]
    if not len(heard):
        return Levels(SILENCE_DB, SILENCE_DB, SILENCE_DB)
    noise, loud = np.percentile(heard, [10, 99], overwrite_input=True).tolist()
    threshold = min(max(noise + ABOVE_NOISE_DB, loud - _SPEECH_RANGE_DB), loud - ABOVE_NOISE_DB)
    return Levels(noise, threshold, float(np.percentile(heard[heard > threshold], 75, overwrite_input=True)))
