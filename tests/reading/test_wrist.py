"""Wrist devices' exports, against hand-worked cases and the rules written out plainly."""

import gzip
import shutil
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.builders import write_files
from studies import ROOT

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.files import File
from fairrefuse.reading.plan import ReadPlan
from fairrefuse.reading.wrist import actigraph, open_export
from fairrefuse.reading.wrist.acceleration import enmo_epochs
from fairrefuse.reading.wrist.counts import choi_non_wear
from fairrefuse.sources import open_source
from fairrefuse.steps.check import check_source
from fairrefuse.study.use import use_source

START = pd.Timestamp("2024-03-04 23:30")
RAW_NAMES = "Accelerometer X,Accelerometer Y,Accelerometer Z"


def actilife(rows, *, epoch="00:00:00", order="d/MM/yyyy", date="4/03/2024", mode=12, rate=2):
    title = f"--- Data File Created By ActiGraph GT3X+ date format {order} at {rate} Hz  Filter Normal ---"
    times = ["Start Time 23:30:00", f"Start Date {date}", f"Epoch Period (hh:mm:ss) {epoch}"]
    rest = [
        "Download Time 10:00:00",
        f"Download Date {date}",
        "Address: 0",
        f"Voltage: 4  Mode = {mode}",
        "---",
    ]
    return "\n".join([title, "Serial Number: 0", *times, *rest, *rows]) + "\n"


def actiware(activity, *, dates="%d/%m/%Y", clock="%H:%M:%S", off=(), delimiter=","):
    stamps = pd.date_range(START, periods=len(activity), freq="30s")
    rows = [
        ["Actiware Export File  (Version 05.00 )"],
        ["Epoch Length:", 30, "seconds"],
        ["Line:", "Its number"],
        [],
    ]
    rows += [["Line", "Date", "Time", "Marker"], [1, "", "", 1], []]
    rows += [["Line", "Date", "Time", "Off-Wrist Status", "Activity", "Marker", "White Light", ""], []]
    rows += [
        [n + 1, stamp.strftime(dates), stamp.strftime(clock), int(n in off), count, 0, "1,5", ""]
        for n, (stamp, count) in enumerate(zip(stamps, activity, strict=True))
    ]
    return "\ufeff" + "\r\n".join(delimiter.join(f'"{cell}"' for cell in row) for row in rows)


def awd(rows, code="4"):
    return "\r\n".join(["name", "04-Mar-2024", "23:30", f" {code} ", "30", "V0", "X", *map(str, rows)])


def read(content, epoch, name="p.csv", **settings):
    data = content.encode() if isinstance(content, str) else content
    return open_export(File(name, name, lambda: data), ReadingSettings(**settings)).read(epoch)


# Norms of 1, 1.5, 0.5 and 3 are an ENMO of 0, 500, 0 and 2,000. The zeros are no measurement.
SAMPLES = ["0,0,1", "0.9,1.2,0", "0,-0.5,0", "2,-2,1", "0,0,0", "0,0,1.25"]
STAMPED = [f"04/03/2024 23:30:0{n / 2:.3f},{row}" for n, row in enumerate(SAMPLES)]
COMMAS = [",".join(f'"{float(cell)}"'.replace(".", ",") for cell in row.split(",")) for row in SAMPLES]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (actilife([RAW_NAMES, *SAMPLES]), "p.csv"),
        (actilife(SAMPLES, order="M/d/yyyy", date="3/4/2024").replace("\n", "\r\n") + "\r\n", "p.csv"),
        (actilife([f"Timestamp,{RAW_NAMES}", *STAMPED], order="yyyy-MM-dd", date="2024-03-04"), "p.csv"),
        (actilife(STAMPED).replace(",", ";").replace(".", ","), "p.csv"),
        (
            gzip.compress(
                actilife([RAW_NAMES, *COMMAS], order="dd.MM.yy", date="04.03.24").encode(), mtime=0
            ),
            "P.CSV.GZ",
        ),
    ],
    ids=["named", "bare", "stamped", "semicolons", "zipped"],
)
def test_a_hand_worked_enmo_however_actilife_saved_it(content, name, monkeypatch):
    monkeypatch.setattr(actigraph, "CHUNK_BYTES", 50)
    found = read(content, 1, name)
    assert found.values[:, 0] == pytest.approx([250, 1000, 250], abs=1e-3)
    assert (found.times.tolist(), found.origin) == ([0, 1, 2], START.timestamp())


@pytest.mark.parametrize("epoch", [7, 60])
def test_streamed_enmo_and_non_wear_equal_the_rules_applied_to_the_whole_file(epoch):
    random, rate = np.random.default_rng(0), 3
    minute = np.arange(500 * 60 * rate) / 60 / rate
    noise = np.full((len(minute), 3), 0.2)
    noise[(minute >= 50) & (minute < 170), :2] = 0.003  # off, though one axis is noisy
    noise[(minute >= 200) & (minute < 255)] = 0.003  # too short
    noise[(minute >= 300) & (minute < 400), 0] = 0.003  # one still axis
    table = pd.DataFrame(random.normal([0, 0, 1], noise).astype(np.float32))
    off = np.zeros(len(table), bool)
    for first in range(0, 500 - 45, 15):
        hour = table[inside := (minute >= first) & (minute < first + 60)]
        off[inside] |= ((hour.std() < 0.013) & (hour.max() - hour.min() < 0.05)).sum() >= 2
    assert (minute[off].min(), round(minute[off].max())) == (60, 165)
    enmo = 1000 * (np.sqrt((table**2).sum(axis=1)) - 1).clip(lower=0)
    expected = enmo.groupby(table.index // (epoch * rate)).mean().mask(off[:: epoch * rate])
    found = enmo_epochs(np.array_split(table.to_numpy().T, 11, axis=1), rate, epoch, 0, "")
    np.testing.assert_allclose(found.values[:, 0], expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("runs", "off"),
    [
        ([5, 89, 5], []),
        ([5, 90, 5], [90]),
        ([5, 44, 2, 44, 5], [90]),  # a spike with half an hour of stillness on each side
        ([5, 60, 3, 60, 5], []),  # too long for a spike
        ([5, 29, 1, 100, 5], [100]),  # too little stillness before it
        ([1, 95], [95]),
    ],
)
def test_chois_rule_on_hand_worked_runs_of_movement_and_stillness(runs, off):
    counts = np.repeat(np.resize([40.0, 0.0], len(runs)), runs)
    assert [len(list(run)) for masked, run in groupby(choi_non_wear(counts)) if masked] == off


@pytest.mark.parametrize("names", [[], ["Axis1,Axis2,Axis3,Steps,Lux,Inclinometer Off"]])
def test_actigraph_counts_add_up_over_an_epoch_and_light_is_averaged(names):
    rows = ["1,2,0,1,10,0", "2,2,0,2,30,0", *["0,0,0,0,5,1"] * 180]
    found = read(actilife(names + rows, epoch="00:00:30", mode=61), 60)
    first = dict(zip(found.features, found.values[0], strict=True))
    assert first == {"Axis1": 3, "Axis2": 4, "Axis3": 0, "Steps": 3, "Lux": 20, "Vector Magnitude": 5}
    assert len(found.values) == 91
    assert np.isnan(found.values[1:]).all()


@pytest.mark.parametrize(
    "form", [{}, {"dates": "%m/%d/%Y", "clock": "%I:%M:%S %p"}, {"dates": "%d.%m.%Y", "delimiter": ";"}]
)
def test_actiware_gives_its_epochs_and_the_date_that_they_fit(form):
    found = read(actiware(["NaN", *range(1, 80)], off=[2], **form), 30)
    assert (found.features, found.origin) == (("Activity", "White Light"), START.timestamp())
    np.testing.assert_array_equal(found.values[:4], [[np.nan] * 2, [1, 1.5], [np.nan] * 2, [3, 1.5]])


def test_one_days_date_that_reads_two_ways_is_never_guessed():
    content = actiware([1, 2])
    assert read(content, 30).origin is None
    assert read(content, 30, time_format="%d/%m/%Y").origin == START.timestamp()
    with pytest.raises(FairReFuseError, match="--time-format"):
        read(content, 30, label_time="date")


def test_awd_with_markers_and_light():
    found = read(awd(["10 , 1.0", "20 , 3.0 M", "5 , 0", "5 , 0"], code="2"), 60, "p.AWD")
    assert (found.values.tolist(), found.origin) == ([[30, 2], [10, 0]], START.timestamp())


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (actilife([RAW_NAMES]), "p.csv", "no acceleration"),
        (actilife([*SAMPLES, "0.1,0"]), "p.csv", "unfinished row"),
        (actilife([STAMPED[0], STAMPED[1].replace("23:30", "23:45")]), "p.csv", "rows were removed"),
        (actilife(SAMPLES, date="4/13/2024"), "p.csv", "no date of the form"),
        (actilife(SAMPLES).replace("at 2 Hz", ""), "p.csv", "lacks the rate"),
        (gzip.compress(actilife(SAMPLES).encode())[:-9], "p.csv.gz", "cannot be read"),
        (actiware([]), "p.csv", "no epochs"),
        (actiware([1]).replace('"Activity"', '"Other"'), "p.csv", "no Epoch-by-Epoch"),
        (awd([]), "p.awd", "no epochs"),
        (awd([1, "x"]), "p.awd", "text among"),
        (awd([1], code="3"), "p.awd", "AWD header"),
        (awd([1], code="8"), "p.awd", "epochs of 120 s"),
    ],
    ids=lambda value: value if len(value) < 25 else "",
)
def test_a_faulty_export_is_named_with_its_cause(content, name, message):
    with pytest.raises(FairReFuseError, match=f"{name}.*{message}"):
        read(content, 60, name)


def test_a_folder_gets_one_epoch_that_the_model_keeps_and_a_table_of_wear(tmp_path):
    """Men's devices count every half minute, and lie still for the last two of six hours."""
    random, number = np.random.default_rng(0), np.arange(40)
    subjects = pd.DataFrame(
        {"sample_id": number, "label": number // 2 % 2, "gender": np.resize(["F", "M"], 40)}
    )
    files = {"subjects.csv": subjects.to_csv(index=False)}
    for person in number:
        counts = random.integers(1, 300, (360, 2)) * (np.arange(360) < (240 if person % 2 else 360))[:, None]
        files[f"wrist/{person}.AWD"] = awd(counts.ravel(), "2") if person % 2 else awd(counts.sum(axis=1))
    data = {"source": "table", "path": write_files(tmp_path / "lab", files)}
    found = check_source(params := Params(data=data, modalities=["wrist"], folds=2))
    (table,) = (table for table in found["tables"] if table["title"] == "Quality of wrist")
    rows = {name: dict(zip(table["columns"][1:], cells, strict=True)) for name, *cells in table["rows"]}
    assert [rows["time worn, hours"][group] for group in ("everyone", "female", "male")] == [5, 6, 4]
    assert any("is male: 33% of the time is not worn" in finding["message"] for finding in found["findings"])

    for file in (tmp_path / "lab/wrist").glob("*[02468].AWD"):
        file.unlink()
    new = open_source(params, labelled=False, trained=ReadPlan.model_validate(found["plan"])).read("39")
    assert new["wrist"].values[:240, 0].tolist() == counts.sum(axis=1)[:240].tolist()


def test_use_never_loads_a_raw_file_whole(tmp_path, monkeypatch):
    random, number = np.random.default_rng(0), np.arange(24)
    subjects = pd.DataFrame(
        {"sample_id": number, "label": number // 2 % 2, "gender": np.resize(["F", "M"], 24)}
    )
    files = {"subjects.csv": subjects.to_csv(index=False)}
    for person in number:
        files[f"wrist/{person}.csv"] = actilife(
            ",".join(map(str, row)) for row in random.normal(size=(40, 3))
        )
    lab, loaded, read_bytes = write_files(tmp_path / "lab", files), set(), Path.read_bytes
    (tmp_path / "study").mkdir()
    shutil.copy(ROOT / "params.yaml", tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")
    monkeypatch.setattr(Path, "read_bytes", lambda path: loaded.add(path.parent.name) or read_bytes(path))
    assert use_source("table", lab).modalities == ["wrist"]
    assert ("lab" in loaded, "wrist" in loaded) == (True, False)
