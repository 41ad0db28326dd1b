"""The user's own data: one table, or a folder with tables of people and of features, and recordings."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.names import find_column, matching
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Cohort, Readings
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading import openface
from fairrefuse.reading.assembly import by_sample, open_keyed, open_modality, subjects_of
from fairrefuse.reading.attributes import attribute_columns, choose_bands, read_groups
from fairrefuse.reading.cleaning import cleaned
from fairrefuse.reading.files import listing, on_disk, walk
from fairrefuse.reading.frames import Frames
from fairrefuse.reading.groups import is_gender
from fairrefuse.reading.label_dates import KIND as LATER_DATA
from fairrefuse.reading.label_dates import check_against_labels
from fairrefuse.reading.layout import (
    PEOPLE_TABLES,
    PLAIN,
    Layout,
    is_document,
    require_alike,
)
from fairrefuse.reading.modality import Entry, Modality, ModalityReader, each_once, read_entries, remembering
from fairrefuse.reading.moments import counts_days
from fairrefuse.reading.people_tables import (
    EXAMPLE_TEXT_MODEL,
    describes_people,
    find_people_tables,
    is_free_text,
    propose_modalities,
)
from fairrefuse.reading.planner import Planner
from fairrefuse.reading.subjects import Subjects, keyed_text, read_subjects
from fairrefuse.reading.table_file import FORMATS
from fairrefuse.recordings.dated import entries_for
from fairrefuse.recordings.inputs import SUFFIXES
from fairrefuse.recordings.modalities import open_extractions
from fairrefuse.recordings.presets import (
    modality_name,
    recordings_preset,
    taken_names,
    transcripts_preset,
    unextracted,
)
from fairrefuse.sources.corpora.presets import check_modalities, feature_sets


def preset(path: Path | None) -> dict[str, Any]:
    layout = Layout(path)
    folder = layout.folder if layout.root.is_dir() else None
    extract = recordings_preset(folder) if folder else {}
    taken = {*extract, *(taken_names(folder, extract) if folder else ())}
    people = layout.usual_people_tables()
    tables = [
        name
        for name, own in layout.entries.items()
        if not {name, modality_name(layout.shown(own[0]).partition("/")[0])} & taken
        and not set(own) & set(people)
    ]
    extract = transcripts_preset(folder) if folder and not extract and not tables else extract
    others = _unreadable(layout, people) if not extract and not tables else []
    if others or not (extract or tables or people):
        only = f" that can be read, only {abridge(others)}" if others else ""
        raise FairReFuseError(
            f"{path} holds no modality{only}. Add a table such as audio.csv beside subjects.csv, or a folder "
            f"with a file for each sample, as .npy or as {FORMATS}."
        )
    # A table of people may hold the features too, which `refine` asks about.
    return {"modalities": [*extract, *tables] or [modality_name(people[0].stem)], "extract": extract}


def _unreadable(layout: Layout, people: Collection[Path]) -> list[str]:
    """The entries that may hold data, each folder with the suffixes of its files."""
    names = []
    for entry in layout.files:
        if entry not in people and not is_document(entry):
            suffixes = sorted({file.suffix for file in islice(walk(entry), 50)}) if entry.is_dir() else []
            names.append(layout.shown(entry) + (f" ({abridge(suffixes, 3)})" if suffixes else ""))
    return names


def refine(params: Params) -> dict[str, Any]:
    """What `use` adds to the preset, once the user's options are known."""
    settings = params.reading
    params = params.model_copy(update={"modalities": _without_people(params)})
    layout = Layout(params.data.path, settings, params.modalities)
    people = find_people_tables(layout, params, labelled=True, new_people=False)
    found = {name: layout.path(name) for name in params.modalities if name.lower() in layout.entries}
    picked = {name: layout.table_of(name, required=True) for name in settings.modality_columns}
    unwanted = {*picked.values(), people[0], *(path for path in people if describes_people(layout, path))}
    unwanted |= set(layout.usual_people_tables(params.modalities))
    names = [
        name
        for name in params.modalities
        if name not in picked
        and (
            not layout.is_ignored(layout.folder / (params.extract[name].folder or name))
            if name in params.extract
            else name in found and found[name] not in unwanted and not layout.is_ignored(found[name])
        )
    ]
    alone = not names and not picked
    shared = [found[name] for name in names if name in found] + people[:1] * alone
    subjects = _subjects(people, shared, params, Planner(), Account(), labelled=True)
    columns, attribute = attribute_columns(subjects.table), params.data.attribute
    genders = list(filter(is_gender, columns))
    if attribute == "gender" and not find_column(columns, attribute) and len(genders) == 1:
        (attribute,) = genders
    params = params.model_copy(update={"data": params.data.model_copy(update={"attribute": attribute})})
    read_groups(subjects.table, params, Account())
    names = [name for name in names if name in params.extract or _has_ids(name, layout, params, subjects)]
    if not names and not picked:
        keys = [subjects.id_column, subjects.person_column or "", subjects.visit_column or ""]
        raise propose_modalities(keyed_text(on_disk(people[0]), settings)[0], keys, str(people[0]), params)
    # Written down, so that another cohort gets the same bands.
    bands = {
        column: edges
        for column, edges in choose_bands(subjects.table, params).items()
        if not find_column(settings.bands, column)
    }
    return {
        "modalities": [*names, *picked],
        "attribute": attribute,
        "bands": settings.bands | bands,
        "extract": _text_modalities(picked, params),
    }


def _without_people(params: Params) -> list[str]:
    """The preset names a lone table of people as the modality, until its columns are picked."""
    lone = len(params.modalities) == 1 and params.modalities[0] in (*PEOPLE_TABLES, "demographics")
    return [] if lone and len(Layout(params.data.path).entries) == 1 else list(params.modalities)


def _has_ids(name: str, layout: Layout, params: Params, subjects: Subjects) -> bool:
    """A workbook or a .txt file without ids is some other document."""
    path = layout.path(name)
    if path.is_file() and path.suffix.lower() not in PLAIN:
        try:
            open_keyed(layout, path, subjects, ModalityReader(name, params, Planner(), Account(path.name)))
        except ChoiceNeededError as error:
            warn(f"{path.name} is not taken as a modality. {error}")
            return False
    return True


def _text_modalities(picked: Mapping[str, Path | None], params: Params) -> dict[str, dict[str, Any]]:
    """The entries of `extract` for the modalities whose columns are free text."""
    settings, entries = params.reading, {}
    for name, path in picked.items():
        table = keyed_text(on_disk(path), settings)[0] if path else pd.DataFrame()
        columns = matching(table.columns, settings.modality_columns[name])
        if not all(is_free_text(table[column], least_words=1) for column in columns):
            continue
        model = settings.text_model or (params.extract[name].model if name in params.extract else None)
        if not model:
            raise ChoiceNeededError(
                f"The modality {name} is free text. Name a sentence model to read it in `reading.text_model` "
                "(--text-model): a folder, or a hub name, which is downloaded.",
                text_model=EXAMPLE_TEXT_MODEL,
            )
        entries[name] = {"extractor": "text", "model": model, "speaker": None}
    return entries


def _subjects(
    people: Sequence[Path],
    modalities: Collection[Path],
    params: Params,
    planner: Planner,
    account: Account,
    *,
    labelled: bool,
) -> Subjects:
    shared = [path.name for path in people if path in modalities]
    return read_subjects(
        list(map(on_disk, people)), params, planner, account, labelled=labelled, modalities=shared
    )


def open_cohort(params: Params, *, labelled: bool) -> Cohort:
    return open_planned(params, Planner(), labelled=labelled)


def open_planned(params: Params, planner: Planner, *, labelled: bool) -> Cohort:
    """The cohort of a table or a folder, read by the plan that `planner` holds or infers."""
    settings, layout = params.reading, Layout(params.data.path, params.reading, params.modalities)
    feature_sets(settings, "visual", openface.BLOCKS, ())
    training = labelled and not planner.new_people
    people = find_people_tables(layout, params, labelled=labelled, new_people=planner.new_people)
    extractions = open_extractions(params, new_people=not training)
    places = _places(layout, params, people, extractions, training=training)
    account = Account(layout.shown(people[0]) if people else "")
    subjects = None
    if people:
        whole = [path for name, path in places.items() if name not in settings.modality_columns]
        subjects = _subjects(people, whole, params, planner, account, labelled=labelled)
        if not labelled and planner.column("visit") and not subjects.visit_column:
            subjects = None  # it lists people, and the modalities have their visits

    listed = (
        subjects.table.filter(["sample_id", "person_id"]).stack().dropna().unique()
        if subjects and extractions
        else []
    )
    modalities = {
        name: Modality(entries_for(extraction, list(listed), dated=bool(settings.window)), slow=True)
        for name, extraction in extractions.items()
    }
    labels_dated = bool(labelled and subjects and subjects.label_dates is not None)
    for name, path in places.items():
        reader = ModalityReader(name, params, planner, account.of(layout.shown(path)), labels_dated)
        modalities[name] = open_modality(layout, path, subjects, reader)
    _name_unpicked_columns(layout, places, people, params, planner, account)
    places = {name: extraction.place for name, extraction in extractions.items()} | places
    subjects = subjects or subjects_of(
        modalities.values(), layout.root, has_visits=bool(planner.column("visit"))
    )
    entries = {
        name: by_sample(
            modality, places[name], subjects, account.source, account.of(layout.shown(places[name]))
        )
        for name, modality in modalities.items()
    }
    for name in extractions:
        own = account.of(layout.shown(places[name]))
        if patterns := settings.modality_columns.get(name):
            columns = matching(layout.columns(places[name]), patterns) if entries[name] else []
            own.use("column", columns, f"free text, for {name}", "reading.modality_columns")
        else:
            own.use("file", len(entries[name]), f"recordings for {name}", "extract")
    used = {*people, *places.values(), *_extracted_from(layout.folder, extractions)}
    for twins in layout.entries.values():
        if used & set(twins):
            require_alike(twins, settings.encoding, account)
    layout.name_unused(used, subjects.table["sample_id"], unextracted, account)

    tables = {name: own for name, own in entries.items() if name not in extractions}
    if settings.window:
        tables = {name: each_once(own) for name, own in tables.items()}
        entries = {name: remembering(own) for name, own in entries.items()}
    cohort = Cohort(
        subjects.table,
        _checked_reader(entries, subjects, settings, planner, account)
        if labelled
        else partial(read_entries, entries),
        account.findings,
        threaded=any(modality.slow for modality in modalities.values()),
        severity=subjects.severity,
        extractions=extractions,
    )
    # A wrist device has no codes or padding, and its zeros are rest.
    surveyed = {name: own for name, own in tables.items() if not planner.known(name).epoch}
    return cleaned(cohort, params, planner, partial(read_entries, surveyed))


def _places(
    layout: Layout, params: Params, people: Sequence[Path], extracted: Collection[str], *, training: bool
) -> dict[str, Path]:
    """The table or folder of each modality that is not extracted. New people may lack some."""
    wanted, picked = (
        [name for name in params.modalities if name not in extracted],
        params.reading.modality_columns,
    )
    offered = [
        name for name, own in layout.entries.items() if not training or not people or people[0] not in own
    ]
    places: dict[str, Path] = {}
    for name in wanted:
        if name in picked:
            path = layout.table_of(name, required=training)
        elif name.lower() in offered:
            path = layout.path(name)
        else:  # one table for a model of one modality, whatever the file is called
            path = layout.root if not training and layout.root.is_file() and len(wanted) == 1 else None
        places |= {name: path} if path else {}
    if training or not (places or extracted):
        absent = [name.lower() for name in wanted if name not in places]
        for entry in layout.files:
            if modality_name(entry.name.partition(".")[0]) in absent and entry not in people:
                raise FairReFuseError(f"{entry} is in a format that cannot be read. Save it as {FORMATS}.")
        check_modalities(
            absent, [name for name in offered if layout.path(name) not in people], str(layout.root)
        )
    return places


def _name_unpicked_columns(
    layout: Layout,
    places: Mapping[str, Path],
    people: Collection[Path],
    params: Params,
    planner: Planner,
    account: Account,
) -> None:
    picked = params.reading.modality_columns
    for path in sorted({places[name] for name in places if name in picked} - set(people)):
        plans = [planner.known(name) for name in places if places[name] == path]
        keys = {
            key for plan in plans for key in (plan.id, plan.visit, *(plan.time or ()), *(plan.long or ()))
        }
        columns = [name for name in layout.columns(path) if name not in keys]
        used = set(matching(columns, [pattern for patterns in picked.values() for pattern in patterns]))
        unused = [name for name in columns if name not in used]
        account.of(layout.shown(path)).set_aside(
            "column", unused, "in no modality", "reading.modality_columns"
        )


def _checked_reader(
    entries: Mapping[str, Mapping[str, Entry]],
    subjects: Subjects,
    settings: ReadingSettings,
    planner: Planner,
    account: Account,
) -> Callable[[str], Readings]:
    """Reads a sample, and stops the run if its label would see later data."""
    changing = _samples_whose_label_changes(subjects.table)
    shared = {name for name, own in entries.items() if len(set(map(id, own.values()))) < len(own)}
    repeated = "person_id" in subjects.table and subjects.table["person_id"].dropna().duplicated().any()

    def read(sample_id: str) -> Readings:
        found = read_entries(entries, sample_id)
        for name, rows in found.items():
            if not isinstance(rows, Exception):
                recording = rows.as_recording() if isinstance(rows, Frames) else rows
                if settings.window and (
                    recording.origin is not None or counts_days(planner.known(name).time)
                ):
                    continue  # its window is cut later
                if settings.gap and repeated and name not in shared:
                    message = f"A forecast would see {name}, which has no dates and comes with each label."
                    detail = "Give it dates, or take it out of `modalities`."
                    account.stop(LATER_DATA, message, detail=detail)
                rivals = changing if name in shared else ()
                check_against_labels(name, sample_id, recording, subjects.label_dates, rivals, account)
        return found

    return read


def _samples_whose_label_changes(table: pd.DataFrame) -> set[str]:
    if "person_id" not in table or "label" not in table:
        return set()
    return set(table["sample_id"][table.groupby("person_id")["label"].transform("nunique") > 1])


def _extracted_from(folder: Path, extractions: Mapping[str, Any]) -> list[Path]:
    """The folder's entries that the extract stage reads."""
    places = {
        extraction.place.relative_to(folder)
        for extraction in extractions.values()
        if extraction.place.is_relative_to(folder) and not extraction.place.is_file()
    }
    places |= {
        Path(name)
        for extraction in extractions.values()
        for name in (extraction.settings.segments, extraction.settings.participants)
        if name
    }
    entries = [folder / place.parts[0] for place in places if place.parts]
    if Path() in places:
        media = {suffix for suffixes in SUFFIXES.values() for suffix in suffixes}
        entries += [
            entry for entry in listing(folder) if entry.is_dir() or entry.suffix.lower() in media - set(PLAIN)
        ]
    return entries
