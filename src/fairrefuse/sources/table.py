"""The user's own folder: a table of people, and a table or a folder of files for each modality."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Cohort, Readings
from fairrefuse.cohort.ids import match_ids
from fairrefuse.config import Params
from fairrefuse.reading import openface
from fairrefuse.reading.attributes import attribute_columns, choose_bands, read_groups
from fairrefuse.reading.cleaning import cleaned
from fairrefuse.reading.columns import ID_COLUMNS
from fairrefuse.reading.files import listing, on_disk
from fairrefuse.reading.frames import Frames
from fairrefuse.reading.groups import is_gender
from fairrefuse.reading.label_dates import check_against_labels
from fairrefuse.reading.layout import (
    PLAIN,
    Layout,
    files_by_sample,
    ignored_entries,
    require_alike,
)
from fairrefuse.reading.modality import Entry, Modality, ModalityReader, read_entries
from fairrefuse.reading.modality_table import find_id_column, open_modality_table
from fairrefuse.reading.planner import Planner
from fairrefuse.reading.sample_files import open_sample_files
from fairrefuse.reading.subjects import Subjects, read_subjects
from fairrefuse.reading.table import Table
from fairrefuse.recordings.inputs import SUFFIXES
from fairrefuse.recordings.modalities import open_extractions
from fairrefuse.recordings.presets import recordings_preset, taken_names, transcripts_preset, unextracted
from fairrefuse.sources.corpora.presets import check_modalities, feature_sets


def preset(path: Path | None) -> dict[str, Any]:
    layout = Layout(path)
    extract, people = recordings_preset(layout.folder), layout.people_tables()
    taken = {*extract, *taken_names(layout.folder, extract)}
    tables = [
        name for name, own in layout.entries.items() if name not in taken and not set(own) & set(people)
    ]
    extract = extract if extract or tables else transcripts_preset(layout.folder)
    if not extract and not tables:
        others = [entry.name for entry in listing(layout.folder) if entry not in people]
        raise FairReFuseError(
            f"{path} holds no modality{f' that can be read, only {abridge(others)}' if others else ''}. "
            "Add a table such as audio.csv beside subjects.csv, or a folder with a file for each sample."
        )
    return {"modalities": [*extract, *tables], "extract": extract}


def refine(params: Params) -> dict[str, Any]:
    """What `use` adds to the preset, once the user's options are known."""
    layout = Layout(params.data.path, params.reading.ignore)
    people = _people_tables(layout, params, Planner(), labelled=True)
    subjects = read_subjects(list(map(on_disk, people)), params, Planner(), Account(), labelled=True)
    columns, attribute = attribute_columns(subjects.table), params.data.attribute
    genders = list(filter(is_gender, columns))
    if attribute == "gender" and not find_column(columns, attribute) and len(genders) == 1:
        (attribute,) = genders
    params = params.model_copy(update={"data": params.data.model_copy(update={"attribute": attribute})})
    read_groups(subjects.table, params, Account())
    # Written down, so that another cohort gets the same bands.
    bands = {
        column: edges
        for column, edges in choose_bands(subjects.table, params).items()
        if not find_column(params.reading.bands, column)
    }
    unwanted = [*people, *ignored_entries(listing(layout.folder), params.reading.ignore)]
    modalities = [
        name for name in params.modalities if _is_modality(name, layout, unwanted, params, subjects)
    ]
    return {
        "modalities": modalities or params.modalities,
        "attribute": attribute,
        "bands": params.reading.bands | bands,
    }


def _is_modality(name: str, layout: Layout, unwanted: list[Path], params: Params, subjects: Subjects) -> bool:
    """A workbook or a .txt file without ids is some other document."""
    if name in params.extract:
        return layout.folder / (params.extract[name].folder or name) not in unwanted
    if (path := layout.path(name)) in unwanted:
        return False
    if path.is_file() and path.suffix.lower() not in PLAIN:
        try:
            _open_table(path, subjects, ModalityReader(name, params, Planner(), Account(path.name)))
        except ChoiceNeededError as error:
            warn(f"{path.name} is not taken as a modality. {error}")
            return False
    return True


def _people_tables(layout: Layout, params: Params, planner: Planner, *, labelled: bool) -> list[Path]:
    settings = params.reading
    people = layout.people_tables(settings.subjects_file, params.modalities)
    people = [path for path in people if path not in ignored_entries(people, settings.ignore)]
    chosen = None if planner.new_people else settings.subjects_file
    if labelled and (not people or (chosen and people[0] != layout.folder / chosen)):
        raise layout.no_people_table(chosen)
    return people


def open_cohort(params: Params, *, labelled: bool) -> Cohort:
    return open_planned(params, Planner(), labelled=labelled)


def open_planned(params: Params, planner: Planner, *, labelled: bool) -> Cohort:
    """The folder's cohort, read by the plan that `planner` holds or infers."""
    settings, layout = params.reading, Layout(params.data.path, params.reading.ignore)
    feature_sets(settings, "visual", openface.BLOCKS, ())
    people = _people_tables(layout, params, planner, labelled=labelled)
    account = Account(people[0].name if people else "")
    subjects = None
    if people:
        subjects = read_subjects(list(map(on_disk, people)), params, planner, account, labelled=labelled)

    training = labelled and not planner.new_people
    extractions = open_extractions(params, new_people=not training)
    places = {name: extraction.place for name, extraction in extractions.items()}
    modalities = {name: Modality(extraction.entries, slow=True) for name, extraction in extractions.items()}
    wanted = [name for name in params.modalities if name not in modalities]
    offered = [name for name, own in layout.entries.items() if not set(own) & set(people)]
    if training or not (modalities or any(name.lower() in offered for name in wanted)):
        check_modalities([name.lower() for name in wanted], offered, str(layout.folder))
    by_person = set()
    for name in (name for name in wanted if name.lower() in offered):
        places[name] = path = layout.path(name)
        reader = ModalityReader(name, params, planner, account.of(_shown(path)))
        if path.is_dir():
            files = files_by_sample(path, settings, reader.account)
            modalities[name] = open_sample_files({key: on_disk(file) for key, file in files.items()}, reader)
            continue
        table, id_column = _open_table(path, subjects, reader)
        modalities[name] = open_modality_table(table, id_column, reader)
        if subjects and find_column([id_column], subjects.person_column or ""):
            by_person.add(name)
    if subjects is None:
        ids = _all_sample_ids(modalities.values(), layout.folder)
        subjects = Subjects(pd.DataFrame({"sample_id": ids}, dtype="str"), "sample_id", ())
    entries = {
        name: _match(modality.entries, places[name], subjects, account, by_person=name in by_person)
        for name, modality in modalities.items()
    }
    for name in extractions:
        account.of(_shown(places[name])).use("file", len(entries[name]), f"recordings for {name}", "extract")
    used = {*people, *places.values(), *_extracted_from(layout.folder, extractions)}
    for own in layout.entries.values():
        if used & set(own):
            require_alike(own, settings.encoding, account)
    layout.name_unused(used, settings.ignore, subjects.table["sample_id"], unextracted, account)

    cohort = Cohort(
        subjects.table,
        _checked_reader(entries, subjects, account) if labelled else partial(read_entries, entries),
        account.findings,
        threaded=any(modality.slow for modality in modalities.values()),
        severity=subjects.severity,
        extractions=extractions,
    )
    tables = {name: own for name, own in entries.items() if name not in extractions}
    return cleaned(cohort, params, planner, partial(read_entries, tables))


def _open_table(path: Path, subjects: Subjects | None, reader: ModalityReader) -> tuple[Table, str]:
    """A modality's table, and its column of ids."""
    own = [subjects.id_column, subjects.person_column] if subjects else []
    planned = reader.planner.known(reader.name).id
    names = [reader.settings.id_column, "sample_id", *filter(None, [planned, *own])]
    table = Table.open(on_disk(path), names, ID_COLUMNS, reader.settings, reader.account)
    return table, find_id_column(table, names, subjects.table["sample_id"] if subjects else (), reader)


def _checked_reader(
    entries: Mapping[str, Mapping[str, Entry]], subjects: Subjects, account: Account
) -> Callable[[str], Readings]:
    """Reads a sample, and stops the run if its label would see later data."""
    changing = _samples_whose_label_changes(subjects.table)
    shared = {name for name, own in entries.items() if len(set(map(id, own.values()))) < len(own)}

    def read(sample_id: str) -> Readings:
        found = read_entries(entries, sample_id)
        for name, rows in found.items():
            if not isinstance(rows, Exception):
                recording = rows.as_recording() if isinstance(rows, Frames) else rows
                rivals = changing if name in shared else ()
                check_against_labels(name, sample_id, recording, subjects.label_dates, rivals, account)
        return found

    return read


def _samples_whose_label_changes(table: pd.DataFrame) -> set[str]:
    if "person_id" not in table or "label" not in table:
        return set()
    return set(table["sample_id"][table.groupby("person_id")["label"].transform("nunique") > 1])


def _shown(path: Path) -> str:
    return path.name + "/" * path.is_dir()


def _extracted_from(folder: Path, extractions: Mapping[str, Any]) -> list[Path]:
    """The folder's entries that the extract stage reads."""
    places = {
        extraction.place.relative_to(folder)
        for extraction in extractions.values()
        if extraction.place.is_relative_to(folder)
    }
    places |= {
        Path(extraction.settings.segments)
        for extraction in extractions.values()
        if extraction.settings.segments
    }
    entries = [folder / place.parts[0] for place in places if place.parts]
    if Path() in places:
        media = {suffix for suffixes in SUFFIXES.values() for suffix in suffixes}
        entries += [
            entry for entry in listing(folder) if entry.is_dir() or entry.suffix.lower() in media - set(PLAIN)
        ]
    return entries


def _all_sample_ids(modalities: Iterable[Modality], folder: Path) -> list[str]:
    """Without a table of people, the first modality that has a sample spells its id."""
    known: list[str] = []
    for modality in modalities:
        known += sorted(modality.entries.keys() - match_ids(modality.entries, known).keys())
    if not known:
        raise FairReFuseError(f"The tables in {folder} have no rows. Add the samples' features.")
    return known


def _match(
    found: Mapping[str, Entry], path: Path, subjects: Subjects, account: Account, *, by_person: bool
) -> Mapping[str, Entry]:
    """The entries by sample id. Those under a person's id go to each sample of that person."""
    table, listed = subjects.table, account.source
    account = account.of(_shown(path))
    keys = table["sample_id"]
    matches = match_ids(found, keys)
    of_people = match_ids(found, table["person_id"].dropna()) if "person_id" in table else {}
    if of_people and (by_person or not matches):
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
        message = f"Some ids in {path.name} are not in {listed}, so their features are not used."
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
