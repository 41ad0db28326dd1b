"""A table of people, with one row a sample, into a cohort's `subjects`."""

import re

import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.cohort import Severity
from fairrefuse.data.formats.delimited import abridge, find_column, name_key, open_delimited
from fairrefuse.data.formats.files import File
from fairrefuse.data.formats.labels import labels_from_scores, parse_labels, parse_scores, severity_of
from fairrefuse.data.formats.numbers import MISSING
from fairrefuse.params.ingest import ReadingSettings

ID_ADVICE = "Rename the column of ids, or name it in `reading.id_column` (--id-column)."
_SPLITS = dict.fromkeys(["train", "training"], "train") | dict.fromkeys(["test", "testing"], "test")
_SPLITS |= dict.fromkeys(["validation", "valid", "val", "dev", "devel", "development"], "validation")
_RESERVED = ("sample_id", "person_id", "label", "split")


def read_subjects(
    file: File, settings: ReadingSettings, *, labelled: bool
) -> tuple[pd.DataFrame, Severity | None]:
    table = open_delimited(file, [settings.id_column, "sample_id"], ID_ADVICE).text()
    id_column = require_column(table, file.where, settings.id_column, "sample_id")
    subjects = pd.DataFrame({"sample_id": unique_ids(table[id_column], file.where)})
    if not labelled:
        return subjects.join(_people(table)), None

    advice = "Rename the column of labels or scores, or name it in `reading.label_column` (--label-column)."
    label = require_column(table, file.where, settings.label_column, advice=advice)
    refuse_repeated_columns(table, file.where)
    subjects["label"], severity = _labels(table[label], subjects["sample_id"], file.where, settings)
    return subjects.join(read_attributes(table.drop(columns=[id_column, label]), file.where)), severity


def read_attributes(table: pd.DataFrame, where: str) -> pd.DataFrame:
    """The person and the split, and all other columns as attributes under lower-case names."""
    subjects = _people(table)
    person, split = find_column(table.columns, "person_id"), find_column(table.columns, "split")
    if split and (table[split] != "").any():
        subjects["split"] = parse_splits(table[split], where)
    for column in table.columns.difference([person or "", split or ""], sort=False):
        name = re.sub(r"[\W_]+", "_", column.casefold()).strip("_") or column
        subjects[f"{name}_column" if name in _RESERVED else name] = table[column]
    return subjects


def _people(table: pd.DataFrame) -> pd.DataFrame:
    people = pd.DataFrame(index=table.index)
    if column := find_column(table.columns, "person_id"):
        people["person_id"] = table[column].mask(table[column].str.lower().isin(MISSING))
    return people


def _labels(
    cells: pd.Series, ids: pd.Series, where: str, settings: ReadingSettings
) -> tuple[pd.Series, Severity | None]:
    if settings.cutoff is None:
        return parse_labels(cells, where, settings.positive_label), None
    scores = parse_scores(cells, where, decimal=settings.decimal)
    labels = labels_from_scores(scores, settings.cutoff)
    if labels.count() and not labels.any():
        raise FairReFuseError(
            f"No `{cells.name}` in {where} reaches `reading.cutoff`, {settings.cutoff:g}. "
            "Lower it, or set it to null if the column holds labels."
        )
    return labels, severity_of(scores.set_axis(ids), str(cells.name), settings.cutoff)


def refuse_repeated_columns(table: pd.DataFrame, where: str) -> None:
    keys = table.columns.map(name_key)
    if len(repeated := table.columns[keys.duplicated(keep=False) & (keys != "")]):
        raise FairReFuseError(
            f"{where} has columns with the same name: {abridge(repeated)}. Rename or delete one."
        )


def require_column(table: pd.DataFrame, where: str, *names: str, advice: str = "Download it again.") -> str:
    if column := find_column(table.columns, *names):
        return column
    raise FairReFuseError(f"{where} has no column `{names[0]}`, only {abridge(table.columns)}. {advice}")


def unique_ids(ids: pd.Series, where: str) -> pd.Series:
    if ids.empty:
        raise FairReFuseError(f"{where} has a header and no rows. Add one row for each sample.")
    if (ids == "").any():
        line = ids.index[ids == ""][0]
        raise FairReFuseError(f"{where}, line {line}, has no `{ids.name}`. Fill it in, or delete the line.")
    if ids.duplicated().any():
        twice = ids[ids.duplicated()].iloc[0]
        first, second = ids.index[ids == twice][:2]
        raise FairReFuseError(
            f"{where} has the id {twice!r} on lines {first} and {second}. Give each sample one row and its "
            "own id; the samples of one person share a `person_id`."
        )
    return ids


def parse_splits(cells: pd.Series, where: str) -> pd.Series:
    splits = cells.str.lower().map(_SPLITS)
    if splits.isna().any():
        line = splits.index[splits.isna()][0]
        raise FairReFuseError(
            f"{where}, line {line}, column `{cells.name}`: {cells[line]!r} is not a split. "
            "Write train, validation or test on every line."
        )
    return splits
