"""A layout's tables and folders as modalities, with each entry given to the sample that it belongs to."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.ids import match_ids
from fairrefuse.reading import wrist
from fairrefuse.reading.columns import ID_COLUMNS, TIME_COLUMNS
from fairrefuse.reading.files import File, on_disk
from fairrefuse.reading.joining import by_owner, infer_id_words, joined
from fairrefuse.reading.keys import AT, is_dated, match_visits, visit_ids
from fairrefuse.reading.layout import Layout, files_by_sample, unreadable_files
from fairrefuse.reading.long_table import long_cells, long_columns, widened
from fairrefuse.reading.modality import Entry, Modality, ModalityReader
from fairrefuse.reading.modality_table import find_id_column, open_modality_table
from fairrefuse.reading.sample_files import open_sample_files
from fairrefuse.reading.selection import where_columns
from fairrefuse.reading.subjects import Subjects, numbered_rows
from fairrefuse.reading.table import Table
from fairrefuse.reading.table_file import FORMATS, table_suffix


def open_modality(layout: Layout, path: Path, subjects: Subjects | None, reader: ModalityReader) -> Modality:
    """The modality in a table of many samples, or in a folder of each sample's own files."""
    if path.is_dir():
        return _open_folder(path, files_by_sample(path, reader.settings, reader.account), subjects, reader)
    if files := layout.by_person.get(path.name):
        return _open_folder(layout.folder, files, subjects, reader)
    table, id_column = open_keyed(layout, path, subjects, reader)
    visit = _visit_column(table, id_column, subjects, reader)
    if long := long_columns(table, reader):
        conditions = {**reader.planner.plan.preferred_rows, **reader.settings.where}
        keys = [id_column, *filter(None, [visit]), *where_columns(table.columns, conditions)]
        table = widened(long_cells(table, long, keys, reader), long, table.where, reader)
    entries = open_modality_table(table, id_column, reader.laid_out(visit=visit, long=long or None)).entries
    by_person = bool(subjects and not visit and find_column([id_column], subjects.person_column or ""))
    return Modality(entries, by_person=by_person)


def open_keyed(
    layout: Layout, path: Path, subjects: Subjects | None, reader: ModalityReader
) -> tuple[Table, str]:
    """A modality's table, and its column of ids."""
    own = [subjects.id_column, subjects.person_column] if subjects else []
    given = list(filter(None, [reader.planner.known(reader.name).id, *own, reader.settings.person_column]))
    table, names = layout.open(path, reader.account, given), [reader.settings.id_column, "sample_id", *given]
    if reader.name in reader.settings.modality_columns and not find_column(
        table.columns, *names, *ID_COLUMNS
    ):
        numbered = numbered_rows(on_disk(path), reader.settings)
        if subjects is None or numbered["sample_id"].isin(subjects.table["sample_id"]).any():
            return Table.of(numbered, table.where), "sample_id"
    return table, find_id_column(table, names, _known_ids(subjects), reader)


def _known_ids(subjects: Subjects | None) -> list[str]:
    if subjects is None:
        return []
    people = subjects.table["person_id"].dropna() if "person_id" in subjects.table else []
    return list(dict.fromkeys([*subjects.table["sample_id"], *people, *subjects.deselected]))


def _visit_column(
    table: Table, id_column: str, subjects: Subjects | None, reader: ModalityReader
) -> str | None:
    """The table's column of the samples' visits. Dates are visits only if they are the labels' own dates."""
    planned = reader.planner.known(reader.name).visit
    if subjects and not subjects.visit_column:
        return None
    if reader.planner.new_people and (planned or reader.planner.column("visit") or not subjects):
        return find_column(table.columns, planned) if planned else None
    if not (subjects and (visit := find_column(table.columns, str(subjects.visit_column)))):
        return None
    cells = table.read([id_column, visit], [id_column, visit], "auto", reader.missing.uncounted()).text
    if not is_dated(cells[visit]):
        return visit
    if reader.settings.window:
        return None
    listed = cells[id_column].isin(match_ids(cells[id_column].unique(), subjects.table["person_id"]))
    found = visit_ids(cells[id_column], cells[visit], reader.settings)[listed].unique()
    return (
        visit if len(match_visits(found, subjects.table["sample_id"].tolist())) >= 0.8 * len(found) else None
    )


def _open_folder(
    folder: Path, files: Mapping[str, Path], subjects: Subjects | None, reader: ModalityReader
) -> Modality:
    known = _known_ids(subjects)
    id_words = reader.planner.known(reader.name).id_words
    if subjects and not (subjects.visit_column and match_visits(files, subjects.table["sample_id"].tolist())):
        id_words = id_words or infer_id_words([name for name in files if "/" not in name], known)
    owners = by_owner(files, id_words)
    reader = reader.laid_out(id_words=id_words, **({"sequence": True} if len(owners) < len(files) else {}))
    if long := _long_columns_of(next(iter(files.values()), None), reader):
        parts = [
            long_cells(_open_own(on_disk(files[name]), long, reader), long, (), reader).assign(
                sample_id=owner
            )
            for owner, names in owners.items()
            for name in names
        ]
        table = widened(pd.concat(parts, ignore_index=True).fillna(""), long, str(folder), reader)
        return open_modality_table(
            table, "sample_id", replace(reader, layout={"id_words": id_words, "long": long})
        )
    each = open_sample_files({name: on_disk(file) for name, file in files.items()}, reader).entries
    entries: dict[str, Entry] = {
        owner: each[names[0]]
        if len(names) == 1
        else partial(joined, [each[name] for name in names], f"{folder / owner}", reader.account)
        for owner, names in owners.items()
    }
    unreadable = unreadable_files(folder)
    lost = match_ids(unreadable, set(known) - set(match_ids(entries, known).values()))
    return Modality(entries | {name: partial(_refuse, unreadable[name]) for name in lost}, slow=True)


def _long_columns_of(file: Path | None, reader: ModalityReader) -> list[str]:
    if file is None or not table_suffix(file.name):
        return []
    try:
        if wrist.open_export(on_disk(file), reader.settings):  # it may be too large to load
            return []
        return long_columns(_open_own(on_disk(file), (), reader.quietly()), reader)
    except FairReFuseError:  # reading it will say why
        return []


def _open_own(file: File, long: Iterable[str], reader: ModalityReader) -> Table:
    table = Table.open(file, list(long), TIME_COLUMNS, reader.settings, reader.account)
    if absent := [name for name in long if name not in table.columns]:
        raise FairReFuseError(f"{file.where} lacks the column `{absent[0]}`, which the other files have.")
    return table


def _refuse(file: Path) -> NoReturn:
    raise FairReFuseError(f"{file} is in a format that cannot be read. Save it as .npy or as {FORMATS}.")


def subjects_of(modalities: Iterable[Modality], where: Path, *, has_visits: bool) -> Subjects:
    """The samples of modalities that come without a table of people. The first to have one spells its id."""
    known: list[str] = []
    for modality in modalities:
        known += sorted(modality.entries.keys() - match_ids(modality.entries, known).keys())
    if not known:
        raise FairReFuseError(f"The tables in {where} have no rows. Add the samples' features.")
    visits = [name for name in known if AT in name] if has_visits else []
    if not visits:
        return Subjects(pd.DataFrame({"sample_id": known}, dtype="str"), "sample_id", ())
    people = [name.rpartition(AT)[0] for name in visits]
    others = [name for name in known if AT not in name]
    covered = {*match_ids(others, people), *match_visits(others, visits)}
    alone = [name for name in others if name not in covered]
    table = pd.DataFrame({"sample_id": visits + alone, "person_id": people + alone}, dtype="str")
    return Subjects(table, "sample_id", (), visit_column="visit")


def by_sample(
    modality: Modality, path: Path, subjects: Subjects, listed: str, account: Account
) -> Mapping[str, Entry]:
    """The entries by sample id. Those under a person's id go to each sample of that person.

    `listed` names the table of samples, and `account` is the modality's.
    """
    found, table = modality.entries, subjects.table
    keys = table["sample_id"]
    matches = match_ids(found, keys)
    if subjects.visit_column and len(matches) < len(found):
        matches = match_visits(found, [key for key in keys if AT in key]) | matches
    of_people = match_ids(found, table["person_id"].dropna()) if "person_id" in table else {}
    mostly_people = len(of_people) > len(matches) if subjects.visit_column else not matches
    if of_people and (modality.by_person or mostly_people):
        keys, matches = table["person_id"], of_people
        account.use("sample", int(keys.isin(matches.values()).sum()), "each is given its person's features")
    if found and not matches:
        raise FairReFuseError(
            f"No id in {path} ({abridge(found, 3)}) is in {listed} ({abridge(keys, 3)}). "
            "Spell them alike, or name another column in `reading.id_column` (--id-column)."
        )
    unlisted = found.keys() - matches.keys()
    deselected = match_ids(unlisted, subjects.deselected)
    account.set_aside("sample", len(deselected), f"not among the chosen rows of {listed}", "reading.where")
    if unlisted := unlisted - deselected.keys():
        account.set_aside("sample", len(unlisted), f"the id is not in {listed}", "reading.id_column")
        message = f"Some ids in {account.source} are not in {listed}, so their features are not used."
        account.warn("unlisted", message, unlisted)
    by_key = {}
    for spelling, key in matches.items():
        if key in by_key:
            raise FairReFuseError(f"{path} spells the id {key!r} in two ways. Keep to one.")
        by_key[key] = found[spelling]
    return {
        sample_id: by_key[key]
        for sample_id, key in zip(table["sample_id"], keys, strict=True)
        if key in by_key
    }
