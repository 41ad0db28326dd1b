"""The user's own folder: what is stored, who is left out, and what is refused."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from data.builders import PEOPLE, lines, side_of, table_files, table_rows, write_files
from data.outputs import Outputs, ingested, params_for

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.stream import read_samples
from fairrefuse.sources import open_source

NHANES_2005 = Path(__file__).parents[3] / "shared/data/nhanes-2005"


def with_column(name, cells, file="subjects.csv"):
    header, *rows = table_rows()[file]
    table = pd.DataFrame(rows, columns=header)
    table[name] = list(cells)
    return table_files() | {file: table.to_csv(index=False)}


def edited(file, old, new):
    files = table_files()
    assert old in files[file]
    return files | {file: files[file].replace(old, new, 1)}


def test_sequences_and_one_row_modalities_keep_their_values(tmp_path):
    outputs = ingested("table", table_files(), tmp_path)
    assert list(outputs.samples.index[:11]) == [f"p{n}" for n in range(11)]
    assert outputs.samples.loc["p3"].tolist() == ["p3", 1, "male", "male", "B"]
    activity, labs = outputs.recordings("activity")["p3"], outputs.recordings("labs")["p0"]
    assert (activity.features, activity.times.tolist()) == (("steps", "light"), [0, 1, 2])
    assert activity.values.tolist() == [[3, 0.5], [3.25, 1000.5], [3.5, 2000.5]]
    assert labs.times is None
    np.testing.assert_array_equal(labs.values, [[0.5, np.nan]])


def test_parquet_gives_what_csv_gives(tmp_path):
    files = table_files()
    table = pd.read_csv(io.StringIO(files.pop("activity.csv")))
    files["activity.parquet"] = table.sample(frac=1, random_state=0).to_parquet()
    assert (
        ingested("table", files, tmp_path).parquet() == ingested("table", table_files(), tmp_path).parquet()
    )


def test_one_modalitys_data_changes_only_its_own_files(tmp_path):
    before = ingested("table", table_files(), tmp_path).parquet()
    outputs = ingested("table", edited("labs.csv", "p5,5.5,5", "p5,,inf"), tmp_path)
    changed = {name for name, content in outputs.parquet().items() if content != before[name]}
    assert changed == {"data/features/labs.parquet", "data/pooled/labs.parquet"}
    assert outputs.named("missing_modality") == ["p5"]


def test_people_without_a_label_or_features_are_left_out_by_name(tmp_path, capsys):
    files = edited("subjects.csv", "p2,0,", "ghost,1,male,A\np2,,")
    outputs = ingested("table", files, tmp_path)
    assert (outputs.named("no_label"), outputs.named("no_features")) == (["p2"], ["ghost"])
    assert (outputs.findings["excluded"], len(outputs.samples)) == (2, PEOPLE - 1)
    assert "p2" not in outputs.recordings("labs")
    assert "(ghost)" in capsys.readouterr().err
    assert not any("ghost" in finding["message"] for finding in outputs.findings["findings"])
    with pytest.raises(FairReFuseError, match="Sample p2 cannot be used: the label is missing"):
        ingested("table", files, tmp_path, reading={"strict": True})


def test_genders_are_normalised_and_an_unknown_one_keeps_the_person(tmp_path):
    spellings = ["F", " female", "Woman.", "M ", "MALE", "Non-binary", "unknown", ""]
    outputs = ingested("table", with_column("gender", spellings * 3), tmp_path)
    assert outputs.samples["group"][:8].fillna("?").tolist() == [
        *["female"] * 3,
        "male",
        "male",
        "non-binary",
        *"??",
    ]
    assert outputs.named("unknown_group") == ["p6", "p7", "p14", "p15", "p22", "p23"]


def test_a_mistyped_group_is_pointed_out(tmp_path):
    assert ingested("table", edited("subjects.csv", "female", "femal"), tmp_path).named("lone_group") == [
        "p0"
    ]


def test_coded_genders_are_decoded_only_on_request(tmp_path):
    files = with_column("gender", ["2", "1.0"] * 12)
    assert ingested("table", files, tmp_path).samples["group"][:2].tolist() == ["2", "1"]
    decoded = ingested("table", files, tmp_path, reading={"female_code": 2})
    assert decoded.samples["group"][:2].tolist() == ["female", "male"]
    with pytest.raises(FairReFuseError, match="the male one is unclear"):
        ingested("table", files, tmp_path, reading={"female_code": 0})


def test_any_attribute_can_be_trained_and_personal_columns_are_dropped(tmp_path):
    outputs = ingested(
        "table", with_column("Name", [f"Ann {n}" for n in range(24)]), tmp_path, attribute="Site"
    )
    assert list(outputs.samples) == ["person_id", "label", "group", "gender", "Site"]
    assert set(outputs.samples["group"]) == {"A", "B"}


@pytest.mark.parametrize(
    ("cells", "reading"),
    [
        (["Control", " depressed"], {}),
        (["FALSE", "1.0"], {}),
        (["0.00E+00", "1E+00"], {}),
        (["1", "2"], {"positive_label": 2}),
        (["well", "Ill"], {"positive_label": "ill"}),
        (["1", "0"], {"positive_label": 0}),
        (["no", "yes"], {"positive_label": True}),
        (["9,5", "10"], {"cutoff": 10}),
    ],
)
def test_labels_come_from_words_a_named_value_or_a_score(cells, reading, tmp_path):
    files = with_column("label", cells * 11 + ["NA", ""])
    files["subjects.csv"] = files["subjects.csv"].replace("sample_id,label", "Participant,PHQ")
    reading |= {"id_column": "participant", "label_column": "phq"}
    outputs = ingested("table", files, tmp_path, reading=reading)
    assert outputs.samples["label"].tolist() == [0, 1] * 11
    assert outputs.named("no_label") == ["p22", "p23"]


def test_a_person_on_both_sides_keeps_only_the_held_out_samples(tmp_path):
    header, *rows = table_rows()["subjects.csv"]
    people = {0: "X", 17: "x", 21: "X", 1: "Y", 2: "Y"}
    rows = [[*row, side_of(n, "dev"), people.get(n, "")] for n, row in enumerate(rows)]
    rows[23][1] = ""
    files = table_files() | {"subjects.csv": lines([[*header, "split", "person_id"], *rows])}
    official = ingested("table", files, tmp_path)
    assert (official.named("both_sides"), official.named("withheld_labels")) == (["p0", "p17"], ["p23"])
    assert official.splits.query("split == 'test'").index.tolist() == ["p20", "p21", "p22", "p23"]
    assert official.findings["official_split"] == "used"

    folded = ingested("table", files, tmp_path, folds=3)
    assert (folded.findings["official_split"], folded.named("no_label")) == ("dissolved", ["p23"])
    assert (folded.splits.loc[["p0", "p17", "p21"]].groupby("fold")["part"].nunique() == 1).all()


def test_a_label_among_the_features_is_not_learned_from(tmp_path):
    outputs = ingested("table", with_column("Label", [0, 1] * 12, "labs.csv"), tmp_path)
    assert outputs.recordings("labs")["p1"].features == ("iron", "zinc")
    assert "Label" in outputs.of_kind("ignored_columns")[0]["message"]


@pytest.mark.parametrize(
    ("files", "reading", "message"),
    [
        (edited("subjects.csv", "label", "phq"), {}, r"subjects.csv has no column `label`.*label_column"),
        (edited("subjects.csv", "sample_id", "who"), {}, r"subjects.csv has no column.*id_column.*are: who"),
        (edited("subjects.csv", "gender", "sex"), {}, r"`data.attribute` is 'gender'.*sex, site"),
        (edited("subjects.csv", "site", "Label"), {}, "same name: label, Label"),
        (edited("subjects.csv", "p2,0", "p2,-1"), {}, "line 4, column `label`: '-1' is not a label"),
        (edited("subjects.csv", "p2,0", "p2,3"), {"positive_label": 1}, "line 4.*'3' is not a label"),
        (edited("subjects.csv", "p2,0", "p2,-12"), {"cutoff": 1}, "line 4.*'-12' is not a score"),
        (table_files(), {"positive_label": "ill"}, "holds 0, 1"),
        (table_files(), {"cutoff": 10}, "reaches `reading.cutoff`"),
        (edited("subjects.csv", "p2,", "p1,"), {}, "'p1' on lines 3 and 4"),
        (edited("subjects.csv", "p2,", ","), {}, "line 4, has no `sample_id`"),
        (edited("subjects.csv", "p2,", '"p2,'), {}, "line 4.*quotation"),
        (with_column("split", ["train", "later"] * 12), {}, "line 3, column `split`: 'later'"),
        (edited("labs.csv", "2.5", "high"), {}, "labs.csv, line 4, column `iron`: 'high' is not a number"),
        (edited("labs.csv", "2.5", "2,5"), {}, "labs.csv, line 4, has 4 cells where 3"),
        (edited("labs.csv", "p23,23.5,23\n", "p23,2"), {}, "labs.csv, line 25, has 2 cells"),
        (edited("labs.csv", "p2,", "p1,"), {}, "more than one row of 'p1'.*`time`"),
        (edited("labs.csv", "p2,", ","), {}, "no `sample_id` in data row 3"),
        (edited("labs.csv", "zinc", "iron"), {}, "more than one column named iron"),
        (edited("labs.csv", "iron", ""), {}, "no name in column 2"),
        (edited("activity.csv", "p0,1,", "p0,2,"), {}, "more than one row of 'p0' at time 2"),
        (edited("activity.csv", "p0,1,", "p0,,"), {}, "row of 'p0' with no time"),
        (table_files() | {"labs.csv": "sample_id,iron\n7,1\n"}, {}, r"No id in .*labs.csv \(7\)"),
        (table_files() | {"labs.csv": "sample_id,iron\n"}, {}, "No sample .* usable labs"),
        (table_files() | {"labs.csv": ""}, {}, "labs.csv is empty"),
        (table_files() | {"labs.csv": "sample_id,é".encode("cp1252")}, {}, "labs.csv is not UTF-8"),
        (table_files() | {"labs.parquet": "x"}, {}, "labs.csv and .*labs.parquet"),
        (table_files() | {"scan.parquet": "PAR1"}, {}, "scan.parquet is not a whole Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_named_and_nothing_is_written(files, reading, message, tmp_path):
    with pytest.raises(FairReFuseError, match=message):
        ingested("table", files, tmp_path, reading=reading)
    assert not [path for path in tmp_path.glob("*/study/**/*") if path.is_file()]


def test_new_people_need_no_subjects_file_and_may_lack_a_modality(tmp_path):
    folder = write_files(tmp_path, {"labs.csv": "sample_id,zinc,iron\nnew,1,2\n"})
    params = params_for("table", folder, modalities=["activity", "labs"])
    ((sample_id, found),) = read_samples(open_source(params, labelled=False), params.modalities)
    assert (sample_id, list(found), found["labs"].values.tolist()) == ("new", ["labs"], [[1, 2]])


@pytest.mark.skipif(not NHANES_2005.exists(), reason="../shared/data is absent")
def test_a_real_cohort_matches_pandas(tmp_path):
    outputs = Outputs(params_for("table", NHANES_2005), tmp_path)
    counts = outputs.samples.groupby("group")["label"].agg(["sum", "size"])
    assert counts.to_numpy().tolist() == [[142, 2004], [95, 1850]]
    expected = pd.read_csv(NHANES_2005 / "labs.csv", index_col=0).dropna(how="all").sort_index()
    stored = np.vstack([recording.values for recording in outputs.recordings("labs").values()])
    np.testing.assert_array_equal(stored, expected.to_numpy(np.float32))
    assert {len(recording.values) for recording in outputs.recordings("activity").values()} == {168}
