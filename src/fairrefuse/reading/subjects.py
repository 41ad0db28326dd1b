"""The tables that describe a cohort's samples, into its `subjects`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, name_key, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Severity
from fairrefuse.cohort.ids import loose_id, match_ids
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.columns import (
    EVENT_COLUMNS,
    ID_COLUMNS,
    PERSON_COLUMNS,
    bookkeeping,
    is_qualtrics,
    person_column,
)
from fairrefuse.reading.delimited import refuse_repeats
from fairrefuse.reading.features import describing_columns
from fairrefuse.reading.files import File
from fairrefuse.reading.label_dates import label_dates
from fairrefuse.reading.labels import find_label_column, read_labels
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.plan import SubjectsPlan
from fairrefuse.reading.planner import Planner
from fairrefuse.reading.selection import selected_rows, where_columns
from fairrefuse.reading.table_file import open_table, value_labels

ID_ADVICE = "Rename the column of ids, or name it in `reading.id_column` (--id-column)."
_SPLITS = dict.fromkeys(["train", "training"], "train") | dict.fromkeys(["test", "testing"], "test")
_SPLITS |= dict.fromkeys(["validation", "valid", "val", "dev", "devel", "development"], "validation")
_RESERVED = ("sample_id", "person_id", "label", "split")


@dataclass(frozen=True)
class Subjects:
    table: pd.DataFrame
    id_column: str
    deselected: Sequence[str]  # the ids that `reading.where` leaves out
    person_column: str | None = None
    severity: Severity | None = None
    label_dates: pd.Series | None = None  # seconds since 1970, by sample id


def read_subjects(
    files: Sequence[File], params: Params, planner: Planner, account: Account, *, labelled: bool
) -> Subjects:
    """The first file lists the samples. The others add columns, by sample or by person."""
    if not planner.new_people:
        edits = {
            f"{role}_column": name for role in ("id", "person", "label") if (name := planner.column(role))
        }
        params = params.model_copy(update={"reading": params.reading.model_copy(update=edits)})
    settings, where = params.reading, files[0].where
    table = _read(files[0], settings, account)
    planned = find_column(table.columns, settings.id_column, *filter(None, [planner.column("id")]))
    id_column = planned or _id_column(table, where, settings)
    account.use("column", [id_column], "ids", "reading.id_column")
    everyone = table[id_column]
    for file in files[1:]:
        table = _joined(table, id_column, file, settings, account)
    missing = MissingCodes(settings.missing, account)
    table = table.assign(**{name: missing.in_text(table[name]) for name in table if name != id_column})
    table = _one_row_a_sample(table, id_column, where, params, planner.plan.preferred_rows, account)
    subjects = pd.DataFrame({"sample_id": unique_ids(table[id_column], where)})
    deselected = everyone[~everyone.isin(subjects["sample_id"])].tolist()

    ignored = named(table.columns.drop(id_column), settings.ignore)
    account.set_aside("column", ignored, "as you asked", "reading.ignore")
    table = table.drop(columns=ignored)
    person = _person_column(table, id_column, where, params, planner, labelled=labelled)
    if person:
        refuse_twins(table, [person], where)
        account.use("column", [person], "people, each kept within one split", "reading.person_column")
        people = table[person].mask(is_missing(table[person]))
        subjects["person_id"] = people.groupby(people.map(loose_id, na_action="ignore")).transform("min")
    if not labelled:
        return Subjects(subjects, id_column, deselected, person)

    label = find_label_column(table, id_column, where, settings)
    planner.settle_subjects(SubjectsPlan(id=id_column, person=person, label=label), account)
    refuse_twins(table, [id_column, label, params.data.attribute, "split"], where)
    words = next(filter(None, (value_labels(file, label) for file in files)), {})
    subjects["label"], severity = read_labels(
        table[label], subjects["sample_id"], where, settings, account, words
    )
    rest = table.drop(columns=list({id_column, label, person or label}))
    own = [
        name
        for name in bookkeeping(table.columns)
        if name in rest and not named([name], describing_columns(params))
    ]
    account.set_aside("column", own, "the survey tool's own")
    subjects = subjects.join(read_attributes(rest.drop(columns=own), where))
    account.use("column", ["split"] * ("split" in subjects), "the split", "folds")
    dates = label_dates(rest.drop(columns=own).set_axis(subjects["sample_id"]), where, settings)
    return Subjects(subjects, id_column, deselected, person, severity, dates)


def _read(file: File, settings: ReadingSettings, account: Account) -> pd.DataFrame:
    anchors = [settings.id_column, "sample_id"]
    # Scores and ids keep their numbers. So does a label, unless the user names it by its word.
    codes = [*anchors, *ID_COLUMNS, *settings.groups, *settings.bands]
    codes += [] if (settings.positive_label or "0")[:1].isalpha() else [settings.label_column]
    table = open_table(
        file,
        anchors,
        ID_COLUMNS,
        encoding=settings.encoding,
        account=account,
        keep_codes=codes,
        ignore=settings.ignore,
    )
    return table.text()


def _id_column(table: pd.DataFrame, where: str, settings: ReadingSettings) -> str:
    if column := find_column(table.columns, settings.id_column, "sample_id"):
        return column
    distinct = [name for name in table if table[name][table[name] != ""].is_unique and any(table[name])]
    if settings.id_column == "sample_id":
        events = find_column(table.columns, *EVENT_COLUMNS)
        if column := find_column(table.columns if events else distinct, *ID_COLUMNS):
            return column
        if column := find_column(table.columns, *ID_COLUMNS):
            return column
    raise ChoiceNeededError(
        f"{where} has no column `{settings.id_column}`. Name its column of ids in `reading.id_column` "
        f"(--id-column). The candidates are: {abridge(distinct or table.columns)}.",
        id_column=next(iter(distinct), None),
    )


def _joined(
    table: pd.DataFrame, id_column: str, file: File, settings: ReadingSettings, account: Account
) -> pd.DataFrame:
    account = account.of(file.name)
    other = _read(file, settings, account)
    people = [*filter(None, [settings.person_column]), *PERSON_COLUMNS]
    key = find_column(other.columns, id_column, *people, *ID_COLUMNS)
    for own in filter(None, [id_column, find_column(table.columns, *people)]):
        if key and other[key].is_unique and (matches := match_ids(other[key], table[own])):
            added = [name for name in other if name != key and not find_column(table.columns, name)]
            account.use("column", [key, *added], f"joined to the table of samples, by `{own}`")
            account.set_aside("column", other.columns.drop([key, *added]), "the table of samples has it too")
            account.set_aside("row", len(other) - len(matches), "no sample has this id")
            by_id = other[added].set_axis(other[key].map(matches)).loc[list(set(matches.values()))]
            return table.join(by_id, on=own).fillna("")
    account.set_aside("file", 1, "it lacks one row for each sample or person", "reading.subjects_file")
    account.warn("unused_files", f"{file.name} is not used, as it lacks one row for each sample or person.")
    return table


def _one_row_a_sample(
    table: pd.DataFrame,
    id_column: str,
    where: str,
    params: Params,
    preferred: Mapping[str, str],
    account: Account,
) -> pd.DataFrame:
    settings = params.reading
    if is_qualtrics(table.columns):
        unnamed = table[id_column] == ""  # previews, and people who left at once
        account.set_aside("row", int(unnamed.sum()), f"the response has no `{id_column}`")
        table = table[~unnamed]
    if len(where_columns(list(table), settings.where)) < len(settings.where):
        absent = [name for name in settings.where if not find_column(table.columns, name)]
        account.warn(
            "unused_setting", f"`reading.where` names {abridge(absent)}, which {account.source} lacks."
        )
    kept = selected_rows(table, id_column, settings.where, preferred, where, account)
    if table[id_column].is_unique or not find_column(table.columns, *EVENT_COLUMNS):
        return table[kept]
    return _merged_records(table, kept, id_column, where, params, account)


def _merged_records(
    table: pd.DataFrame,
    kept: np.ndarray,
    id_column: str,
    where: str,
    params: Params,
    account: Account,
) -> pd.DataFrame:
    """REDCap spreads a record over a row for each event and repeat. What was asked once holds for all."""
    ids, cells = table[id_column], table.drop(columns=id_column).replace("", None)
    chosen, everywhere = cells[kept].groupby(ids, sort=False), cells.groupby(ids, sort=False)
    varying = cells.columns[chosen.nunique().max() > 1].difference(bookkeeping(table.columns), sort=False)
    if needed := named(varying, describing_columns(params)):
        several = [name for name in named(table.columns, EVENT_COLUMNS) if table[name][kept].nunique() > 1]
        if several:
            events = table[several[0]][cells[needed[0]].notna() & (table[several[0]] != "")].unique()
            raise ChoiceNeededError(
                f"{where} gives a record several values of `{needed[0]}`. Choose one `{several[0]}` in "
                f"`reading.where` (--where). The candidates are: {abridge(events)}.",
                where={several[0]: events[0]},
            )
        return table[kept]
    once = cells.columns[everywhere.nunique().max() <= 1]
    once = once.difference(named(once, [params.reading.label_column]), sort=False)
    merged = chosen.first().fillna(everywhere.first()[once]).drop(columns=varying)
    account.set_aside("column", varying, "it differs between the rows of one record", "reading.where")
    account.use("row", int(kept.sum()), "merged into one for each record", "reading.where")
    lines = ids[kept].drop_duplicates().index
    return merged.fillna("").astype("str").reset_index().set_axis(lines)


def _person_column(
    table: pd.DataFrame, id_column: str, where: str, params: Params, planner: Planner, *, labelled: bool
) -> str | None:
    if (wanted := params.reading.person_column) is None:
        if planned := find_column(table.columns.drop(id_column), *filter(None, [planner.column("person")])):
            return planned
        others = named(table.columns, [params.reading.label_column, params.data.attribute])
        return person_column(table, [id_column, *others])
    if (column := find_column(table.columns, wanted)) or not labelled:
        return column
    if planner.new_people:
        return person_column(table, [id_column])
    raise ChoiceNeededError(
        f"{where} has no column `{wanted}`, which `reading.person_column` (--person-column) names. "
        f"The candidates are: {abridge(table.columns.drop(id_column))}.",
        person_column=None,
    )


def read_attributes(table: pd.DataFrame, where: str) -> pd.DataFrame:
    """The split, and all other columns as attributes under lower-case names."""
    subjects = {}
    split = find_column(table.columns, "split")
    if split and (table[split] != "").any():
        subjects["split"] = parse_splits(table[split], where)
    for column in table.columns.difference([split or ""], sort=False):
        name = re.sub(r"[\W_]+", "_", column.casefold()).strip("_") or column
        name = f"{name}_column" if name in _RESERVED else name
        while name in subjects:
            name += "_"
        subjects[name] = table[column]
    return pd.DataFrame(subjects, index=table.index)


def refuse_twins(table: pd.DataFrame, needed: Sequence[str], where: str) -> None:
    """A column that is needed must be the only one of its name. Q1_1 and Q11 may be alike."""
    refuse_repeats(table.columns, named(table.columns, needed), where)
    for name in needed:
        if len(twins := [column for column in table if name_key(column) == name_key(name) != ""]) > 1:
            raise FairReFuseError(
                f"{where} has columns with the same name: {abridge(twins)}. Rename or delete one."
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
            "own id, and name the person's column in `reading.person_column` (--person-column). "
            "To keep only some rows, set `reading.where` (--where COL=VALUE)."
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
