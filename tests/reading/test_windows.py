"""Dated labels: what each one sees, the split by time, and scores over time."""

import numpy as np
import pandas as pd
import pytest
from media_files import voice
from media_files import write as write_media
from studies import ROOT, Study

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.screening import scan_source
from fairrefuse.config import Params
from fairrefuse.reading.samples import build_samples
from fairrefuse.sources import open_source
from fairrefuse.steps.check import check_source
from fairrefuse.steps.predict import predict_files
from fairrefuse.study.use import use_source

GLOBEM = ROOT.parent / "shared/data/as-published/globem-sample"
DAYS = pd.date_range("2024-03-01", periods=70)
WINDOWS = {"label_time": "date", "window": "14d"}


def params_for(folder, modalities=("steps",), reading=WINDOWS, **changes):
    data = {"source": "table", "path": folder}
    return Params(data=data, modalities=modalities, reading=reading, **changes)


def write(folder, **tables):
    folder.mkdir(exist_ok=True)
    for name, table in tables.items():
        pd.DataFrame(table).to_csv(folder / f"{name}.csv", index=False)
    return folder


def seen(folder, label_time, times, *, column="date", time_column="time", **reading):
    """The numbers of the rows that one label sees."""
    subjects = {"sample_id": ["s"], "pid": "p", column: label_time, "label": 1, "gender": "f"}
    write(folder, subjects=subjects, steps={"pid": "p", time_column: times, "row": np.arange(len(times))})
    cohort = open_source(params_for(folder, reading={"label_time": column, **reading}), labelled=True)
    rows = cohort.read("s")["steps"].values[:, 0]
    return int(rows[0]), int(rows[-1])


HOURS = pd.date_range("2024-03-01", periods=24 * 40, freq="h")  # row 24 is the first of 2 March
BERLIN = HOURS.tz_localize("UTC").tz_convert("Europe/Berlin")


@pytest.mark.parametrize(
    ("label_time", "times", "settings", "expected"),
    [
        ("2024-03-20", DAYS, {"window": "14d"}, (6, 19)),
        ("20/03/2024", DAYS.strftime("%d.%m.%Y"), {"window": "2w"}, (6, 19)),
        ("04/03/2024", DAYS.strftime("%d/%m/%Y"), {"window": "2d"}, (2, 3)),
        (20240320, DAYS, {"window": "7d", "gap": "7d"}, (6, 12)),
        (45371, DAYS, {"window": "7d"}, (13, 19)),
        ("2024-03-20 09:30", DAYS, {"window": "7d"}, (13, 18)),
        ("2024-03-02", HOURS, {"window": "1d"}, (24, 47)),
        ("2024-03-02 09:00", HOURS, {"window": "6h"}, (28, 33)),
        ("2024-03-02", BERLIN, {"window": "1d"}, (23, 46)),
        ("2024-03-31", BERLIN, {"window": "1d"}, (719, 741)),  # summer time begins
        ("2024-03-02T09:00-05:00", BERLIN, {"window": "6h"}, (33, 38)),
        ("2024-03-02T09:00-05:00", HOURS, {"window": "6h"}, (28, 33)),
        ("2024-03-02", HOURS.as_unit("ms").astype(int), {"window": "1d"}, (24, 47)),
        ("2024-03-02", HOURS.as_unit("s").astype(int), {"window": "1d", "time_zone": "Asia/Tokyo"}, (15, 38)),
        ("2024-03-02T00:30Z", HOURS, {"window": "6h", "time_zone": "Asia/Tokyo"}, (28, 33)),
        (14, np.arange(40), {"window": "7d", "column": "day", "time_column": "day"}, (8, 14)),
    ],
)
def test_a_label_sees_the_rows_counted_by_hand(label_time, times, settings, expected, tmp_path):
    assert seen(tmp_path, label_time, times, **settings) == expected


def test_a_date_that_could_be_read_two_ways_is_asked_about(tmp_path):
    with pytest.raises(FairReFuseError, match="day or the month"):
        seen(tmp_path, "04/03/2024", DAYS, window="2d")


def diary(folder, people=40, seed=0):
    """Daily steps, hourly pulses with offsets, a row for each visit, and weekly labels."""
    random = np.random.default_rng(seed)
    ids = [f"p{number:02d}" for number in range(people)]
    labels = pd.merge(pd.DataFrame({"pid": ids}), pd.DataFrame({"date": DAYS[13::7]}), "cross")
    labels["label"] = random.integers(2, size=len(labels))
    labels["gender"] = np.where(labels.pid < "p20", "female", "male")
    steps = pd.merge(pd.DataFrame({"pid": ids}), pd.DataFrame({"date": DAYS}), "cross")
    steps["steps"] = random.normal(50, 10, len(steps)).round(2)
    times = pd.date_range(DAYS[0], periods=280, freq="6h", tz="America/New_York")
    pulse = pd.merge(pd.DataFrame({"pid": ids}), pd.DataFrame({"time": times}), "cross")
    pulse["pulse"] = random.normal(70, 5, len(pulse)).round(2)
    return write(folder, subjects=labels, steps=steps, pulse=pulse)


def test_labels_that_would_see_later_data_stop_with_both_options(tmp_path):
    with pytest.raises(ChoiceNeededError) as stop:
        check_source(params_for(diary(tmp_path), reading={}))
    assert stop.value.suggested == WINDOWS


def test_a_forecast_stops_for_rows_that_come_with_the_label(tmp_path):
    visits = pd.read_csv(diary(tmp_path) / "subjects.csv").assign(sample_id=lambda own: own.index)
    write(tmp_path, subjects=visits, labs={"sample_id": visits.sample_id, "iron": np.sqrt(visits.index)})
    with pytest.raises(ChoiceNeededError, match="A forecast would see labs"):
        check_source(params_for(tmp_path, ["steps", "labs"], WINDOWS | {"gap": "7d"}))


def test_utc_beside_local_times_stops_until_the_zone_is_given(tmp_path):
    pulse = pd.read_csv(diary(tmp_path) / "pulse.csv")
    write(tmp_path, pulse=pulse.assign(time=pd.to_datetime(pulse.time, utc=True)))
    with pytest.raises(ChoiceNeededError, match="timed in UTC") as stop:
        check_source(params_for(tmp_path, ["pulse"]))
    assert stop.value.suggested == {"time_zone": None}
    check_source(params_for(tmp_path, ["pulse"], WINDOWS | {"time_zone": "America/New_York"}))


@pytest.mark.parametrize(("gap", "seen_by"), [(None, "bc"), ("2d", "c")])
def test_a_persons_one_row_is_missing_for_the_labels_before_its_date(gap, seen_by, tmp_path):
    visits = {"sample_id": ["a", "b", "c"], "pid": "p", "date": DAYS[[3, 6, 9]], "label": 1, "gender": "f"}
    steps = {"pid": "p", "date": DAYS[:12], "steps": np.arange(12.0)}
    write(tmp_path, subjects=visits, steps=steps, labs={"pid": ["p"], "drawn": DAYS[6], "iron": 2.5})
    reading = {"label_time": "date", "window": "2d", "gap": gap}
    cohort = open_source(params_for(tmp_path, ["steps", "labs"], reading), labelled=True)
    assert "".join(name for name in "abc" if "labs" in cohort.read(name)) == seen_by
    assert cohort.read("c")["labs"].features == ("iron",)


def test_dated_recordings_are_cut_to_each_window(tmp_path):
    visits = {"sample_id": ["a", "b"], "pid": "p01", "date": DAYS[[3, 9]], "label": [0, 1], "gender": "f"}
    write(tmp_path, subjects=visits)
    (tmp_path / "voice").mkdir()
    for day, seconds in ((2, 1), (3, 2), (4, 4), (9, 3), (10, 5)):
        write_media(tmp_path / f"voice/p01_{DAYS[day]:%Y-%m-%d}.wav", voice(seconds))
    extract = {"voice": {"extractor": "voice", "rate": 1}}
    params = params_for(tmp_path, ["voice"], {"label_time": "date", "window": "4d"}, extract=extract)
    cohort = open_source(params, labelled=True)
    assert [len(cohort.read(name)["voice"].values) for name in "ab"] == [1 + 2, 3]


def test_thin_windows_are_missing_and_counted_by_group(tmp_path):
    steps = pd.read_csv(diary(tmp_path) / "steps.csv")
    # Six women and five men have 3 days in their first window, and 10 in their second.
    late = steps.pid.between("p14", "p24") & (steps.date < "2024-03-12")
    findings = check_source(params_for(write(tmp_path, steps=steps[~late])))
    [table] = [table for table in findings["tables"] if table["title"] == "Windows"]
    assert [row[1:4] for row in table["rows"]] == [["female", 180, 6], ["male", 180, 5], ["(all)", 360, 11]]


def test_the_usual_level_is_the_mean_before_the_window_or_of_earlier_visits(tmp_path):
    visits = {"sample_id": ["a", "b", "c"], "pid": "p", "date": DAYS[[3, 9, 6]], "label": 1, "gender": "f"}
    steps = {"pid": "p", "date": DAYS[:12], "steps": np.arange(12.0)}
    write(tmp_path, subjects=visits, steps=steps, labs={"sample_id": ["a", "b", "c"], "iron": [2, 10, 4]})
    reading = {"label_time": "date", "window": "4d", "usual_level": True}
    cohort = open_source(params_for(tmp_path, ["steps", "labs"], reading), labelled=True)
    first, last = cohort.read("a"), cohort.read("b")
    assert last["steps"].features == ("steps", "steps_vs_usual")
    assert last["steps"].values[:, 1].tolist() == [3.5, 4.5, 5.5, 6.5]
    assert last["labs"].values.tolist() == [[10, 7]]
    assert np.isnan([first["steps"].values[0, 1], first["labs"].values[0, 1]]).all()


@pytest.mark.parametrize("changes", [{}, {"split_date": "2024-04-10"}])
@pytest.mark.parametrize("gap", [None, "7d"])
def test_no_window_or_label_crosses_a_split_by_time(changes, gap, tmp_path):
    params = params_for(diary(tmp_path), reading=WINDOWS | {"gap": gap}, split_by="time", folds=5, **changes)
    cohort = open_source(params, labelled=True)
    scan = scan_source(params, cohort, build_samples(cohort, params))
    tested = scan.splits["split"] == "test"
    earlier, later = scan.samples[~tested], scan.samples[tested]
    assert earlier.label_time.max() < later.window_start.min() >= earlier.window_end.max()
    assert set(later.person_id) == set(earlier.person_id)
    assert {loss.kind for loss in scan.losses} == {"crosses_split"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("windows")
    study = Study.create(folder / "study").use_table(diary(folder / "diary"), ["steps", "pulse"])
    settings = {f"reading.{key}": value for key, value in (WINDOWS | {"usual_level": True}).items()}
    study.set(
        settings | {"methods": {"plain": ["plus"]}, "encoder.sequences": "summaries", "split_by": "time"}
    )
    return study.run_stages().root / "data/model"


@pytest.mark.parametrize("seed", range(1, 5))
def test_nothing_after_a_label_moves_its_features_or_score(model, seed, tmp_path):
    random, folder = np.random.default_rng(seed), diary(tmp_path / "new", people=3, seed=seed)
    day = random.choice(DAYS[13:60:7].strftime("%Y-%m-%d"))
    params = params_for(folder, ["steps", "pulse"], WINDOWS | {"usual_level": True})

    def outcome():
        scores = predict_files(model, folder).set_index("sample_id")
        cohort = open_source(params, labelled=True)
        ids = scores.index[scores.time <= day]
        return scores.loc[ids], [recording.values for own in ids for recording in cohort.read(own).values()]

    scores, features = outcome()
    for name, time in (("steps", "date"), ("pulse", "time")):
        table = pd.read_csv(folder / f"{name}.csv")
        later = table[time].str[:10] > day
        table.loc[later, name] += random.normal(5, 10, later.sum())
        write(folder, **{name: table[~later | (random.random(len(table)) < 0.7)]})
    labels = pd.read_csv(folder / "subjects.csv")
    write(folder, subjects=labels.assign(label=labels.label.mask(labels.date > day, 1 - labels.label)))
    after, features_after = outcome()
    assert len(scores) >= 3
    pd.testing.assert_frame_equal(after, scores, atol=1e-6)
    np.testing.assert_equal(features_after, features)


def test_predict_gives_one_course_from_labels_steps_or_dates(model, tmp_path):
    folder = diary(tmp_path / "new", people=3, seed=1)
    columns = ["person_id", "time", "score"]
    by_labels = predict_files(model, folder)[columns]
    assert len(by_labels) == 27
    pd.testing.assert_frame_equal(predict_files(model, folder, every="7d")[columns], by_labels, atol=1e-6)
    (folder / "subjects.csv").unlink()
    pd.testing.assert_frame_equal(predict_files(model, folder, every="1w")[columns], by_labels, atol=1e-6)
    assert predict_files(model, folder).time.unique().tolist() == DAYS[13::14].astype("str").tolist()
    asked = predict_files(model, folder, at=["2024-03-21", "2030-01-01"])
    np.testing.assert_allclose(asked.score, by_labels.score[by_labels.time == "2024-03-21"], atol=1e-6)
    with pytest.raises(FairReFuseError, match="--every"):
        predict_files(model, folder, every="soon")


@pytest.mark.skipif(not GLOBEM.is_dir(), reason="the shared GLOBEM sample is absent")
def test_the_windows_of_a_published_study_hold_the_rows_counted_by_hand(tmp_path):
    file = Study.create(tmp_path / "study").root / "params.yaml"
    reading = WINDOWS | {"label_column": "dep"}
    params = use_source("table", GLOBEM, attribute="platform", reading=reading, params_file=file)
    cohort = open_source(params, labelled=True)
    assert len(cohort.subjects) == 30
    steps = pd.read_csv(GLOBEM / "FeatureData/steps.csv", parse_dates=["date"])
    column = "f_steps:fitbit_steps_summary_rapids_maxsumsteps:14dhist"
    for sample in cohort.subjects.itertuples():
        days = (sample.label_time - steps.date).dt.days
        expected = steps[(steps.pid == sample.person_id) & days.between(0, 13)][column]
        [window] = [own for own in cohort.read(sample.sample_id).values() if column in own.features]
        np.testing.assert_allclose(window.values[:, window.features.index(column)], expected)
