"""One cohort in every layout gives the same samples and features, and new people are read in each."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from data.builders import write_files
from numpy.testing import assert_allclose

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.stream import read_samples
from fairrefuse.reading.plan import ReadPlan
from fairrefuse.reading.samples import build_samples
from fairrefuse.recordings.text_column import column_inputs
from fairrefuse.sources import open_source
from fairrefuse.study.draft import Draft

PICKED = {"modality_columns": {"watch": ["pulse", "st*"]}}


def invent(seed=0, people=12):
    """People, two visits each, and three timed rows a visit."""
    random, ids = np.random.default_rng(seed), [f"p{n:02d}" for n in range(people)]
    groups = pd.DataFrame({"id": ids, "sex": np.resize(["female", "male"], people)})
    labels = pd.DataFrame(
        {"id": np.repeat(ids, 2), "wave": [1, 2] * people, "label": np.resize([0, 1, 1, 1, 0, 0], 2 * people)}
    )
    rows = labels[["id", "wave"]].merge(pd.DataFrame({"hour": [9, 10, 12]}), how="cross")
    rows["time"] = [
        f"2024-05-0{wave} {hour:02d}:00:00" for wave, hour in zip(rows["wave"], rows.pop("hour"), strict=True)
    ]
    values = random.normal(60, 9, (2, len(rows))).round(2)
    return groups, labels, rows.assign(pulse=values[0], steps=values[1])


def long(rows):
    return rows.melt(["id", "wave", "time"], var_name="type").assign(device="watch")


def by_file(rows, name):
    """`name` gives each row's file, from its id, its wave and its hour."""
    names = [name(row.id, row.wave, row.time[-8:-6]) for row in rows.itertuples()]
    return {file: own.drop(columns=["id", "wave"]) for file, own in rows.groupby(np.array(names))}


# Each takes the cohort, and gives its tables by file name, and the user's options.
LAYOUTS = {
    "folder": lambda groups, labels, rows: ({"subjects.csv": labels.merge(groups), "watch.csv": rows}, {}),
    "one table": lambda groups, labels, rows: ({"all.csv": rows.merge(labels).merge(groups)}, PICKED),
    "subfolders": lambda groups, labels, rows: (
        {"Demographics/DEMO.csv": groups, "Mood/mood.csv": labels, "Devices/2024/watch.csv": rows},
        {},
    ),
    "bids": lambda groups, labels, rows: (
        {"participants.csv": groups, "phenotype/mood.csv": labels, "phenotype/watch.csv": rows},
        {},
    ),
    "long": lambda groups, labels, rows: (
        {"subjects.csv": labels.merge(groups), "watch.csv": long(rows)},
        {},
    ),
    "repeats": lambda groups, labels, rows: (
        {
            "subjects.csv": pd.concat([labels, labels[:1]]).merge(groups),
            "watch.csv": pd.concat([rows, rows[3:8]]),
        },
        {},
    ),
    "a file a visit": lambda groups, labels, rows: (
        {"subjects.csv": labels.merge(groups)}
        | by_file(rows, lambda person, wave, hour: f"watch/{person.upper()}_v{wave}.csv"),
        {},
    ),
}
# The same for one visit, so that a sample is a person.
ONE_VISIT = {
    "many files": lambda groups, labels, rows: (
        {"subjects.csv": labels.merge(groups)}
        | by_file(rows, lambda person, wave, hour: f"watch/{person}_{hour}h.csv"),
        {},
    ),
    "a folder a person": lambda groups, labels, rows: (
        {"subjects.csv": labels.merge(groups)}
        | by_file(rows, lambda person, wave, hour: f"watch/{person}/{hour}.csv"),
        {},
    ),
    "people first": lambda groups, labels, rows: (
        {"subjects.csv": labels.merge(groups)}
        | by_file(rows, lambda person, wave, hour: f"{person}/{person}_watch_{hour}.csv"),
        {},
    ),
    "long files": lambda groups, labels, rows: (
        {"subjects.csv": labels.merge(groups)}
        | by_file(long(rows), lambda person, wave, hour: f"watch/{person}.csv"),
        {},
    ),
    "beeps": LAYOUTS["one table"],
}


def saved(tables, place):
    write_files(
        place,
        {
            name: table.to_csv(index=False) if isinstance(table, pd.DataFrame) else table
            for name, table in tables.items()
        },
    )
    return place / "all.csv" if "all.csv" in tables else place


def chosen(path, **options):
    draft = Draft({}, path.parent / "study" / paths.PARAMS)
    draft.switch_source("table", path, options)
    draft.choose(options)
    return draft.params


def recordings(cohort, modality="watch"):
    return {
        name.lower().replace("_v", "@"): found[modality] for name, found in read_samples(cohort, [modality])
    }


def assert_rows(found, rows, name_of):
    assert len(found) == rows.groupby(["id", "wave"]).ngroups
    for key, own in rows.groupby(["id", "wave"]):
        recording = found[name_of(*key)]
        assert (recording.features, recording.times.tolist()) == (("pulse", "steps"), [0, 3600, 10800])
        assert_allclose(recording.values, own[["pulse", "steps"]], rtol=1e-6)


@pytest.mark.parametrize("layout", [*LAYOUTS, *ONE_VISIT])
@pytest.mark.parametrize(("seed", "people"), [(0, 6), (1, 11)])
def test_every_layout_gives_the_same_cohort_and_reads_new_people(layout, tmp_path_factory, seed, people):
    groups, labels, rows = invent(seed, people)
    name_of, lay_out = "{}@{}".format, (LAYOUTS | ONE_VISIT)[layout]
    if layout in ONE_VISIT:
        labels, rows, name_of = labels[labels["wave"] == 1], rows[rows["wave"] == 1], "{}".format
    tables, options = lay_out(groups, labels, rows.sample(frac=1, random_state=seed))
    params = chosen(saved(tables, tmp_path_factory.mktemp("lab")), **options)
    cohort = open_source(params, labelled=True)
    expected = labels.merge(groups)
    assert params.modalities == ["watch"]
    assert build_samples(cohort, params)[
        ["sample_id", "person_id", "label", "group"]
    ].to_numpy().tolist() == [
        [name_of(row.id, row.wave), row.id, row.label, row.sex] for row in expected.itertuples()
    ]
    assert_rows(recordings(cohort), rows, name_of)

    plan = ReadPlan.model_validate(cohort.plan).for_model({"watch": ["pulse", "steps"]}, {"watch": True})
    for labelled, ids in ((True, ["p00", "p01"]), (False, ["p01"])):
        own = [table[table["id"].isin(ids)] for table in (groups, labels, rows)]
        tables = lay_out(*own)[0]
        if not labelled:
            tables = {
                name: table.drop(columns=["label", "sex"], errors="ignore")
                for name, table in tables.items()
                if "watch" in name or name == "all.csv"
            }
        data = params.data.model_copy(update={"path": saved(tables, tmp_path_factory.mktemp("new"))})
        new = open_source(params.model_copy(update={"data": data}), labelled=labelled, trained=plan)
        assert_rows(recordings(new), own[2], name_of)


def test_a_table_without_ids_is_offered_its_numbers_and_its_longest_text(tmp_path):
    groups, _, rows = invent()
    words = [f"I have felt {'very ' * n}tired this week" for n in range(12)]
    table = groups[["sex"]].assign(label=[0, 1, 1] * 4, age=range(20, 32), pulse=rows["pulse"], story=words)
    path = saved({"all.csv": table}, tmp_path)
    with pytest.raises(ChoiceNeededError) as stop:
        chosen(path)
    assert stop.value.suggested["modality_columns"] == {"features": ["pulse"], "text": ["story"]}
    with pytest.raises(ChoiceNeededError, match="--text-model"):
        chosen(path, modality_columns={"text": ["story"]})
    params = chosen(path, **stop.value.suggested)
    assert (params.modalities, params.extract["text"].extractor) == (["features", "text"], "text")
    cohort = open_source(params.model_copy(update={"modalities": ["features"]}), labelled=True)
    third = cohort.subjects["sample_id"][2]
    assert cohort.read(third)["features"].values[0, 0] == rows["pulse"][2]
    assert column_inputs("text", params, new_people=False)[1][third]().turns[0].text == words[2]


def test_dates_name_samples_and_the_likeliest_table_is_suggested(tmp_path):
    groups, labels, rows = invent()
    days = labels.assign(date=labels.pop("wave").map("{}3/05/2024".format)).rename(columns={"label": "phq"})
    daily = days[["id"]].assign(date=["2024-05-13", "2024-05-23"] * 12, pulse=rows["pulse"])
    path = saved({"a_watch.csv": daily, "surveys.csv": days.merge(groups)}, tmp_path)
    with pytest.raises(ChoiceNeededError) as stop:
        chosen(path)
    assert stop.value.suggested == {"subjects_file": "surveys.csv"}
    cohort = open_source(chosen(path, label_column="phq", cutoff=1, ignore=["phq"]), labelled=True)
    assert cohort.read("p00@2024-05-23")["a_watch"].values.tolist() == [[rows["pulse"][1]]]


def test_a_type_in_two_units_is_refused(tmp_path):
    groups, labels, rows = invent()
    table = long(rows).assign(unit=lambda own: np.where(own.index == 3, "Hz", "bpm"))
    with pytest.raises(FairReFuseError, match="`pulse` in several units"):
        open_source(
            chosen(saved({"subjects.csv": labels.merge(groups), "watch.csv": table}, tmp_path)), labelled=True
        )


def workbook(edit):
    book = openpyxl.Workbook()
    edit(book, book.active)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def labs_of(content, tmp_path):
    groups = invent()[0].assign(label=[0, 1, 1] * 4)
    return open_source(
        chosen(saved({"subjects.csv": groups, "labs.xlsx": content}, tmp_path)), labelled=True
    ).read("p01")["labs"]


def test_a_hidden_sheet_is_not_read_and_merged_headers_are_joined(tmp_path):
    def edit(book, old):
        sheet = book.create_sheet("final")
        for row in (["id", "iron"], ["p01", 5]):
            old.append(row)
        for row in (["ID", "Sleep", None], [None, "mean", "sd"], ["p01", 7.5, 1]):
            sheet.append(row)
        sheet.merge_cells("A1:A2")
        sheet.merge_cells("B1:C1")
        old.sheet_state, book.active = "hidden", 1

    found = labs_of(workbook(edit), tmp_path)
    assert (found.features, found.values.tolist()) == (("Sleep mean", "Sleep sd"), [[7.5, 1]])


def test_a_stray_cell_is_named_before_the_sheet_is_read(tmp_path):
    content = workbook(lambda _, sheet: [sheet.append(["id", "iron"]), sheet.cell(1_048_576, 26, "x")])
    with pytest.raises(FairReFuseError, match="stray cell at Z1048576"):
        labs_of(content, tmp_path)


def test_a_file_that_cannot_be_read_is_named_so(tmp_path):
    groups, _, rows = invent()
    with pytest.raises(FairReFuseError, match=r"subjects\.rds is in a format that cannot be read"):
        chosen(saved({"subjects.rds": "x", "a.csv": rows, "b.csv": rows}, tmp_path / "one"))
    with pytest.raises(FairReFuseError, match=r"only eeg/ \(\.edf\)"):
        chosen(saved({"subjects.csv": groups, "eeg/p01.edf": "x"}, tmp_path / "two"))
    files = {
        "subjects.csv": groups.assign(label=[0, 1, 1] * 4),
        "eeg/p00.csv": "time,a\n0,1\n1,2\n",
        "eeg/p01.edf": "x",
    }
    with pytest.raises(FairReFuseError, match=r"p01\.edf is in a format that cannot be read"):
        open_source(chosen(saved(files, tmp_path / "three")), labelled=True).read("p01")
