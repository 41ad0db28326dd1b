"""Input at another frame rate or in other units than a model was trained on."""

import numpy as np
import pandas as pd
import pytest
from studies import ROOT

from fairrefuse.cohort.feature_tables import FeatureWriter
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.scaling import Scaler
from fairrefuse.model.frame_rate import at_trained_rate, trained_steps
from fairrefuse.model.units import in_other_units

NHANES = ROOT.parent / "shared/data/nhanes-2005"


def sequence(times):
    return Recording(("x",), np.c_[times].astype(np.float32), np.asarray(times, dtype=float))


def steps_of(timelines, folder):
    with FeatureWriter(folder / "m.parquet", ("x",), sequence=True) as writer:
        for number, times in enumerate(timelines):
            writer.append(str(number), sequence(times))
    return trained_steps(folder / "m.parquet")


@pytest.mark.parametrize("rate", [2, 10, 29.97])
def test_a_faster_sequence_keeps_the_nearest_frames_and_its_gaps(rate, tmp_path):
    times = np.arange(0, 19.01, 1 / rate)
    faster = sequence(times[(times < 5.4) | (times > 9.6)])
    thinned, pace = at_trained_rate(faster, steps_of([np.arange(20)] * 3, tmp_path), 10)
    assert (pace, thinned.times.tolist()) == ("resampled", [*range(6), *range(10, 20)])
    np.testing.assert_allclose(thinned.values[:, 0], thinned.times, atol=0.04)


@pytest.mark.parametrize("times", [np.arange(20) * 2, np.arange(20) / 60], ids=["slower", "in minutes"])
def test_what_cannot_be_thinned_is_unfit(times, tmp_path):
    assert at_trained_rate(sequence(times), steps_of([np.arange(20)] * 3, tmp_path), 10)[1] == "unfit"


def test_diaries_and_skipped_days_are_left_as_they_are(tmp_path):
    random = np.random.default_rng(0)
    for gaps in (random.exponential(3600, (200, 30)), 86400 * random.geometric(0.7, (200, 30))):
        timelines = gaps.cumsum(axis=1)
        steps = steps_of(timelines[:60], tmp_path)
        assert {at_trained_rate(sequence(times), steps, 10)[1] for times in timelines[60:]} == {"as_trained"}


def people(size, seed):
    random = np.random.default_rng(seed)
    normal = {"weight": (78, 18), "temperature": (36.8, 0.4), "tilt": (0, 1), "age": (24, 4)}
    columns = {name: random.normal(*shape, size) for name, shape in normal.items()}
    return pd.DataFrame(columns).assign(
        crp=random.lognormal(0.7, 1.1, size), smoker=random.random(size) < 0.1
    )


def changed(cohort, training, **options):
    scaler = Scaler.fit(training.to_numpy(float))
    return list(
        in_other_units(list(cohort), cohort.to_numpy(float), scaler, len(cohort), len(training), **options)
    )


@pytest.mark.parametrize(
    ("feature", "factor", "offset"),
    [("weight", 2.205, 0), ("weight", 1 / 6.35, 0), ("temperature", 1.8, 32), ("temperature", 1, 273.15),
     ("tilt", 57.3, 0), ("age", 12, 0), ("crp", 0.1, 0)],
)  # fmt: skip
def test_other_units_are_found(feature, factor, offset):
    cohort = people(200, 1)
    assert changed(cohort.assign(**{feature: cohort[feature] * factor + offset}), people(400, 0)) == [feature]


def test_counts_over_shorter_frames_are_other_units():
    training, cohort = (pd.DataFrame({"steps": np.random.default_rng(n).gamma(4, 50, 200)}) for n in range(2))
    assert changed(cohort / 2, training, thinned=True) == ["steps"]
    assert changed(cohort, training, thinned=True) == changed(cohort / 2, training) == []


@pytest.mark.parametrize("size", [1, 5, 12, 200])
def test_another_population_and_one_odd_person_are_not_other_units(size):
    for seed in range(1, 30):
        cohort = people(size, seed)
        cohort = cohort.assign(
            weight=cohort.weight + 40, age=cohort.age * 2.9, crp=cohort.crp * 2, smoker=True
        )
        cohort.loc[0, "weight"] *= 1000
        assert changed(cohort, people(400, 0)) == []


@pytest.mark.skipif(not NHANES.is_dir(), reason="the shared NHANES cohort is absent")
@pytest.mark.parametrize("attribute", ["age_band", "gender", "label"])
def test_no_group_of_a_real_survey_is_in_other_units_than_another(attribute):
    groups = pd.read_csv(NHANES / "subjects.csv", index_col="sample_id")[attribute]
    for name in ("labs", "sleep"):
        table = (
            pd.read_csv(NHANES / f"{name}.csv").select_dtypes("number").drop(columns="time", errors="ignore")
        )
        parts = [part for _, part in table.groupby("sample_id").mean().groupby(groups)]
        assert len(parts) > 1
        assert [changed(one, other) for one in parts for other in parts] == [[]] * len(parts) ** 2
