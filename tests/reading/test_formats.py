"""One cohort gives the same tables in every format and spelling, and what is not read is named."""

import gzip
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.builders import npy
from data.lab import FORMATS, IDS, N, excel, folder, labs, spss, subjects
from data.outputs import ingested
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError

SECONDS = np.arange(8) * 1200
# Summer time ends in this night, and the recording starts before midnight in UTC.
STAMPS = pd.Timestamp("2021-10-30 23:20", tz="UTC") + pd.to_timedelta(SECONDS, "s")
LOCAL = STAMPS.tz_convert("Europe/Oslo")
TIMES = {
    "seconds": {"time": SECONDS},
    "iso": {"timestamp": STAMPS.strftime("%Y-%m-%dT%H:%M:%SZ")},
    "offsets": {"timestamp": LOCAL.map(pd.Timestamp.isoformat)},
    "local": {"datetime": LOCAL.tz_localize(None)},
    "clock": {"Time": STAMPS.strftime("%H:%M")},
    "date and clock": {"Date": STAMPS.strftime("%d.%m.%Y"), "Time": STAMPS.strftime("%I:%M:%S %p")},
}
SPELLINGS = {
    "id": ["sample_id", "record_id", "ID"],
    "person": ["person_id", "speaker", "Participant"],
    "gender": [("female", "male"), ("F", "M"), (2, 1), ("M", "H"), ("Kvinne", "Mann")],
    "yes": [(1, 0), ("Yes", "No"), (True, False), ("y", "N")],
    "missing": [np.nan, -99, 999, "--undefined--", "refused"],
    "diet": [str, str.upper],
    "time": list(TIMES),
    "encoding": ["utf-8", "cp1252", "utf-16"],
    "per sample": [False, True],
    **dict.fromkeys(["subjects", "labs", "wrist"], tuple(FORMATS)),
}


def tables_from(seed, spelling):
    random, key, code = np.random.default_rng(seed), spelling["id"], spelling["missing"]
    woman, man = spelling["gender"]

    def with_gaps(values):
        cells = pd.Series(values).mask(np.arange(len(values)) % 11 == 5, code)
        return cells.astype(str) if isinstance(code, str) else cells

    tables = {
        "subjects": {
            key: IDS,
            spelling["person"]: [f"s{min(n, 20)}" for n in N],
            "phq9": with_gaps(N % 2 * 10 + random.integers(0, 10, len(N))),
            "sex": np.where(N % 4 < 2, woman, man),
        },
        "labs": {
            key: IDS,
            "iron": with_gaps(random.normal(50, 9, len(N)).round(2)),
            "smoker": np.where(random.random(len(N)) < 0.5, *spelling["yes"]),
            "diet": [spelling["diet"](["végétal", "none", "mixed"][n % 3]) for n in N],
            "remarks": [f"seen, on day {n}" for n in N],
        },
        "wrist": {
            key: np.repeat(IDS, len(SECONDS)),
            **{name: list(times) * len(N) for name, times in TIMES[spelling["time"]].items()},
            "steps": with_gaps(random.integers(0, 90, len(N) * len(SECONDS))),
        },
    }
    files = {}
    for name, columns in tables.items():
        table, form, parts = pd.DataFrame(columns), spelling[name], None
        if name == "wrist" and spelling["per sample"] and form not in ("tabs", "redcap"):
            parts = {f"wrist/{it}": own.drop(columns=key) for it, own in table.groupby(key)}
        for stem, own in (parts or {name: table}).items():
            suffix, content = FORMATS[form](own, spelling["encoding"])
            files[stem + suffix] = content
    reading = {
        "label_column": "phq9",
        "cutoff": 10,
        "encoding": spelling["encoding"],
        "missing": [code] if code in (-99, 999, "refused") else [],
        "groups": {"sex": {woman: "female", man: "male"}} if man in (1, "H", "Mann") else {},
    }
    with tempfile.TemporaryDirectory() as place:
        return ingested("table", files, Path(place), attribute="sex", reading=reading).parquet()


@cache
def plain_tables(seed):
    return tables_from(seed, {name: options[0] for name, options in SPELLINGS.items()})


def with_every_option(test):
    """Random draws may miss an option, so each is also in one fixed example."""
    for turn in range(len(FORMATS)):
        spelling = {name: options[turn % len(options)] for name, options in SPELLINGS.items()}
        test = example(0, spelling)(test)
    return test


COHORTS = (
    st.integers(0, 1),
    st.fixed_dictionaries({it: st.sampled_from(own) for it, own in SPELLINGS.items()}),
)


@with_every_option
@given(*COHORTS)
@settings(max_examples=2, deadline=None, derandomize=True, database=None)
def test_every_format_and_spelling_gives_the_same_tables(seed, spelling):
    assert tables_from(seed, spelling) == plain_tables(seed)


@pytest.mark.slow
@given(*COHORTS)
@settings(max_examples=60, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
def test_many_more_combinations_give_the_same_tables(seed, spelling):
    assert tables_from(seed, spelling) == plain_tables(seed)


def test_spss_labels_name_the_groups_and_its_missing_values_are_missing(tmp_path):
    table = subjects(gender=1 + N % 4 // 2, label=np.where(N == 3, 9, N % 2))
    names = {"gender": {1: "Woman", 2: "Man"}, "label": {0: "gesund", 1: "depressiv"}}
    content = spss(table, variable_value_labels=names, missing_ranges={"label": [9]})
    outputs = ingested("table", folder(subjects=None) | {"subjects.sav": content}, tmp_path)
    assert outputs.samples.loc[["p1", "p2"], ["label", "group"]].to_numpy().tolist() == [
        [1, "female"],
        [0, "male"],
    ]
    assert outputs.named("no_label") == ["p3"]


def test_a_redcap_event_is_chosen_and_what_was_asked_once_holds_for_all(tmp_path):
    first = subjects(redcap_event_name="baseline", label=1 - N % 2)
    later = subjects(redcap_event_name="week_8", gender="", label=np.where(N == 4, "", N % 2))
    diary = pd.concat([labs(redcap_repeat_instance=repeat, iron=N + repeat / 4) for repeat in (1, 2)])
    files = folder(subjects=pd.concat([first, later]), labs=diary)
    with pytest.raises(FairReFuseError, match=r"several values of `label`.*are: baseline, week_8"):
        ingested("table", files, tmp_path)
    outputs = ingested("table", files, tmp_path, reading={"where": {"redcap_event_name": "week_8"}})
    assert outputs.samples.loc["p1"].tolist() == ["p1", 1, "female", "female"]
    assert outputs.named("no_label") == ["p4"]
    assert outputs.recordings("labs")["p1"].values.tolist() == [[1.25], [1.5]]


def test_columns_that_are_not_needed_may_share_a_name(tmp_path):
    table = subjects(Q1_1=1, Q11=2, a="x", b="y").rename(columns={"a": "Notes", "b": "Notes"})
    assert len(ingested("table", folder(subjects=table), tmp_path).samples) == len(N)
    with pytest.raises(FairReFuseError, match="more than one column named gender"):
        ingested("table", folder(subjects=table.rename(columns={"Q11": "gender"})), tmp_path)


def test_tables_by_person_are_joined_to_the_samples(tmp_path):
    clips = subjects(speaker=[f"s{n // 2}" for n in N]).drop(columns="gender")
    people = pd.DataFrame({"speaker": [f"S{n}" for n in range(12)], "gender": ["f", "m"] * 6})
    blood = people[["speaker"]].assign(iron=np.arange(12.0))
    outputs = ingested("table", folder(subjects=None, clips=clips, people=people, labs=blood), tmp_path)
    assert outputs.samples["group"][:4].tolist() == ["female", "female", "male", "male"]
    assert [outputs.recordings("labs")[it].values.item() for it in IDS[:4]] == [0, 0, 1, 1]


def test_every_file_sheet_and_column_is_used_or_named_and_no_id_is_shown(tmp_path):
    table = labs(seen="2024-05-01", dose=[f"{n} mg" for n in N], lot=N, Label=N % 2)
    people = subjects(days=N % 9, name=[f"Ann {n}" for n in N])
    files = folder(subjects=people, labs=None)
    files |= {"labs.xlsx": excel(table, p7=pd.DataFrame({"a": [1]})), "subjects.xlsx": excel(people)}
    files |= {"README.md": "", "scan.mat": "", "p3_scan.nii": "", "old.zip": "", "gait/p1.npz": ""}
    files |= {f"eeg/{it}.npy": npy(np.ones(2)) for it in [*IDS[1:], "p99"]} | {"eeg/p0.mat": ""}
    outputs = ingested("table", files, tmp_path, reading={"ignore": ["old.*", "LOT"]})
    account = outputs.findings["account"]
    unused = {name for entry in account if not entry["used"] for name in entry["names"]}
    assert unused == {
        *[
            "days",
            "name",
            "seen",
            "dose",
            "lot",
            "Label",
            "subjects.xlsx",
            "README.md",
            "scan.mat",
            "old.zip",
            "gait/",
        ]
    }
    used = {name for entry in account if entry["used"] for name in entry["names"]}
    assert used == {"sample_id", "label", "gender", "iron", "f0", "f1"}
    warnings = " ".join(it["message"] for it in outputs.findings["findings"] if it["warning"])
    assert [name in warnings for name in ("scan.mat", "gait/", "dose", "README", "old.zip")] == [
        1,
        1,
        1,
        0,
        0,
    ]
    assert outputs.named("unused_files") == ["p3_scan.nii", "p0.mat"]
    assert (outputs.named("unused_sheets"), outputs.named("unlisted")) == (["p7"], ["p99"])
    shown = str([account, outputs.findings["tables"], warnings])
    assert not any(name in shown for name in ("p0", "p3", "p7", "p99", "Ann"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("labs.xlsx", excel(labs())[:900], "not a whole Excel file"),
        ("labs.xls", b"sample_id,iron\n", "not a whole Excel file"),
        ("labs.sav", b"$FL2", "not a whole SPSS file"),
        ("labs.dta", b"", "not a whole Stata file"),
        ("labs.csv.gz", gzip.compress(b"sample_id,iron\n" * 99)[:-9], "not a whole gzip file"),
        ("labs.csv.gz", gzip.compress(b" " * 10**6), "expands from"),
        ("labs.csv", "sample_id,iron\n".encode("utf-16"), "not UTF-8 text.*reading.encoding"),
        ("labs.tsv", "sample_id\tsteps\np0\t850\np1\t1.205\n", "line 3.*thousands mark"),
        ("labs.xlsx", excel(labs(iron=[*N[1:], "<5"]), title="Labs"), "line 27, column `iron`: '<5'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_says_why(name, content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_FREE_BYTES", 10**5)
    with pytest.raises(FairReFuseError, match=message):
        ingested("table", folder(labs=None) | {name: content}, tmp_path)
