"""The tables that describe a cohort's samples, into its `subjects`."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, matching, name_key, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Severity
from fairrefuse.cohort.ids import loose_id, match_ids
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.attributes import is_demographic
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
from fairrefuse.reading.groups import is_gender
from fairrefuse.reading.keys import find_visit, order_columns, row_ids, visit_ids
from fairrefuse.reading.label_dates import label_dates
from fairrefuse.reading.labels import find_label_column, read_labels
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.plan import SubjectsPlan
from fairrefuse.reading.planner import Planner
from fairrefuse.reading.questionnaire import label_columns, with_item_total
from fairrefuse.reading.selection import selected_rows, where_columns
from fairrefuse.reading.stretches import as_samples, read_stretches
from fairrefuse.reading.table_file import open_table, value_labels
from fairrefuse.reading.tidying import tidied

ID_ADVICE = "Rename the column of ids, or name it in `reading.id_column` (--id-column)."
_SPLITS = dict.fromkeys(["train", "training"], "train") | dict.fromkeys(["test", "testing"], "test")
_SPLITS |= dict.fromkeys(["validation", "valid", "val", "dev", "devel", "development"], "validation")
_RESERVED = ("label_time", "sample_id", "person_id", "label", "split")


@dataclass(frozen=True)
class Subjects:
    """The samples, as the tables of people describe them.

    Args:
        table: As `Cohort.subjects`.
        id_column: What the first table calls its ids.
        deselected: The ids that `reading.where` leaves out.
        person_column: What it calls people, if it says whose each sample is.
        severity: The scores behind the labels.
        label_dates: When each label was taken, in seconds since 1970, by sample id.
        visit_column: With the ids, which are then people's, it names the samples.
    """

    table: pd.DataFrame
    id_column: str
    deselected: Sequence[str]
    person_column: str | None = None
    severity: Severity | None = None
    label_dates: pd.Series | None = None
    visit_column: str | None = None


def read_subjects(
    files: Sequence[File],
    params: Params,
    planner: Planner,
    account: Account,
    *,
    labelled: bool,
    modalities: Collection[str] = (),
) -> Subjects:
    """The first file lists the samples. The others add columns, by sample or by person.

    `modalities` are the names of those files that are modalities too, and give only their groups.
    """
    if not planner.new_people:
        roles = ("id", "person", "visit", "label")
        edits = {f"{role}_column": name for role in roles if (name := planner.column(role))}
        params = params.model_copy(update={"reading": params.reading.model_copy(update=edits)})
    settings = params.reading
    tables = [
        (file, _read(file, settings, account.of(file.name) if place else account))
        for place, file in enumerate(files)
    ]
    tables.sort(key=lambda pair: not _has_repeated_labels(pair[1], settings))
    (first, table), where = tables[0], tables[0][0].where
    picked = [pattern for patterns in settings.modality_columns.values() for pattern in patterns]
    has_features = bool(matching(table.columns, picked)) or (len(files) == 1 and first.name in modalities)
    table, id_column = _with_ids(first, table, settings, planner.column("id"), has_features=has_features)
    account.use("column", [id_column], "ids", "reading.id_column")
    everyone = table[id_column]
    for file, other in tables[1:]:
        if file.name in modalities:
            groups = [name for name in other if is_demographic(name) or is_gender(name)]
            keys = [*named(other.columns, [id_column, *ID_COLUMNS, params.data.attribute]), *groups]
            other = other[list(dict.fromkeys(keys))]
        table = _joined(table, id_column, other.drop_duplicates(), settings, account.of(file.name))
    missing = MissingCodes(settings.missing, account)
    table = table.assign(**{name: missing.in_text(table[name]) for name in table if name != id_column})
    table = _chosen_rows(table, id_column, where, params, planner.plan.preferred_rows, account)
    table, ids, visit = _one_row_a_sample(
        table, id_column, settings, planner, account, has_features=has_features
    )
    subjects = pd.DataFrame({"sample_id": unique_ids(ids, where)})
    deselected = everyone[~everyone.isin(table[id_column])].tolist()

    # To ignore the label or the attribute is to ignore its copy in a modality.
    needed = {
        id_column,
        visit,
        find_column(table.columns, *filter(None, [settings.label_time])),
        *label_columns(table.columns, settings),
        *named(table.columns, describing_columns(params)),
    }
    ignored = named([name for name in table if name not in needed], settings.ignore)
    account.set_aside("column", ignored, "as you asked", "reading.ignore")
    features = [
        name for name in matching(table.columns, picked) if name not in needed and not is_demographic(name)
    ]
    table = table.drop(columns=list({*ignored, *features}))
    person = (
        id_column if visit else _person_column(table, id_column, where, params, planner, labelled=labelled)
    )
    if person:
        refuse_twins(table, [person], where)
        account.use("column", [person], "people, each kept within one split", "reading.person_column")
        people = table[person].mask(is_missing(table[person]))
        subjects["person_id"] = people.groupby(people.map(loose_id, na_action="ignore")).transform("min")
    if time := find_column(table.columns, *filter(None, [settings.label_time])):
        account.use("column", [time], "when each label was taken", "reading.label_time")
        subjects["label_time"] = table[time]
    elif settings.label_time and not planner.new_people:
        raise ChoiceNeededError(
            f"{where} has no column `{settings.label_time}`, which `reading.label_time` (--label-time) "
            f"names. The columns are: {abridge(table.columns)}.",
            label_time=None,
        )
    if not labelled:
        return Subjects(subjects, id_column, deselected, person, visit_column=visit)

    table, settings = with_item_total(table, settings, where, account)
    label = find_label_column(table, id_column, where, settings)
    planner.settle_subjects(
        SubjectsPlan(id=id_column, person=person, visit=visit, label=None if settings.label_items else label),
        account,
    )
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
    subjects = subjects.join(read_attributes(rest.drop(columns=list({*own, *filter(None, [time])})), where))
    account.use("column", ["split"] * ("split" in subjects), "the split", "folds")
    dated = rest[[time]] if time else rest.drop(columns=own)
    dates = label_dates(dated.set_axis(subjects["sample_id"]), where, settings)
    if dates is not None and not time:
        subjects["label_time"] = pd.to_datetime(subjects["sample_id"].map(dates), unit="s")
    return Subjects(subjects, id_column, deselected, person, severity, dates, visit)


def _read(file: File, settings: ReadingSettings, account: Account) -> pd.DataFrame:
    anchors = [settings.id_column, "sample_id"]
    # Scores and ids keep their numbers. So does a label, unless the user names it by its word.
    codes = [*anchors, *ID_COLUMNS, *settings.groups, *settings.bands, *settings.label_items]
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
    cells = tidied(table, file.where, account).text()
    if (stretches := read_stretches(cells, file.where, settings.decimal)) is None:
        return cells
    account.use("row", len(cells), "each is a stretch of a recording", "extract")
    return as_samples(cells, stretches)


def keyed_text(file: File, settings: ReadingSettings) -> tuple[pd.DataFrame, pd.Series]:
    """The cells of a table that holds features, and the id of each row's sample."""
    table, id_column = _with_ids(file, _read(file, settings, Account()), settings, None, has_features=True)
    visit = find_visit(table, id_column, settings, has_features=True)
    return table, visit_ids(table[id_column], table[visit], settings) if visit else table[id_column]


def numbered_rows(file: File, settings: ReadingSettings) -> pd.DataFrame:
    """The cells of a table without ids, with its codes as they are, and with a `sample_id` for each row."""
    opened = open_table(file, (), ID_COLUMNS, encoding=settings.encoding, ignore=settings.ignore)
    table = tidied(opened, file.where, Account()).text()
    return table.assign(sample_id=row_ids(table))


def _has_repeated_labels(table: pd.DataFrame, settings: ReadingSettings) -> bool:
    key = find_column(table.columns, settings.id_column, *ID_COLUMNS)
    return bool(label_columns(table.columns, settings) and key and not table[key].is_unique)


def _with_ids(
    file: File, table: pd.DataFrame, settings: ReadingSettings, planned: str | None, *, has_features: bool
) -> tuple[pd.DataFrame, str]:
    """The table and its column of ids. A table that holds its own features needs none, and is given one."""
    if column := find_column(table.columns, settings.id_column, *filter(None, [planned]), "sample_id"):
        return table, column
    distinct = [name for name in table if table[name][table[name] != ""].is_unique and any(table[name])]
    if settings.id_column == "sample_id":
        events = find_column(table.columns, *EVENT_COLUMNS)
        people = filter(None, [settings.person_column])
        if column := find_column(table.columns if events else distinct, *ID_COLUMNS) or find_column(
            table.columns, *people, *ID_COLUMNS
        ):
            return table, column
        if has_features and len(numbered := numbered_rows(file, settings)) == len(table):
            return table.assign(sample_id=numbered["sample_id"].to_numpy()), "sample_id"
    raise ChoiceNeededError(
        f"{file.where} has no column `{settings.id_column}`. Name its column of ids in `reading.id_column` "
        f"(--id-column). The candidates are: {abridge(distinct or table.columns)}.",
        id_column=next(iter(distinct), None),
    )


def _joined(
    table: pd.DataFrame, id_column: str, other: pd.DataFrame, settings: ReadingSettings, account: Account
) -> pd.DataFrame:
    """The table with the other's columns, by sample, by person, or by person and visit."""
    people = [*filter(None, [settings.person_column]), *PERSON_COLUMNS]
    key = find_column(other.columns, id_column, *people, *ID_COLUMNS)
    visits = [*filter(None, [settings.visit_column]), *order_columns(table.columns), "date"]
    visit = next(
        (name for name in visits if find_column(table.columns, name) and find_column(other.columns, name)),
        None,
    )
    for own in filter(None, [id_column, find_column(table.columns, *people)]) if key else ():
        matches = match_ids(other[key], table[own])
        ours, theirs = table[own], other[key].map(matches).astype("str").fillna(other[key])
        if visit and not theirs.is_unique:
            ours = visit_ids(ours, table[find_column(table.columns, visit)], settings)
            theirs = visit_ids(theirs, other[find_column(other.columns, visit)], settings)
        if matches and theirs.is_unique:
            added = [name for name in other if name != key and not find_column(table.columns, name)]
            account.use("column", [str(key), *added], f"joined to the table of samples, by `{own}`")
            account.set_aside("column", other.columns.drop([key, *added]), "the table of samples has it too")
            account.set_aside("row", int((~theirs.isin(ours)).sum()), "no sample has this id")
            return table.join(other[added].set_axis(theirs).reindex(ours).set_axis(table.index)).fillna("")
    account.set_aside("file", 1, "it lacks one row for each sample or person", "reading.subjects_file")
    account.warn(
        "unused_files", f"{account.source} is not used, as it lacks one row for each sample or person."
    )
    return table


def _chosen_rows(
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
    if table[id_column].is_unique or settings.visit_column or not find_column(table.columns, *EVENT_COLUMNS):
        return table[kept]
    return _merged_records(table, kept, id_column, where, params, account)


def _one_row_a_sample(
    table: pd.DataFrame,
    id_column: str,
    settings: ReadingSettings,
    planner: Planner,
    account: Account,
    *,
    has_features: bool,
) -> tuple[pd.DataFrame, pd.Series, str | None]:
    """The samples' rows, their ids, and the column of visits if a person has several samples."""
    repeats = table.duplicated() if not table[id_column].is_unique else pd.Series(False, table.index)
    account.set_aside("row", 0 if has_features else int(repeats.sum()), "an exact repeat of another row")
    table = table[~repeats]
    visit = find_column(table.columns, *filter(None, [planner.column("visit")]))
    if not visit and not (planner.new_people and has_features and not label_columns(table.columns, settings)):
        visit = find_visit(table, id_column, settings, has_features=has_features)
    ids = table[id_column]
    if visit:
        account.use(
            "column", [visit], f"visits: each `{id_column}` has a sample for each", "reading.visit_column"
        )
        people = ids.groupby(ids.map(loose_id)).transform("min")
        ids = visit_ids(people, table[visit], settings).rename(id_column)
    if has_features and not ids.is_unique and (ids != "").all():
        by_sample = table.replace("", None).groupby(ids.to_numpy(), sort=False)
        varying = table.columns[by_sample.nunique().max() > 1].difference([id_column], sort=False)
        if not label_columns(varying, settings):  # otherwise the repeated id is refused
            ids = ids.drop_duplicates()
            table = by_sample.first().drop(columns=varying).fillna("").astype("str").set_axis(ids.index)
    return table, ids, visit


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
            "own id, or name the column that tells a person's rows apart in `reading.visit_column` "
            "(--visit-column). "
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
