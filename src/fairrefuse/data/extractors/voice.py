"""The default for voices: log-mel energies, pitch, loudness, voicing and pauses. It needs no model.

Every 10 ms, one 40 ms window gives the spectrum and, from its autocorrelation, the pitch (Boersma, 1993).
Decibels are relative to the recording's own speech, so a microphone's gain changes no feature.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import fft

from fairrefuse.core.recording import Recording
from fairrefuse.data.media.averaging import average_frames
from fairrefuse.data.media.decoding import SAMPLE_RATE, MediaError
from fairrefuse.data.media.levels import HOP, decibels, recording_levels
from fairrefuse.data.media.media import Media
from fairrefuse.params.extract import ExtractSettings

READS = "audio"

BANDS = 24
# Resampling to 16 kHz weakens the top of the spectrum, so the bands stop short of it.
LOWEST_HZ, HIGHEST_HZ = 50.0, 7000.0
PITCH_FLOOR_HZ, PITCH_CEILING_HZ = 70.0, 600.0
SHORTEST_PAUSE_HOPS = 20
PIECE_SECONDS = 4.0

PROSODY = ("loudness", "loudness_change", "pitch", "pitch_change", "periodicity", "voiced", "pause")
SPECTRUM = (*(f"mel_{band:02d}" for band in range(1, BANDS + 1)), "spectral_change")

_WINDOW, _FFT = 640, 1024
_SHORTEST_LAG, _LONGEST_LAG = int(SAMPLE_RATE / PITCH_CEILING_HZ), int(SAMPLE_RATE / PITCH_FLOOR_HZ) + 1
_VOICING_THRESHOLD = 0.45
_VOICING_TAIL_DB = 5.0  # a vowel stays periodic as it fades below the threshold of speech
_OCTAVE_COST = 0.03
_LARGEST_STEP_SEMITONES = 2.0


class _Track(NamedTuple):
    """Consecutive hops. Speech and pauses depend on the whole recording's levels, so these are kept."""

    start: float
    continues: bool  # whether it follows the track before without a gap
    loudness: np.ndarray
    pitch: np.ndarray
    periodicity: np.ndarray


def extract(media: Media, settings: ExtractSettings) -> Recording:
    tracks: list[_Track] = []
    spectrum = average_frames(SPECTRUM, _spectra(media, tracks), settings.rate)
    if not tracks:
        raise MediaError("is too short.")
    levels = recording_levels(np.concatenate([track.loudness for track in tracks]))
    prosody = average_frames(PROSODY, _prosody(tracks, levels.threshold), settings.rate)
    prosody.values[:, 0] -= levels.speech
    spectrum.values[:, :BANDS] -= levels.speech
    return Recording(PROSODY + SPECTRUM, np.hstack([prosody.values, spectrum.values]), spectrum.times)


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


def _spectra(media: Media, tracks: list[_Track]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of the features in SPECTRUM. Each block's track is appended to `tracks`."""
    unknown = last = np.full((1, BANDS), np.nan, dtype=np.float32)
    for start, continues, windows in _windows(media):
        power = _power((windows - windows.mean(axis=1, keepdims=True)) * _taper())
        bands = decibels(power @ _mel_filters())
        change = np.abs(np.diff(bands, axis=0, prepend=last if continues else unknown)).mean(axis=1)
        last = bands[-1:]
        tracks.append(_Track(start, continues, decibels(power[:, _heard()].sum(axis=1)), *_pitch(power)))
        yield _times(tracks[-1]), np.column_stack([bands, change])


def _times(track: _Track) -> np.ndarray:
    return track.start + np.arange(len(track.loudness)) * HOP / SAMPLE_RATE


def _power(windows: np.ndarray) -> np.ndarray:
    spectrum = fft.rfft(windows, _FFT)
    return spectrum.real**2 + spectrum.imag**2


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
    correlation = fft.irfft(power[:, : _heard().stop], _FFT)[:, : _LONGEST_LAG + 2]
    correlation = correlation / ((correlation[:, :1] + 1e-12) * _taper_correlation())
    before, at, after = (correlation[:, _SHORTEST_LAG + it : _LONGEST_LAG + 1 + it] for it in (-1, 0, 1))
    lags = np.arange(_SHORTEST_LAG, _LONGEST_LAG + 1, dtype=np.float32)
    # Every multiple of the period correlates too, so a longer lag must earn its place.
    merit = np.where((at > before) & (at >= after), at - _OCTAVE_COST * np.log2(lags), -np.inf)
    best = np.arange(len(merit)), merit.argmax(axis=1)
    before, at, after, found = before[best], at[best], after[best], np.isfinite(merit[best])
    shift = np.where(found, (after - before) / (2 * np.maximum(2 * at - before - after, 1e-9)), 0)
    return 12 * np.log2(SAMPLE_RATE / (lags[best[1]] + shift) / 27.5), (at * found).clip(0, 1)


def _prosody(tracks: list[_Track], threshold: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Blocks of the features in PROSODY."""
    for index, track in enumerate(tracks):
        loudness, pitch, periodicity = _with_context(tracks, index).T
        periodic = (periodicity > _VOICING_THRESHOLD) & (loudness > threshold - _VOICING_TAIL_DB)
        step = np.abs(np.diff(np.where(periodic, pitch, np.nan), prepend=np.nan))
        steady = step < _LARGEST_STEP_SEMITONES
        # Noise is periodic by chance, and a wrong octave jumps, but neither for three hops in a row.
        held = _in_runs(steady, 2)
        voiced = held | np.roll(held, -1)
        features = (
            loudness,
            np.abs(np.diff(loudness, prepend=np.nan)),
            np.where(voiced, pitch, np.nan),
            np.where(held, step, np.nan),
            periodicity,
            voiced,
            _in_runs(loudness <= threshold, SHORTEST_PAUSE_HOPS),
        )
        yield _times(track), np.column_stack(features)[SHORTEST_PAUSE_HOPS:-SHORTEST_PAUSE_HOPS]


def _with_context(tracks: list[_Track], index: int) -> np.ndarray:
    """[hop, measure] of a track, with as many hops on either side as a pause needs. NaN is past a gap."""
    own = np.column_stack(tracks[index][2:])
    before, after = np.full((2, SHORTEST_PAUSE_HOPS, own.shape[1]), np.nan, dtype=np.float32)
    if tracks[index].continues:
        before = np.vstack([before, np.column_stack(tracks[index - 1][2:])])[-SHORTEST_PAUSE_HOPS:]
    if index + 1 < len(tracks) and tracks[index + 1].continues:
        after = np.vstack([np.column_stack(tracks[index + 1][2:]), after])[:SHORTEST_PAUSE_HOPS]
    return np.vstack([before, own, after])


def _in_runs(marked: np.ndarray, least: int) -> np.ndarray:
    """Which places lie in a run of at least `least` marked ones."""
    ones = np.ones(least)
    return np.convolve(np.convolve(marked, ones, "valid") == least, ones) > 0
