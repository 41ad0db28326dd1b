"""One invented cohort as DataFrames, and the ways a lab might save it."""

import gzip
import io
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

N = np.arange(24)
IDS = [f"p{n}" for n in N]


def subjects(**columns):
    gender = np.where(N % 4 < 2, "female", "male")
    return pd.DataFrame({"sample_id": IDS, "label": N % 2, "gender": gender}).assign(**columns)


def labs(**columns):
    return pd.DataFrame({"sample_id": IDS, "iron": 50.5 + N * 37 % 23}).assign(**columns)


def folder(**tables):
    """`labs` becomes labs.csv. Both it and `subjects` are there unless they are None."""
    tables = {"subjects": subjects(), "labs": labs()} | tables
    return {f"{name}.csv": table.to_csv(index=False) for name, table in tables.items() if table is not None}


def _through_a_file(write, table, **options):
    with tempfile.TemporaryDirectory() as place:
        write(table, path := Path(place, "table"), **options)
        return path.read_bytes()


def spss(table, **options):
    return _through_a_file(pyreadstat.write_sav, table, **options)


def stata(table, **options):
    return _through_a_file(pyreadstat.write_dta, table, **options)


def excel(table, title=None, **sheets):
    with pd.ExcelWriter(stream := io.BytesIO(), engine="openpyxl") as writer:
        for name, other in sheets.items():
            other.to_excel(writer, sheet_name=name, index=False)
        table.to_excel(writer, sheet_name="data", index=False, startrow=2 * bool(title))
        if title:
            writer.sheets["data"]["A1"] = title
    return stream.getvalue()


def qualtrics(table):
    table = table.assign(StartDate="2024-05-01 10:00:00", Progress=100, ResponseId="R_1")
    extra = [[f"What is\nyour {name}?" for name in table], ['{"ImportId":"QID1"}'] * table.shape[1]]
    return pd.concat([pd.DataFrame(extra, columns=table.columns), table]).to_csv(index=False)


def redcap(table):
    """Each record also has a row of another instrument, which is empty in these columns."""
    own = table.assign(redcap_repeat_instrument="", redcap_repeat_instance="", intake_complete=2)
    other = (
        own.iloc[:, :1].drop_duplicates().assign(redcap_repeat_instrument="diary", redcap_repeat_instance=1)
    )
    return pd.concat([own.astype(object), other]).to_csv(index=False)


# Each takes a table and the text's encoding, and gives a suffix and the file's content.
FORMATS = {
    "csv": lambda table, encoding: (".csv", table.to_csv(index=False).encode(encoding)),
    "semicolons": lambda table, encoding: (".csv", table.to_csv(sep=";", decimal=",").encode(encoding)),
    "tabs": lambda table, encoding: (".txt", table.to_csv(sep="\t", index=False).encode(encoding)),
    "gzip": lambda table, encoding: (".csv.gz", gzip.compress(table.to_csv(index=False).encode(encoding))),
    "qualtrics": lambda table, encoding: (".csv", qualtrics(table).encode(encoding)),
    "redcap": lambda table, encoding: (".csv", redcap(table).encode(encoding)),
    "excel": lambda table, _: (".XLSX", excel(table, title="Subject: mood study")),
    "spss": lambda table, _: (".sav", spss(table)),
    "stata": lambda table, _: (".dta", stata(table)),
    "parquet": lambda table, _: (".parquet", table.to_parquet()),
}
