"""Fixed statistics of a whole sequence: its level, spread, changes and daily rhythm.

Nothing here is fitted, so a sample's summaries depend on that sample alone. None of them measures
the length of a recording or the hour at which it began, as both are known shortcuts.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.scaling import quantiles

QUANTILES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
SCALES = (4, 16, 64, 256)  # in frames
# In the order of their use. The mean is not among them, as `Pooled` holds it for every modality.
STATISTICS = (
    *("spread", "change", "q05", "q95", "q25", "q50", "q75", "skew", "zeros", "autocorrelation_1"),
    *(f"{name}_{scale}" for scale in SCALES for name in ("autocorrelation", "spread")),
    *("quietest_5_hours", "busiest_10_hours", "relative_amplitude", "daily_stability"),
    *("daily_cycle", "half_daily_cycle", "spread_of_days"),
)
# A wide modality gets only the first statistics, so that its summaries stay near this many columns.
COLUMNS = 768
FEWEST_STATISTICS = 2
FEWEST_BLOCKS = 4
HOUR, HOURS = 3600, 24


def statistics_of(features: int) -> tuple[str, ...]:
    """The statistics that a modality of this width gets."""
    return STATISTICS[: max(FEWEST_STATISTICS, COLUMNS // max(1, features))]


def summarise(recording: Recording) -> np.ndarray:
    """[statistic * feature], statistic by statistic. NaN where the recording is too short or empty for one.

    A one-row modality has none.
    """
    if recording.times is None:
        return np.empty(0, dtype=np.float32)
    values = np.ascontiguousarray(recording.values.T, dtype=np.float64)
    summaries = np.full((len(statistics_of(len(values))), len(values)), np.nan, dtype=np.float32)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
        rows = islice(_statistics(values, recording.times), len(summaries) if values.size else 0)
        for index, row in enumerate(rows):
            summaries[index] = row
    return np.where(np.isinf(summaries), np.nan, summaries).ravel()


def _statistics(values: np.ndarray, times: np.ndarray) -> Iterator[np.ndarray | float]:
    """Each of `STATISTICS` in turn, from [feature, frame]."""
    spread = _deviation(values)
    yield spread
    yield _mean(np.abs(values[:, 1:] - values[:, :-1]))
    lowest, low, median, high, highest = quantiles(values, QUANTILES)
    yield from (lowest, highest, low, median, high)

    # asinh is logarithmic in the tails, so that a few bursts do not decide the correlations.
    tamed = np.arcsinh((values - median[:, None]) / np.where(high > low, (high - low) / 2, spread)[:, None])
    tamed -= _mean(tamed)[:, None]
    tamed /= np.sqrt(_mean(tamed * tamed))[:, None]
    yield _mean(tamed * tamed * tamed)
    yield (values == 0).sum(axis=1) / (~np.isnan(values)).sum(axis=1)
    yield _mean(tamed[:, 1:] * tamed[:, :-1])
    for scale in SCALES:
        blocks = values.shape[1] // scale
        if blocks < FEWEST_BLOCKS:
            yield from (np.nan, np.nan)
        else:
            yield _mean(tamed[:, scale:] * tamed[:, :-scale])
            yield _deviation(_mean(tamed[:, : blocks * scale].reshape(len(values), blocks, scale)))
    if 2 * HOURS * HOUR <= times[-1] - times[0] <= len(times) * 2 * HOUR:
        yield from _daily_rhythm(values, tamed, ((times - times[0]) // HOUR).astype(np.int64))


def _daily_rhythm(values: np.ndarray, tamed: np.ndarray, hours: np.ndarray) -> Iterator[np.ndarray]:
    """The usual measures of actigraphy, for two days or more with a frame about every hour, or oftener."""
    profile = _mean(_by_hour(values, hours).swapaxes(1, 2))
    around = np.arange(HOURS)[:, None] + np.arange(10)
    quietest = np.fmin.reduce(_mean(profile[:, around[:, :5] % HOURS]), axis=1)
    busiest = np.fmax.reduce(_mean(profile[:, around % HOURS]), axis=1)
    yield from (quietest, busiest, (busiest - quietest) / (np.abs(busiest) + np.abs(quietest)))

    days = _by_hour(tamed, hours)
    profile = _mean(days.swapaxes(1, 2))
    yield _deviation(profile) / _deviation(days.reshape(len(days), -1))
    yield from np.abs(np.fft.rfft(np.nan_to_num(profile))[:, 1:3]).T / HOURS
    yield _deviation(_mean(days - profile[:, None]))


def _by_hour(values: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """Hourly means, as [feature, day, hour]."""
    seen, starts = ~np.isnan(values), np.flatnonzero(np.diff(hours, prepend=-1))
    means = np.full((len(values), (hours.max() // HOURS + 1) * HOURS), np.nan)
    totals = np.add.reduceat(np.where(seen, values, 0), starts, axis=1)
    means[:, hours[starts]] = totals / np.add.reduceat(seen, starts, axis=1, dtype=np.int64)
    return means.reshape(len(values), -1, HOURS)


def _mean(values: np.ndarray) -> np.ndarray:
    """Over the last axis, passing over NaN. `np.nanmean` takes several times as long on small arrays."""
    totals = np.add.reduce(values, axis=-1)
    if not np.isnan(totals).any():
        return totals / values.shape[-1]
    seen = ~np.isnan(values)
    return np.add.reduce(values, axis=-1, where=seen) / np.add.reduce(seen, axis=-1)


def _deviation(values: np.ndarray) -> np.ndarray:
    return np.sqrt(_mean(np.square(values - _mean(values)[:, None])))
