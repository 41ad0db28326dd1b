"""Inputs that could be misread: each is read rightly, or stops with the setting that settles it."""

import os

import numpy as np
import pandas as pd
import pytest
from data.builders import npy, write_files
from data.lab import IDS, N, excel, folder, labs, spss, stata, subjects
from data.outputs import ingested, params_for
from numpy.testing import assert_allclose, assert_array_equal

from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.reading.cleaning import cleaned
from fairrefuse.reading.codes import Verdict, judge_values
from fairrefuse.reading.instruments import is_item
from fairrefuse.reading.plan import ReadPlan
from fairrefuse.reading.planner import Planner
from fairrefuse.sources import open_source
from fairrefuse.steps.check import check_source

NAN = np.nan


@pytest.fixture
def read(tmp_path):
    return lambda files, **reading: ingested("table", files, tmp_path, reading=reading)


@pytest.fixture
def asked(tmp_path_factory):
    def suggestion(files, **reading):
        with pytest.raises(ChoiceNeededError) as stop:
            check_source(
                params_for("table", write_files(tmp_path_factory.mktemp("lab"), files), reading=reading)
            )
        return stop.value.suggested

    return suggestion


def sequence(times, **columns):
    table = pd.DataFrame({"sample_id": np.repeat(IDS, len(times)), "time": list(times) * len(IDS)})
    return table.assign(**{"pulse": np.random.default_rng(0).normal(70, 5, len(table))} | columns)


@pytest.mark.parametrize(
    ("values", "clear", "unclear"),
    [
        ([*range(50, 170), -99], [-99], []),
        ([*range(50, 170), -9, -9, 777, 777, 999], [-9, 777, 999], []),
        ([*range(50, 120), -1, -1], [-1], []),
        ([*range(1, 16), 77, 77], [77], []),
        ([*np.linspace(-3, 3, 40), -99, -99, 99.9, 99.9], [-99, 99.9], []),
        ([1, 2] * 200 + [7, 9], [7, 9], []),
        ([0] * 900 + [1, 2, 3] * 40 + [7, 9, 9], [7, 9], []),
        ([1, 2, 3, 4, 5, 7, 7, 9, 9], [], [7, 9]),
        ([*range(18, 80), *[99] * 8], [], [99]),
        ([*range(3000), *[999] * 20], [], [999]),
        ([*range(10), 255, 255, 255], [], [255]),
        ([4, 5, 6, 7, 8, 9] * 4, [], []),
        ([*range(10)] * 30, [], []),
        ([0, 1, 2, 3, 4, 5, 7] * 30, [], []),
        ([*range(65, 93), 77, 77, 99], [], []),
        ([*range(60, 98), 99, 99], [], []),
        ([92, 94, 96, 97, 98, 99] * 9, [], []),
        ([*range(10), 250], [], []),
        ([*range(30, 36), 0, 0, 0], [], []),
        ([-2, -1, 0, 1, 2] * 9, [], []),
        ([-1, 1] * 9, [], []),
        ([*range(-120, 50)], [], []),
    ],
)
def test_a_code_is_told_from_a_measurement(values, clear, unclear):
    expected = dict.fromkeys(clear, Verdict.CODE) | dict.fromkeys(unclear, Verdict.UNCLEAR)
    assert judge_values(np.array(values, dtype=float)) == expected


def test_ordinary_columns_are_seldom_doubted():
    random = np.random.default_rng(0)
    draws = [
        lambda size: random.poisson(random.uniform(0.2, 8), size),
        lambda size: random.geometric(random.uniform(0.1, 0.8), size) - 1,
        lambda size: random.lognormal(random.uniform(0, 5), 1, size).round(),
        lambda size: random.normal(random.uniform(0, 90), random.uniform(1, 15), size).round(),
    ]
    verdicts = [judge_values(draw(size).astype(float)) for draw in draws for size in (30, 200, 2000) * 100]
    assert not any(Verdict.CODE in found.values() for found in verdicts)
    assert sum(map(bool, verdicts)) <= len(verdicts) / 200


def test_clear_codes_are_missing_in_rows_and_in_frames_before_they_are_averaged(read):
    files = folder(labs=labs(pulse=np.where(N < 2, -9, 76 + N)))
    files |= {f"heart/p{n}.npy": npy(np.array([[60.0 + n], [-999], [70], [72 + n]])) for n in N}
    outputs = read(files, array_rate=2)
    assert_array_equal([outputs.recordings("labs")[name].values[0, 1] for name in ("p1", "p23")], [NAN, 99])
    assert_array_equal(outputs.recordings("heart")["p2"].values[:, 0], [62, 72])
    assert "-9 taken as missing" in [use["role"] for use in outputs.findings["account"]]
    assert [use["count"] for use in outputs.findings["account"] if use["role"] == "one for each sample"] == [
        24
    ]

    outputs = read(files, not_missing=["pulse=-9"])
    assert outputs.recordings("labs")["p1"].values[0, 1] == -9
    assert [override["parameter"] for override in outputs.findings["overrides"]] == ["reading.not_missing"]


def test_an_unclear_code_stops_until_it_is_settled_either_way(read, asked):
    files = folder(labs=labs(age=np.where(N % 5 == 0, 99, 20 + 2.5 * N)))
    assert asked(files) == {"missing": ["age=99"]}
    assert np.isnan(read(files, missing=["age=99"]).recordings("labs")["p5"].values[0, 1])
    assert read(files, not_missing=["age=99"]).recordings("labs")["p5"].values[0, 1] == 99


def test_any_sources_codes_are_found():
    def values(sample_id):
        return {"labs": Recording(("iron",), np.array([[-99.0 if sample_id == "p3" else len(sample_id)]]))}

    cohort = cleaned(Cohort(subjects(), values), Params(modalities=["labs"]), Planner())
    assert_array_equal([cohort.read(name)["labs"].values[0, 0] for name in ("p3", "p4")], [NAN, 2])


def test_new_people_get_the_codes_and_the_trimming_of_training(read, tmp_path):
    def voices(rows):
        return {
            f"voice/p{n}.npy": npy(np.pad(np.full((3 + n, 2), n + 0.5), ((0, rows - n), (0, 0)))) for n in N
        }

    training = read(folder(labs=labs(a=np.where(N < 3, 999, N), b=N)) | voices(24))
    assert len(training.recordings("voice")["p2"].values) == 5
    new = folder(subjects=None, labs=labs(a=999, b=np.where(N < 3, 999, N))) | voices(24)
    params = params_for("table", write_files(tmp_path / "new", new))
    trained = ReadPlan.model_validate(training.findings["plan"])
    found = open_source(params, labelled=False, trained=trained).read("p2")
    assert_array_equal(found["labs"].values[0, 1:], [NAN, 999])
    assert len(found["voice"].values) == 5


def test_zeros_that_were_measured_stay_and_doubtful_ones_stop(read, asked):
    def steps(rows):
        return folder(labs=None) | {f"steps/p{n}.npy": npy(np.array(rows(n))[:, None]) for n in N}

    assert len(read(steps(lambda n: [0, 0, 4 + n, 0, 0, 12, 0, 0])).recordings("steps")["p1"].values) == 8
    one_day = steps(lambda n: [0, 0, 4 + n, 3, 12, 0, 0])
    assert asked(one_day) == {"trim_padding": True}
    assert len(read(one_day, trim_padding=True).recordings("steps")["p1"].values) == 3
    padded = steps(lambda n: [0] * 4 + [n + 0.5, 1.5])
    assert len(read(padded).recordings("steps")["p1"].values) == 2
    assert len(read(padded, accept=["zero_padding"]).recordings("steps")["p1"].values) == 6


@pytest.mark.parametrize(
    ("codes", "reading", "groups"),
    [
        ([1, 2, 9, -99], {}, {"1", "2"}),
        ([1, 2, 9, -99], {"female_code": "2"}, {"male", "female"}),
        (["F", "M", "9", "-1"], {}, {"male", "female"}),
        ([-1, 1, -1, 1], {}, {"-1", "1"}),
        ([1, 2, 9, 9], {"groups": {"gender": {"9": "other"}}}, {"1", "2", "other"}),
    ],
)
def test_a_code_is_no_gender(read, codes, reading, groups):
    gender = np.array(codes)[np.where(N < 20, N // 2 % 2, 2 + N % 2)]
    assert set(read(folder(subjects=subjects(gender=gender)), **reading).samples["group"].dropna()) == groups


def test_a_code_is_no_label_and_a_doubtful_score_stops(read, asked):
    assert read(folder(subjects=subjects(label=np.where(N == 2, 9, N % 2)))).named("no_label") == ["p2"]
    files = folder(subjects=subjects(mood=np.where(N == 2, 99, 2.5 * N)))
    assert asked(files, label_column="mood", cutoff=20) == {"missing": ["mood=99"]}
    assert read(files, label_column="mood", cutoff=20, score_range=[0, 100]).samples["label"]["p2"] == 1


@pytest.mark.parametrize(("save", "suffix"), [(spss, "sav"), (stata, "dta")])
@pytest.mark.parametrize(
    ("words", "depressed"),
    [
        ({0: "Depressed", 1: "Control"}, 0),
        ({0: "MDD"}, 0),
        ({0: "Not depressed", 1: "Major depression"}, 1),
        ({0: "Group A", 1: "Group B"}, None),
    ],
)
def test_value_labels_say_who_is_depressed(read, asked, save, suffix, words, depressed):
    table = subjects(label=np.where(N == 23, 5, N % 2))
    labels = {"label": words | {5: "Refused"}}
    files = folder(subjects=None) | {f"subjects.{suffix}": save(table, variable_value_labels=labels)}
    if depressed is None:
        assert asked(files) == {"positive_label": None}
    else:
        assert read(files).samples["label"].tolist() == (N[:23] % 2 == depressed).tolist()


def test_an_item_is_not_taken_for_its_questionnaire(asked):
    items = {f"phq_{number}": (N + number) % 4 for number in range(1, 10)}
    files = folder(subjects=subjects(**items, phq_total=N).drop(columns="label"))
    assert asked(files) == {"label_column": "phq_total"}
    assert asked(files, label_column="phq_2", cutoff=3) == {"label_column": "phq_total", "cutoff": 10}
    assert not is_item("phq2", ["phq2", "phq8", "phq9"])
    assert not is_item("phq9_t2", [f"phq9_t{visit}" for visit in range(1, 7)])


def test_two_files_of_one_name_must_agree(read, asked, tmp_path):
    exact = labs(zinc=N / 7)
    assert len(read(folder(labs=exact.round(2)) | {"labs.xlsx": excel(exact)}).samples) == 24
    place = write_files(tmp_path / "lab", folder() | {"labs.xlsx": excel(labs(iron=N))})
    os.utime(place / "labs.csv", (0, 0))
    (stop,) = [
        found for found in open_source(params_for("table", place), labelled=True).findings if found.stops
    ]
    assert stop.settings == {"ignore": ["labs.csv"]}
    files = folder() | {"labs.xlsx": excel(labs(iron=N))}
    assert read(files, ignore=["labs.csv"]).recordings("labs")["p3"].values[0, 0] == 3


def test_two_sheets_of_one_table_stop(read, asked):
    files = folder(labs=None) | {"labs.xlsx": excel(labs(iron=N), old=labs())}
    assert asked(files) == {"ignore": ["data"]}
    assert read(files, ignore=["old"]).recordings("labs")["p3"].values[0, 0] == 3


@pytest.mark.parametrize(
    ("times", "time_format", "step"),
    [
        ((45300 + np.arange(4) / 24).round(6), None, 3600),
        (739000 + np.arange(4) / 1440, None, 60),
        (45300 + np.arange(4), "days", 86400),
        (45300 + np.arange(4), "seconds", 1),
        (["00:58", "00:59", "01:00", "01:01"], "%M:%S", 1),
        (["59:58", "59:59", "60:00", "60:01"], "%M:%S", 1),
        (["00:58", "00:59", "01:00", "01:01"], "%H:%M", 60),
        (["00:01.5", "00:02.0"], None, 0.5),
        (["09:58", "09:59", "10:00"], None, 60),
        (["23:59", "00:00", "00:01"], None, 60),
    ],
)
def test_the_unit_of_time_is_clear_or_asked_for(read, asked, times, time_format, step):
    files = folder(watch=sequence(times))
    if time_format:
        assert list(asked(files)) == ["time_format"]
    assert_allclose(
        np.diff(read(files, time_format=time_format).recordings("watch")["p1"].times), step, atol=0.1
    )


def test_a_label_never_sees_later_data(read, asked):
    days = sequence(["2024-03-01 09:00", "2024-03-07 21:00"])
    assert len(read(folder(subjects=subjects(date="2024-03-07"), watch=days)).samples) == 24
    assert len(read(folder(subjects=subjects(birth_date="1990-03-04"), watch=days)).samples) == 24
    later = asked(folder(subjects=subjects(date="2024-03-06"), watch=days))
    assert later == {"label_time": "date", "window": "14d"}
    visits = subjects(person_id=[f"u{n // 2}" for n in N])
    by_person = sequence([0, 1]).assign(sample_id=[f"u{n // 4}" for n in range(48)], time=np.arange(48))
    assert asked(folder(subjects=visits, watch=by_person)) == {"accept": ["later_data"]}


def test_a_label_never_sees_a_later_single_row(read, asked):
    drawn = labs(date="2024-03-07 09:30")
    same_day = read(folder(subjects=subjects(date="2024-03-07"), labs=drawn))
    assert same_day.recordings("labs")["p1"].features == ("iron",)
    before = folder(subjects=subjects(date="2024-03-06"), labs=drawn)
    assert asked(before) == {"label_time": "date", "window": "14d"}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_text_as_excel_saves_it_asks_for_its_encoding(read, asked, encoding):
    files = folder()
    files["labs.csv"] = labs().rename(columns={"iron": "fer (µg)"}).to_csv(index=False).encode(encoding)
    assert asked(files) == {"encoding": encoding}


def test_a_serial_number_is_no_feature_unless_it_is_kept(read):
    files = folder(
        labs=labs(tubeId=7000 + N * 3, scan_id=N + 40, **{"Serial No": N + 900}, lipid=N % 7, COVID=N % 3)
    )
    assert read(files).recordings("labs")["p1"].features == ("iron", "lipid", "COVID")
    assert "tubeId" in read(files, keep=["tubeId"]).recordings("labs")["p1"].features


def test_a_rare_category_names_no_feature(read):
    job = np.select([N < 11, N < 22], ["nurse", "clerk"], "astronaut")
    assert read(folder(labs=labs(job=job))).recordings("labs")["p23"].features == (
        "iron",
        "job=clerk",
        "job=nurse",
    )
