"""The summaries of a sequence, against pandas and hand-worked cases."""

import numpy as np
import pandas as pd
import pytest

from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.summaries import STATISTICS, summarise


def summaries(values, step=1.0):
    values = np.asarray(values, dtype=float).reshape(len(values), -1)
    names = tuple(map(str, range(values.shape[1])))
    table = summarise(Recording(names, values, step * np.arange(len(values)))).reshape(-1, len(names))
    return pd.DataFrame(table, STATISTICS[: len(table)])


def test_they_match_pandas_where_cells_are_missing():
    random = np.random.default_rng(0)
    frames = pd.DataFrame(random.poisson(2, (90, 3))).mask(random.random((90, 3)) < 0.2)
    ours = summaries(frames)
    expected = {
        "spread": frames.std(ddof=0),
        "change": frames.diff().abs().mean(),
        "zeros": frames.eq(0).sum() / frames.count(),
        **{f"q{n:02d}": frames.quantile(n / 100) for n in (5, 25, 50, 75, 95)},
    }
    np.testing.assert_allclose(ours.loc[list(expected)], list(expected.values()), rtol=1e-5)


def test_a_daily_rhythm_is_measured_whatever_hour_it_begins_at():
    week = np.tile(np.repeat([10.0] * 8 + [90.0] * 16, 6), 7)
    daily = ["quietest_5_hours", "busiest_10_hours", "relative_amplitude", "daily_stability"]
    for shift in (0, 6 * 5):
        assert summaries(np.roll(week, shift), step=600)[0][daily].tolist() == pytest.approx([10, 90, 0.8, 1])
    assert summaries(np.random.default_rng(0).permutation(week), step=600)[0]["daily_stability"] < 0.6
    assert summaries(week, step=1)[0][daily].isna().all()


def test_a_burst_does_not_hide_the_autocorrelation():
    wave = np.sin(np.arange(1000) * 2 * np.pi / 8)
    wave[500] = 1e4
    assert summaries(wave)[0]["autocorrelation_4"] < -0.8


@pytest.mark.parametrize("values", [[1.0], [0.0] * 300, [np.nan] * 5, [3e38, -3e38] * 9])
def test_odd_recordings_give_numbers_or_nan(values):
    assert not np.isinf(summaries(values, step=3600)).any(axis=None)


def test_a_wide_modality_gets_fewer_statistics():
    assert list(summaries(np.ones((3, 768))).index) == ["spread", "change"]


@pytest.mark.parametrize("times", [None, np.arange(4.0)])
def test_pooled_rows_stack_and_are_stored_whole(times, tmp_path):
    recording = Recording(("a", "b"), np.arange(8.0).reshape(4, 2)[: 1 if times is None else 4], times)
    Pooled.stack([None, Pooled.of([("x", recording)], ["x"])]).save(tmp_path / "it", ["w", "x"])
    stored, expected = Pooled.load(tmp_path / "it"), Pooled.of([("x", recording)], ["w", "x"])
    np.testing.assert_equal(vars(stored), vars(expected))
    assert stored.sequence == (times is not None)
