"""Tables as people and spreadsheets save them give the Parquet of the clean ones."""

import random

import numpy as np
import pandas as pd
import pytest
from data.builders import lines, table_files, table_rows
from data.outputs import ingested

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.ids import match_ids
from fairrefuse.reading.delimited import open_delimited
from fairrefuse.reading.files import File
from fairrefuse.reading.numeric_table import read_columns


def cells(rows, change):
    return [[change(cell) for cell in row] for row in rows]


def german(cell):
    return f"{cell:,}".translate(str.maketrans(",.", ".,")) if isinstance(cell, float) else cell


FORMS = {
    "semicolons": lambda rows: lines(rows, ";"),
    "tabs": lambda rows: lines(rows, "\t"),
    "padded": lambda rows: lines(rows, " , "),
    "excel": lambda rows: "\ufeff" + lines(rows, end="\r\n"),
    "old mac": lambda rows: lines(rows, end="\r"),
    "separator hint": lambda rows: "sep=;\n" + lines(rows, ";"),
    "title": lambda rows: "Study export, May 2024,,\n\n" + lines(rows),
    "empty rows": lambda rows: lines(rows, end="\n\n  \n" + "," * (len(rows[0]) - 1) + "\n"),
    "empty columns": lambda rows: lines([["", *row, "", ""] for row in rows]),
    "trailing separator": lambda rows: lines(rows[:1]) + lines(rows[1:], end=",\n"),
    "quoted": lambda rows: lines(cells(rows, lambda cell: f'"{cell}"'), ", "),
    "decimal commas": lambda rows: lines(cells(rows, german), ";"),
    "quoted decimal commas": lambda rows: lines(cells(rows, lambda cell: f'"{german(cell)}"')),
    "thousands": lambda rows: lines(cells(rows, lambda c: f'"{c:,}"' if isinstance(c, float) else c)),
    "missing words": lambda rows: lines(cells(rows, lambda cell: "#N/A" if cell == "" else cell)),
    "row numbers": lambda rows: pd.DataFrame(rows[1:], columns=rows[0]).to_csv(),
    "shuffled": lambda rows: lines([rows[0], *random.Random(0).sample(rows[1:], len(rows) - 1)]),
    "header repeated": lambda rows: lines([*rows[:5], rows[0], *rows[5:]]),
    "header case": lambda rows: (
        lines(rows)
        .replace("sample_id", "Sample ID")
        .replace(",time", ",Time")
        .replace("label,gender,site", "LABEL,Gender,Site")
    ),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return ingested("table", table_files(), tmp_path_factory.mktemp("clean")).parquet()


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_gives_the_same_parquet(form, clean, tmp_path):
    files = {name: FORMS[form](rows) for name, rows in table_rows().items()}
    assert ingested("table", files, tmp_path).parquet() == clean


def test_file_names_may_differ_in_case_and_have_clutter_beside_them(clean, tmp_path):
    files = {name.upper(): text for name, text in table_files().items()}
    files |= {"._labs.csv": b"\xff", "~$labs.csv": b"\xff", "notes.docx": b"\xff"}
    assert ingested("table", files, tmp_path).parquet() == clean


def column(text, decimal="auto"):
    table = open_delimited(File("t.csv", "t.csv", text.encode), ["id"])
    return read_columns(table, ["x"], ["id"], decimal=decimal)[0][:, 0]


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("id;x\na;1,234\nb;0,5", "auto", [1.234, 0.5]),
        ("id;x\na;1,234\nb;0.5", "auto", [1234, 0.5]),
        ("id;x\na;1.234\nb;0,5", "auto", [1234, 0.5]),
        ("id;x\na;1,234", "comma", [1.234]),
        ("id;x\na;1.234", "comma", [1234]),
        ("id;x\na;1.234", "point", [1.234]),
        ("id,x\na,1.234", "auto", [1.234]),
        ("id;x\na;1\u00a0234,5\nb;\u22122,5E-1\nc;TRUE", "auto", [1234.5, -0.25, 1]),
        ("id, x\na, -1.#IND\nb, -nan(ind)\nc,\nd,  -1.#IND\ne, +2", "auto", [np.nan] * 4 + [2]),
    ],
)
def test_numbers_are_read_by_the_files_own_decimal_mark(text, decimal, expected):
    np.testing.assert_array_equal(column(text, decimal), expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id;x\na;7\nb;1,234", "line 3, column `x`: '1,234' may hold.*reading.decimal"),
        ("id;x\na;1.234", "line 2, column `x`: '1.234' may hold"),
        ("id;x\na;1.5\nb;2.5\nc;1,5", "line 4, column `x`: '1,5' does not fit the decimal point"),
        ("id,x\na,\uff11", "is not a number"),
        ("id,x\na,12%", "'12%' is not a number"),
        ("id;x\na;01.05.2024", "is not a number"),
    ],
)
def test_an_ambiguous_number_is_never_guessed(text, message):
    with pytest.raises(FairReFuseError, match=message):
        column(text)


def test_ids_survive_a_spreadsheet_unless_that_is_ambiguous():
    known = ["007", "8", "P9", "01", "001", "5"]
    found = ["7", "8.0", "p9", "1", "5", "05"]
    assert match_ids(found, known) == {"7": "007", "8.0": "8", "p9": "P9", "5": "5"}
