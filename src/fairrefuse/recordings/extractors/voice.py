"""The default for voices: log-mel energies, pitch, loudness, voicing and pauses. It needs no model.

Every 10 ms, one 40 ms window gives the spectrum and, from its autocorrelation, the pitch (Boersma, 1993).
Decibels are relative to the recording's own speech, so a microphone's gain changes no feature.
Voicing and pauses are degrees from 0 to 1. With yes or no, a change too small to hear could move a score.
"""

from array import array
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

import numpy as np
from scipy import fft, ndimage

from fairrefuse.cohort.recording import Recording
from fairrefuse.config import ExtractSettings
from fairrefuse.recordings.averaging import average_frames
from fairrefuse.recordings.decoding import SAMPLE_RATE, MediaError
from fairrefuse.recordings.levels import HOP, LevelCounts, decibels
from fairrefuse.recordings.media import Media

READS = "audio"

BANDS = 24
# Resampling to 16 kHz weakens the top of the spectrum, so the bands stop short of it.
LOWEST_HZ, HIGHEST_HZ = 50.0, 7000.0
PITCH_FLOOR_HZ, PITCH_CEILING_HZ = 70.0, 600.0
SHORTEST_PAUSE_HOPS = 21
PIECE_SECONDS = 4.0

PROSODY = ("loudness", "loudness_change", "pitch", "pitch_change", "voiced", "pause")
SPECTRUM = (*(f"mel_{band:02d}" for band in range(1, BANDS + 1)), "spectral_change", "periodicity")

_WINDOW, _FFT = 640, 1024
_SHORTEST_LAG, _LONGEST_LAG = int(SAMPLE_RATE / PITCH_CEILING_HZ), int(SAMPLE_RATE / PITCH_FLOOR_HZ) + 1
_OCTAVE_COST = 0.03
# Each pair is where a degree leaves 0, and where it reaches 1.
_PERIODIC = (0.35, 0.55)  # autocorrelation
_AUDIBLE = (-7.0, -3.0)  # dB from the threshold of speech: a vowel stays periodic as it fades
_QUIET = (-2.0, 2.0)  # dB below that threshold
_STEADY = (-3.0, -1.0)  # minus the semitones from one hop to the next
_HAS_PITCH = (0.0, 0.5)  # the voiced share of a frame
_HOP_SECONDS = HOP / SAMPLE_RATE
_HOPS_AT_ONCE = 2000


class _Contours:
    """Every hop's loudness, pitch and periodicity, kept until the whole recording's levels are known."""

    def __init__(self) -> None:
        self.starts: list[tuple[int, float]] = []  # the first hop of each unbroken stretch, and its time
        self.counts = LevelCounts()
        self._values = array("f")

    def __len__(self) -> int:
        return len(self._values) // 3

    def add(self, loudness: np.ndarray, pitch: np.ndarray, periodicity: np.ndarray) -> None:
        self._values.frombytes(np.column_stack([loudness, pitch, periodicity]).astype(np.float32).tobytes())
        self.counts.add(loudness)

    def stretches(self) -> Iterator[tuple[float, np.ndarray]]:
        for (first, start), (end, _) in pairwise([*self.starts, (len(self), 0.0)]):
            yield start, np.asarray(self._values).reshape(-1, 3)[first:end]


def extract(media: Media, settings: ExtractSettings) -> Recording:
    contours = _Contours()
    spectrum = average_frames(SPECTRUM, _spectra(media, contours), settings.rate)
    if not contours.starts:
        raise MediaError("is too short.")
    levels = contours.counts.levels()
    prosody = average_frames(PROSODY, _prosody(contours, levels.threshold), settings.rate).values
    del contours
    loudness, _, pitch, pitch_change, voiced, _ = prosody.T
    loudness -= levels.speech
    spectrum.values[:, :BANDS] -= levels.speech
    for weighted in (pitch, pitch_change):
        weighted[:] = _where_voiced(weighted, voiced)
    return Recording(PROSODY + SPECTRUM, np.hstack([prosody, spectrum.values]), spectrum.times)


def voiced_seconds(samples: np.ndarray) -> float:
    """For how long a piece of sound holds a voice."""
    if len(samples) < _WINDOW + HOP:
        return 0.0
    windows = np.lib.stride_tricks.sliding_window_view(samples, _WINDOW)[::HOP]
    power = _power((windows - windows.mean(axis=1, keepdims=True)) * _taper())
    loudness, counts = decibels(power[:, _heard()].sum(axis=1)), LevelCounts()
    counts.add(loudness)
    prosody = _describe(np.column_stack([loudness, *_pitch(power)]), counts.levels().threshold)
    return np.count_nonzero(prosody[:, PROSODY.index("voiced")] > 0.9) * _HOP_SECONDS


def _where_voiced(weighted: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """Each frame's mean over its voiced hops. As those get fewer, the recording's own mean takes over."""
    if not voiced.any():
        return np.full_like(weighted, np.nan)
    own = _degree(voiced, _HAS_PITCH)
    return own * weighted / np.maximum(voiced, 1e-9) + (1 - own) * weighted.sum() / voiced.sum()


def _degree(values: np.ndarray, edges: tuple[float, float]) -> np.ndarray:
    return ((values - edges[0]) / (edges[1] - edges[0])).clip(0, 1)


def _windows(media: Media) -> Iterator[tuple[float, bool, np.ndarray]]:
    """Windows [hop, sample], the time of the first one's centre, and whether they continue the last."""
    held, end, continues = np.empty(0, dtype=np.float32), -1, False
    for start, samples in media.audio(PIECE_SECONDS):
        if (position := round(start * SAMPLE_RATE)) != end:
            held, continues = held[:0], False
        held, end = np.concatenate([held, samples]), position + len(samples)
        if len(held) >= _WINDOW:
            windows = np.lib.stride_tricks.sliding_window_view(held, _WINDOW)[::HOP]
            yield (end - len(held) + _WINDOW / 2) / SAMPLE_RATE, continues, windows
            held, continues = held[len(windows) * HOP :], True


def _spectra(media: Media, contours: _Contours) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of the features in SPECTRUM. It fills `contours` on the way."""
    for start, continues, windows in _windows(media):
        if not continues:
            contours.starts.append((len(contours), start))
            last = np.full((1, BANDS), np.nan, dtype=np.float32)
        power = _power((windows - windows.mean(axis=1, keepdims=True)) * _taper())
        bands = decibels(power @ _mel_filters())
        change = np.abs(np.diff(bands, axis=0, prepend=last)).mean(axis=1)
        last = bands[-1:]
        pitch, periodicity = _pitch(power)
        contours.add(decibels(power[:, _heard()].sum(axis=1)), pitch, periodicity)
        yield start + np.arange(len(bands)) * _HOP_SECONDS, np.column_stack([bands, change, periodicity])


def _power(windows: np.ndarray) -> np.ndarray:
    return np.square(np.abs(fft.rfft(windows, _FFT)))


@cache
def _taper() -> np.ndarray:
    """A Hann window, scaled so that a spectrum's powers add up to the sound's mean square."""
    hann = np.hanning(_WINDOW + 2)[1:-1]
    return (hann * np.sqrt(2 / _FFT / (hann**2).sum())).astype(np.float32)


def _heard() -> slice:
    return slice(round(LOWEST_HZ * _FFT / SAMPLE_RATE), round(HIGHEST_HZ * _FFT / SAMPLE_RATE))


@cache
def _mel_filters() -> np.ndarray:
    """[frequency, band]: triangles at equal steps of log(700 + Hz)."""
    edges = np.geomspace(700 + LOWEST_HZ, 700 + HIGHEST_HZ, BANDS + 2) - 700
    hertz = fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[band : band + 3], [0, 1, 0]) for band in range(BANDS)]
    return np.column_stack(triangles).astype(np.float32)


@cache
def _taper_correlation() -> np.ndarray:
    correlation = fft.irfft(_power(_taper()))[: _LONGEST_LAG + 2]
    return correlation / correlation[0]


def _pitch(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hop's best candidate in semitones above 27.5 Hz, and its normalised autocorrelation."""
    # A power spectrum is real, so its inverse transform is one of cosines, at half the cost.
    correlation = fft.dct(power[:, : _heard().stop], 1, _FFT // 2 + 1)[:, : _LONGEST_LAG + 2] / _FFT
    correlation = correlation / ((correlation[:, :1] + 1e-12) * _taper_correlation())
    before, at, after = (
        correlation[:, _SHORTEST_LAG + shift : _LONGEST_LAG + 1 + shift] for shift in (-1, 0, 1)
    )
    lags = np.arange(_SHORTEST_LAG, _LONGEST_LAG + 1, dtype=np.float32)
    # Every multiple of the period correlates too, so a longer lag must earn its place.
    merit = np.where((at > before) & (at >= after), at - _OCTAVE_COST * np.log2(lags), -np.inf)
    best = np.arange(len(merit)), merit.argmax(axis=1)
    before, at, after, found = before[best], at[best], after[best], np.isfinite(merit[best])
    shift = np.where(found, (after - before) / (2 * np.maximum(2 * at - before - after, 1e-9)), 0)
    return 12 * np.log2(SAMPLE_RATE / (lags[best[1]] + shift) / 27.5), (at * found).clip(0, 1)


def _prosody(contours: _Contours, threshold: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of the features in PROSODY. Each is computed with as many hops around it as a pause needs."""
    for start, hops in contours.stretches():
        for first in range(0, len(hops), _HOPS_AT_ONCE):
            before = min(first, SHORTEST_PAUSE_HOPS)
            around = hops[first - before : first + _HOPS_AT_ONCE + SHORTEST_PAUSE_HOPS]
            block = _describe(around, threshold)[before : before + _HOPS_AT_ONCE]
            yield start + (first + np.arange(len(block))) * _HOP_SECONDS, block


def _describe(hops: np.ndarray, threshold: float) -> np.ndarray:
    """Pitch and its change come multiplied by the degree of voicing."""
    loudness, pitch, periodicity = hops.T
    steps = np.abs(np.diff(pitch, prepend=pitch[0], append=pitch[-1]))
    change = np.minimum(steps[:-1], steps[1:])
    periodic = _degree(periodicity, _PERIODIC) * _degree(loudness - threshold, _AUDIBLE)
    # Noise is periodic by chance, and a wrong octave jumps, but neither for three hops in a row.
    pairs = np.minimum(periodic[:-1], periodic[1:]) * _degree(-steps[1:-1], _STEADY)
    held = _lasting(np.pad(pairs, 1), 2)
    voiced = np.maximum(held[:-1], held[1:])
    pause = _lasting(_degree(threshold - loudness, _QUIET), SHORTEST_PAUSE_HOPS)
    loudness_change = np.abs(np.diff(loudness, prepend=np.nan))
    return np.column_stack([loudness, loudness_change, voiced * pitch, voiced * change, voiced, pause])


def _lasting(degrees: np.ndarray, hops: int) -> np.ndarray:
    """At each place, the highest degree that holds for `hops` in a row around it."""
    return ndimage.grey_opening(degrees, size=hops, mode="constant")
