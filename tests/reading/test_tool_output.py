"""A folder of one file a sample, as OpenFace, openSMILE and NumPy write them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.builders import PEOPLE, as_bytes, lines, npy, table_files
from data.corpora import face_rows, smile_rows
from data.outputs import ingested
from numpy.testing import assert_allclose, assert_array_equal

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.files import File
from fairrefuse.reading.frames import Frames, Spans, at_times
from fairrefuse.reading.modality import ModalityReader
from fairrefuse.reading.planner import Planner
from fairrefuse.reading.sample_files import open_sample_files

REAL = Path(__file__).parents[3] / "shared/data/tool-output"
needs_real = pytest.mark.skipif(not REAL.exists(), reason="../shared/data is absent")
NAN = np.nan
SUMMARY = "name;frameTime;loudness_sma3_amean\n'unknown';0.000000;1.5e+00\n"
ARFF = "@relation smile\n\n@attribute name string\n{}@attribute class numeric\n\n@data\n\n"


def read(content, name="p.csv", **reading):
    params = Params(reading=ReadingSettings(**reading))
    reader = ModalityReader("tool", params, Planner(), Account())
    found = open_sample_files({"p": File(name, name, lambda: as_bytes(content))}, reader).entries["p"]()
    return found.slowed_to(params.reading.rate) if isinstance(found, Frames) else found


@needs_real
@pytest.mark.parametrize("name", ["openface_a.csv", "openface_b_padded.csv"])
def test_real_openface_output_matches_pandas(name):
    table = pd.read_csv(REAL / name, skipinitialspace=True)
    recording = read((REAL / name).read_bytes())
    assert list(recording.features) == list(table.columns[4:])
    expected = table.iloc[:, 4:].groupby(table["timestamp"] // 1).mean()
    assert_allclose(recording.values, expected, rtol=1e-6)


@needs_real
@pytest.mark.parametrize(
    "name", ["opensmile_frames.csv", "opensmile_frames.arff", "opensmile_python_frames.csv"]
)
def test_real_opensmile_output_is_the_same_in_every_format(name):
    table = pd.read_csv(REAL / "opensmile_frames.csv", sep=";")
    recording = read((REAL / name).read_bytes(), rate=100)
    assert (list(recording.features), recording.values.shape) == (list(table.columns[2:]), (196, 25))
    assert_allclose(recording.values, table.iloc[:, 2:], rtol=1e-5)
    assert_allclose(recording.times, table["frameTime"])


@needs_real
def test_a_real_summary_is_one_row():
    recording = read((REAL / "opensmile_summary.csv").read_bytes())
    assert (recording.values.shape, recording.times) == ((1, 88), None)


def test_openface_masks_failed_unsure_and_skipped_frames():
    rows = face_rows(["x_0", "X_0", "AU01_r"], seconds=4)
    rows[1][2], rows[2][3] = 0.69, 0
    del rows[31:61]
    recording = read(lines(rows, ", "))
    assert recording.times.tolist() == [0, 1, 2, 3]
    assert_array_equal(recording.values[:, 0], [15.5, NAN, 74.5, 104.5])
    assert read(lines(rows), visual_features=["landmarks_3d"], min_confidence=0).values[0].tolist() == [
        pytest.approx(434 / 29)
    ]


@pytest.mark.parametrize(
    ("content", "times", "values"),
    [
        (
            "frame,face_id,timestamp,confidence,success,x_0\n1,0,0,1,1,9\n1,1,0,1,1,1\n2,1,.5,1,1,2\n",
            [0],
            [1.5],
        ),
        ("face, confidence, x_0\n0, 0.8, 9\n1, 0.9, 3\n", None, [3]),
        ("face, confidence, x_0\n", None, []),
        (
            "start,end,a_sma3\n0 days,x,1\n0 days 00:00:00.010000,x,2\n0 days 00:00:01,x,5\n",
            [0, 1],
            [1.5, 5],
        ),
        ("file,start,end,a_sma3\na.wav,,,\n", [], []),
        ("file,start,end,a_sma3_amean\na.wav,0 days,0 days 00:00:03,4\n", None, [4]),
        ("frameIndex;frameTime;frameLength;a\n0;0.00;0.02;1\n1;0.01;0.02;3\n", [0], [2]),
        ("name;frameTime;a_sma3\n'unknown';0.000000;7\n", [0], [7]),
        (SUMMARY + SUMMARY.splitlines()[1], None, [1.5]),
        (
            ARFF.format("@attribute frameTime numeric\n@attribute a numeric\n")
            + "'a,b',0,1,?\n'a,b',0.5,?,?\n",
            [0],
            [1],
        ),
        (ARFF.format("@ATTRIBUTE 'a_amean' REAL\n") + "unknown,2,?\n", None, [2]),
        ("My notes\nTime;a;label\n0,5;2,5;1\n0;1;1\n", [0, 0.5], [1, 2.5]),
        ("a\n3\n", None, [3]),
    ],
)
def test_each_form_of_a_tools_output(content, times, values):
    recording = read(content)
    assert (recording.times is None) if times is None else recording.times.tolist() == times
    assert (len(recording.features), recording.values[:, 0].tolist()) == (1, values)


def test_an_array_is_frames_at_a_stated_rate_or_one_row():
    frames = npy(np.asfortranarray(np.arange(8, dtype=">i2").reshape(4, 2)))
    assert read(frames, "p.npy").times.tolist() == [0, 1, 2, 3]
    assert read(frames, "p.npy", array_rate=2).values.tolist() == [[1, 2], [5, 6]]
    assert read(npy(np.ones(3)), "p.npy").times is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SUMMARY + "'unknown';0.000000;2\n", "2 different summary rows"),
        (lines(smile_rows(["a"]) + smile_rows(["a"])[1:], ";"), "more than one row at 0 seconds.*appended"),
        (lines(smile_rows(["a"])[1:], ";"), "has no header"),
        (b"\x00\x00\x00\xc4\x00\x01\x86\xa0", "HTK"),
        ("@relation smile\n@attribute a numeric\n", "no @data"),
        ("a,b\n1,2\n3,4\n", "2 rows and no times"),
        ("frameTime;a\n0;1\n0.01;1\n0.02;1\n1e9;1\n", "jumps from 0.02 to 1e"),
        ("frame,timestamp,confidence,success,a\n1,,1,1,2\n", "no time in data row 1"),
        ("frame,timestamp,confidence,a\n1,0,1,2\n", "no column `success`"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_output_that_cannot_be_used_says_why(content, message):
    with pytest.raises(FairReFuseError, match=message):
        read(content)


@pytest.mark.parametrize("seed", range(5))
def test_resampling_matches_a_groupby(seed):
    random = np.random.default_rng(seed)
    times, rate = random.permutation(2000)[:700] / 100 + 0.002, [0.5, 1, 2, 4, 10][seed]
    values = np.where(random.random((700, 3)) < 0.3, NAN, random.normal(size=(700, 3)))
    starts = random.uniform(0, 20, 6)
    spans = np.column_stack([starts, starts + random.uniform(0, 4, 6)])
    inside = (times[:, None] >= spans[:, 0]) & (times[:, None] < spans[:, 1])
    kept = inside[:, :4].any(axis=1) & ~inside[:, 4:].any(axis=1)
    expected = pd.DataFrame(values[kept]).groupby(np.floor(times[kept] * rate) / rate).mean()
    recording = at_times("", "abc", values, times).resample(rate, Spans(spans[:4], spans[4:]))
    assert_allclose(recording.values, expected, rtol=1e-6)
    assert_allclose(recording.times, expected.index)


def folders(**changes):
    files = {"subjects.csv": table_files()["subjects.csv"], "face/p0_of_details.txt": "?", "docs/a.pdf": "?"}
    for n in range(PEOPLE):
        files[f"face/p{n}_face.csv"] = lines(face_rows(["x_0", "y_0"], 2, n))
        files[f"voice/P{n}.wav.csv"] = changes.get(
            f"p{n}", changes.get("rest", lines(smile_rows("ab", 2, n), ";"))
        )
    return files


def test_folders_become_modalities_with_columns_matched_by_name(tmp_path):
    outputs = ingested("table", folders(p1="name;frameTime;b;a\n'x';0;2;1\n", p2=""), tmp_path)
    assert outputs.recordings("face")["p3"].values.tolist() == [[17.5, 17.5], [47.5, 47.5]]
    assert outputs.recordings("voice")["p1"].values.tolist() == [[1, 2]]
    assert outputs.named("unreadable_modality") == ["p2"]
    assert "p2" in outputs.recordings("face")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"p5": SUMMARY}, "voice of p5 is one summary row, but that of p0 is a sequence of frames"),
        ({"p0": SUMMARY}, "voice of p1 is a sequence of frames, but that of p0 is one summary row"),
        ({"p5": lines(smile_rows("ac"), ";")}, "only one of them has b, c"),
    ],
)
def test_files_that_do_not_match_each_other_stop_the_run(changes, message, tmp_path):
    with pytest.raises(FairReFuseError, match=message):
        ingested("table", folders(**changes), tmp_path)


def test_summaries_throughout_are_a_one_row_modality_and_named_as_such(tmp_path):
    outputs = ingested("table", folders(rest=SUMMARY), tmp_path)
    assert outputs.recordings("voice")["p0"].times is None
    assert len(outputs.of_kind("summary_rows")) == 1


def test_a_face_that_returns_under_a_new_id_is_kept_and_a_bystander_is_not():
    rows = [[n + 1, n // 2, n, 1, 1, n] for n in range(6)]
    rows += [[1, 9, 0, 1, 1, 70], [2, 9, 1, 0.1, 0, 70], [4, 8, 3, 0.1, 0, 70]]
    header = ["frame", "face_id", "timestamp", "confidence", "success", "x_0"]
    assert read(lines([header, *sorted(rows)])).values[:, 0].tolist() == [0, 1, 2, 3, 4, 5]


def test_a_sequence_of_images_is_timed_by_its_frames():
    rows = [["frame", "timestamp", "confidence", "success", "x_0"], *([n + 1, 0, 1, 1, n] for n in range(4))]
    assert read(lines(rows), array_rate=2).values[:, 0].tolist() == [0.5, 2.5]


def vowel(seconds, pitch=150):
    return (0.3 * np.sin(2 * np.pi * pitch * np.arange(int(16000 * seconds)) / 16000)).astype(np.float32)


@pytest.mark.parametrize(
    ("feature_set", "level"),
    [
        pytest.param(name, level, marks=[pytest.mark.slow] * (name != "IS09"))
        for name in ("IS09", "IS10", "IS11", "IS12", "IS13", "ComParE_2016", "emobase")
        for level in ("LowLevelDescriptors", "LowLevelDescriptors_Deltas")
    ],
)
def test_the_real_librarys_frames_are_read_though_their_last_times_repeat(feature_set, level):
    opensmile = pytest.importorskip("opensmile")
    smile = opensmile.Smile(opensmile.FeatureSet[feature_set], opensmile.FeatureLevel[level])
    table = smile.process_signal(vowel(1.2), 16000, file="a.wav")
    seconds = table.index.get_level_values("start").total_seconds()
    first = ~seconds.duplicated()
    expected = table[first].astype(float).groupby(seconds[first] // 1).mean()
    assert_allclose(read(table.to_csv()).values, expected, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("form", ["python", "command line", "arff", "frames"])
def test_one_opensmile_table_holds_every_sample(form, tmp_path):
    people, frames = range(PEOPLE), ((0, 0), (0.5, 1), (0.5, 99))
    name, text = {
        "python": (
            "csv",
            "file,start,end,a_sma3_amean\n"
            + lines([f"in/p{n}.wav", "0 days", "0 days 00:00:09", n + 0.5] for n in people),
        ),
        "command line": (
            "csv",
            "name;frameTime;a_sma3_amean\n" + lines(([f"'p{n}'", 0.0, n + 0.5] for n in people), ";"),
        ),
        "arff": (
            "arff",
            ARFF.format("@attribute a_sma3_amean numeric\n")
            + lines([f"'p{n}'", n + 0.5, "?"] for n in people),
        ),
        "frames": (
            "csv",
            "name;frameTime;a_sma3\n"
            + lines(([f"'p{n}'", t, n + x] for n in people for t, x in frames), ";"),
        ),
    }[form]
    files = {"subjects.csv": table_files()["subjects.csv"], f"voice.{name}": text}
    recording = ingested("table", files, tmp_path).recordings("voice")["p3"]
    assert (recording.values.tolist(), recording.times is not None) == ([[3.5]], form == "frames")
