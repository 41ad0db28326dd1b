"""What survey tools and statistics packages add to a table, or hide in it, becomes no wrong feature."""

import numpy as np
import pandas as pd
import pytest
from data.lab import IDS, N, folder, labs, qualtrics, stata, subjects
from data.outputs import ingested

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.checks.timestamps import is_timestamp
from fairrefuse.reading.multiple_choice import is_multiple_choice
from fairrefuse.reading.package_dates import as_dates

RANDOM = np.random.default_rng(0)
DAYS = pd.Timestamp("2024-01-10") + pd.to_timedelta(RANDOM.integers(0, 50, 24), "D")


def test_weights_tools_columns_and_dates_are_no_features(tmp_path):
    table = labs(
        weight=RANDOM.normal(70, 9, 24),
        steps=RANDOM.integers(10_000, 20_000, 24),
        WTMEC2YR=RANDOM.uniform(1e4, 9e4, 24),
        sampling_weight=RANDOM.uniform(0, 2, 24),
        redcap_data_access_group=RANDOM.choice(["clinic", "campus"], 24),
        bloods_complete=RANDOM.choice([0, 2], 24),
        sent=(DAYS - pd.Timestamp(0)).total_seconds() * 1000,
        drawn=DAYS.strftime("%Y%m%d"),
        visit_date=(DAYS - pd.Timestamp("1899-12-30")).days,
        wave=DAYS.strftime("%b %Y"),
        **{"exam_year": DAYS.year, "exam_month": DAYS.month, "exam_day": DAYS.day},
    )
    assert ingested("table", folder(labs=table), tmp_path).recordings("labs")["p0"].features == (
        "iron",
        "weight",
        "steps",
    )


def test_a_measurement_in_the_range_of_a_date_is_none():
    for name, value in {
        "steps_per_day": 12_000,
        "income": 45_000,
        "birth_year": 2001,
        "updates": 10_000,
    }.items():
        assert not is_timestamp(name, np.full(20, float(value)))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_year_month_and_day_make_a_date(tmp_path, suffix):
    days = pd.date_range("2023-12-30", periods=4)
    diary = pd.DataFrame({"Year": days.year, "Month": days.month, "Day": days.day, "steps": [1.5, 2, 3, 4]})
    rows = pd.DataFrame({"sample_id": IDS}).merge(diary[::-1], how="cross")
    content = rows.to_csv(index=False) if suffix == "csv" else rows.to_parquet()
    recording = ingested("table", folder() | {f"diary.{suffix}": content}, tmp_path).recordings("diary")["p3"]
    assert (recording.features, recording.values.ravel().tolist()) == (("steps",), [1.5, 2, 3, 4])
    assert recording.times.tolist() == [0, 86400, 2 * 86400, 3 * 86400]


def test_a_day_that_does_not_exist_is_refused(tmp_path):
    with pytest.raises(FairReFuseError, match="`month` 2 and `day` 30, which is no date"):
        ingested("table", folder(labs=labs(year=2024, month=2, day=7 + N)), tmp_path)


def test_a_multiple_choice_gives_a_feature_for_each_choice(tmp_path):
    chosen = np.array(["1", "2", "3", "1,2", "1,3", "2,3"])[N // 4]
    recordings = ingested("table", folder(labs=labs(Q1=chosen)), tmp_path).recordings("labs")
    assert recordings["p16"].features == ("iron", "Q1=includes 1", "Q1=includes 2", "Q1=includes 3")
    assert recordings["p16"].values[0, 1:].tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("Therapy;Pills;Therapy,Pills", True),
        ("4;1,2,4", True),
        ("6,5;7;7,5;8,25", False),
        ("1;1,5;2;2,5", False),
        ("1,2;1,3;1,4", False),
        ("1,200;2,300", False),
        ("Yes, often;Yes, rarely;No", False),
    ],
)
def test_choices_are_told_from_decimals_and_sentences(cells, expected):
    assert is_multiple_choice(pd.Series(cells.split(";") * 5, dtype="str")) == expected


@pytest.mark.parametrize(
    ("number", "display_format", "date"),
    [
        (21915, "%tdnn/dd/CCYY", "2020-01-01"),
        (21915 * 86_400_000 + 3_600_000, "%tcDDmonCCYY_HH:MM", "2020-01-01 01:00"),
        (722, "%tm", "2020-03-01"),
        (241, "%tq", "2020-04-01"),
        (13_797_216_000, "MOYR8", "2020-01-01"),
    ],
)
def test_the_dates_of_stata_and_spss(number, display_format, date):
    first, absent = as_dates(pd.Series([number, np.nan]), display_format)
    assert (first, absent) == (pd.Timestamp(date), pd.NaT)


def test_a_stata_date_is_no_feature(tmp_path):
    table = stata(labs(drawn=23000.0 + N * 7 % 24), variable_format={"drawn": "%tdDD/NN/CCYY"})
    outputs = ingested("table", folder(labs=None) | {"labs.dta": table}, tmp_path)
    assert outputs.recordings("labs")["p0"].features == ("iron",)


@pytest.mark.parametrize("statuses", [["IP Address", "Survey Preview", "Spam"], [0, 1, 8]])
def test_previews_and_spam_are_not_people(tmp_path, statuses):
    status = [statuses[0]] * 24 + statuses[1:]
    people, answers = (pd.concat([table, table[:2]]).assign(Status=status) for table in (subjects(), labs()))
    outputs = ingested("table", {"subjects.csv": qualtrics(people), "labs.csv": qualtrics(answers)}, tmp_path)
    assert outputs.samples.index.tolist() == IDS
    assert [line["count"] for line in outputs.findings["account"] if "preview" in line["role"]] == [2, 2]
