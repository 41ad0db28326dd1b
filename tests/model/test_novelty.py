"""Which sequences `predict` flags as unlike the training data."""

import numpy as np
import pytest

from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.model.novelty import Novelty


def pool(series):
    recordings = {
        str(n): Recording(("counts",), np.c_[it], 60.0 * np.arange(len(it))) for n, it in enumerate(series)
    }
    return Pooled.of(recordings.items(), list(recordings), ("counts",), sequence=True)


def activity(people, seed):
    random = np.random.default_rng(seed)
    return [random.exponential(max(20, random.normal(185, 85)), 500).round() for _ in range(people)]


@pytest.fixture(scope="module")
def novelty():
    return Novelty.restore(Novelty.fit(pool(activity(40, 0))).arrays())


@pytest.mark.parametrize(
    "series",
    [np.zeros(500), np.full(500, 185.0), [60.0, 0, 120], np.append(activity(1, 1)[0][:100], np.zeros(400))],
    ids=["dead", "stuck", "three rows", "died early"],
)
def test_a_faulty_device_is_flagged(novelty, series):
    assert novelty.unusual(pool([series])).all()


def test_few_ordinary_people_are_flagged(novelty):
    assert novelty.unusual(pool(activity(200, 1))).mean() < 0.05


def test_a_missing_recording_is_not_called_unusual(novelty):
    assert not novelty.unusual(pool(activity(1, 1)).blanked()).any()


def test_flat_recordings_are_usual_where_training_had_many():
    flat = [np.full(500, 100.0)]
    assert not Novelty.fit(pool(activity(20, 0) + 20 * flat)).unusual(pool(flat)).any()
