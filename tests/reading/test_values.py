"""Missing codes, categories, times, padding and gaps: each is read rightly or named."""

import numpy as np
import pandas as pd
import pytest
from data.builders import npy, write_files
from data.lab import IDS, N, folder, labs, subjects
from data.outputs import ingested, params_for, read_one
from numpy.testing import assert_array_equal

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import Params
from fairrefuse.reading.arrays import open_arrays
from fairrefuse.reading.plan import ReadPlan
from fairrefuse.reading.times import parse_times, without_clock_change
from fairrefuse.sources import open_source

NAN = np.nan
DIET = np.array(["Vegan", "mixed", "none"])[N % 3]


def warned(outputs, kind):
    return " ".join(finding["message"] for finding in outputs.of_kind(kind) if finding["warning"])


def test_a_score_outside_its_range_is_never_a_label(tmp_path):
    def scored(column, code=99, **reading):
        files = folder(subjects=subjects(**{column: np.where(N == 2, code, N)}))
        return ingested("table", files, tmp_path, reading={"label_column": column, "cutoff": 10} | reading)

    with pytest.raises(FairReFuseError, match=r"line 4.*PHQ-8 runs from 0 to 24"):
        scored("PHQ-8 total", 25)
    with pytest.raises(FairReFuseError, match="it runs from 0 to 30"):
        scored("mood", 45, score_range=[0, 30])
    assert scored("mood").named("no_label") == scored("phq9").named("no_label") == ["p2"]
    outputs = scored("phq9_score", missing=[99])
    assert (outputs.named("no_label"), outputs.samples["severity"]["p11"]) == (["p2"], 11)
    scale = {"column": "phq9_score", "cutoff": 10, "instrument": "PHQ-9", "low": 0, "high": 27}
    assert (outputs.findings["severity"], outputs.findings["attributes"]) == (scale, ["gender"])
    left_out = {"reason": "no_label", "explanation": "the label is missing", "samples": 1, "people": 1}
    assert outputs.findings["flow"]["left_out"] == [left_out]


def test_text_becomes_features_and_new_people_get_the_same_columns(tmp_path, monkeypatch):
    monkeypatch.setattr("fairrefuse.reading.features.LEAST_SAMPLES_A_LEVEL", 2)
    table = labs(
        smoker=np.where(N % 3, "No", "Yes"),
        diet=np.select([N == 4, N == 3], ["", "VEGAN."], DIET),
        ward=N // 3 % 2 + 1,
        time=N / 2,
    )
    reading = {"categories": ["ward"]}
    trained = ingested("table", folder(labs=table), tmp_path, reading=reading).recordings("labs")
    features = ("iron", "smoker", "diet=mixed", "diet=none", "diet=vegan", "ward=1", "ward=2", "Time")
    assert (trained["p3"].features, trained["p3"].times) == (features, None)
    assert_array_equal(trained["p3"].values[0, 1:], [1, 0, 0, 1, 0, 1, 1.5])
    assert_array_equal(trained["p4"].values[0, 2:5], [NAN] * 3)

    def alone(row):
        place = write_files(tmp_path / "new", folder(subjects=None, labs=row.assign(extra="any text")))
        params = params_for("table", place, reading=reading)
        plan = ReadPlan().for_model({"labs": features}, {"labs": False})
        cohort = open_source(params, labelled=False, trained=plan)
        in_memory = open_arrays({"labs": row}, params, plan).read("0")["labs"]
        recording = cohort.read(row["sample_id"].item())["labs"]
        assert recording.features == in_memory.features == features
        assert_array_equal(recording.values, in_memory.values)
        return recording.values, [finding.kind for finding in cohort.findings if finding.warning]

    for n in (2, 3, 4):
        assert_array_equal(alone(table[n : n + 1])[0], trained[f"p{n}"].values)
    values, kinds = alone(table[:1].assign(diet="paleo"))
    assert (values[0, 2:5].tolist(), kinds) == ([0, 0, 0], ["unseen_category"])
    params = Params.model_validate({"reading": reading})
    fitted = open_arrays({"labs": table.drop(columns="sample_id")}, params).read("3")["labs"]
    assert (fitted.features, fitted.values.tolist()) == (features, trained["p3"].values.tolist())


def test_a_folders_categories_are_those_of_all_its_files_and_a_bad_file_costs_only_itself(tmp_path):
    files = folder()
    for n in N:
        stages = ["wake", "light", "deep" if n > 3 else "light"]
        night = pd.DataFrame({"Time (s)": [0, 30, 60], "stage": stages, "hr": "error" if n == 0 else 60 + n})
        files[f"sleep/p{n}.csv"] = night.assign(notes="woke up" if n == 9 else "").to_csv(index=False)
    outputs = ingested("table", files, tmp_path)
    night = outputs.recordings("sleep")["p1"]
    assert night.features == ("stage=deep", "stage=light", "stage=wake", "hr")
    assert night.values.tolist() == [[0, 0, 1, 61], [0, 1, 0, 61], [0, 1, 0, 61]]
    assert (outputs.named("unreadable_modality"), len(outputs.samples)) == (["p0"], len(N))
    with pytest.raises(FairReFuseError, match="The sleep of p0 cannot be used"):
        ingested("table", files, tmp_path, reading={"strict": True})
    with pytest.raises(FairReFuseError, match=r"has usable sleep features\. .*2 rows and no times"):
        ingested("table", files | {f"sleep/{it}.csv": "a\n1\n2\n" for it in IDS}, tmp_path)


@pytest.mark.parametrize(
    ("cells", "time_format", "seconds"),
    [
        (["2024-02-28", "2024-03-01", ""], None, [0, 172800, NAN]),
        (["12/31/23 11:59 PM", "1/1/24 12:01 AM"], None, [0, 120]),
        (["01/02/2024 10:00", "01/02/2024 10:05"], None, [0, 300]),
        (["01/02/2024", "02/02/2024"], "%d/%m/%Y", [0, 86400]),
        (["31 May 2024 23:59", "1 Jun 2024 00:01"], None, [0, 120]),
        (["0 days 00:00:01.5", "1 days"], None, [1.5, 86400]),
        (["01/02/2024", "02/02/2024"], None, "may start with the day or the month"),
        (["2024-02-28", "2024-02-30"], None, "'2024-02-30' is not a time"),
    ],
)
def test_times_are_read_or_refused_but_never_guessed(cells, time_format, seconds):
    cells = pd.Series(cells, name="time")
    if isinstance(seconds, str):
        with pytest.raises(FairReFuseError, match=seconds):
            parse_times(cells, "t.csv", time_format)
    else:
        times = parse_times(cells, "t.csv", time_format)
        assert_array_equal(times - times[0], np.subtract(seconds, seconds[0]))


@pytest.mark.parametrize("step", ["min", "15min", "h"])
def test_the_repeated_hour_is_put_in_order_but_a_second_run_is_not(step):
    true = pd.date_range("2022-10-29 20:00", "2022-10-30 09:00", freq=step, tz="Europe/Berlin")
    local, passed = ((it - it[0]).total_seconds().to_numpy() for it in (true.tz_localize(None), true))
    assert_array_equal(without_clock_change(local), passed)
    assert_array_equal(np.sort(without_clock_change(np.sort(local))), passed)
    assert without_clock_change(np.tile(passed[passed < 3600], 2)) is None
    assert without_clock_change(np.array([0, 1, 2, 4, 3, 5, 6]) * 1800.0) is None


def test_padding_gaps_and_a_modality_that_is_short_for_everyone_are_reported(tmp_path):
    files, random = folder(labs=None), np.random.default_rng(0)
    for n in N:
        files[f"voice/p{n}.npy"] = npy(
            np.vstack([random.normal(size=(300 - 9 * (n < 2), 2)), np.zeros((9 * (n < 2), 2))])
        )
        times = np.arange(30) + 150 * ((np.arange(30) > 9) & (n == 5))
        files[f"face/p{n}.csv"] = pd.DataFrame({"time": times, "x": random.random(30)}).to_csv()
    outputs = ingested("table", files, tmp_path)
    assert (len(outputs.recordings("voice")["p0"].values), outputs.named("long_gaps")) == (291, ["p5"])
    assert "up to 150 s" in warned(outputs, "long_gaps")
    assert "face lasts a median of 29 s, and voice 299 s" in warned(outputs, "unequal_lengths")
    trimmed = ingested("table", files, tmp_path, reading={"trim_padding": True})
    assert (len(trimmed.recordings("voice")["p0"].values), trimmed.named("zero_padding")) == (291, [])


@pytest.mark.parametrize(
    "times",
    [
        {"Zeit": ["2024-05-01 10:00", "2024-05-01 10:01"]},
        {"start": ["2024-05-01 10:00", "2024-05-01 10:01"], "end": ["2024-05-01 10:01", "2024-05-01 10:02"]},
        {"timestamp": [1714557600000, 1714557660000]},
    ],
)
def test_a_wearables_file_is_timed_whatever_its_columns_are_called(times, tmp_path):
    content = pd.DataFrame(times | {"pulse": [60, 70], "confidence": [2, 3]}).to_csv(index=False)
    watch = read_one("table", {"watch/p0.csv": content}, tmp_path, "p0")["watch"]
    assert (watch.features, np.diff(watch.times).tolist()) == (("pulse", "confidence"), [60])


def test_a_mistyped_setting_is_warned_of(tmp_path):
    outputs = ingested(
        "table", folder(), tmp_path, reading={"categories": ["irn"], "missing": ["iron=9", "zinc=9"]}
    )
    assert [it["message"].split()[2] for it in outputs.of_kind("unused_setting")] == ["irn,", "zinc,"]
