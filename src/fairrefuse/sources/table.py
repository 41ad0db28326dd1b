"""The user's own folder: a table of people, and a table or a folder of files for each modality."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.cohort import Cohort, Readings, read_each
from fairrefuse.cohort.ids import match_ids
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.reading import openface
from fairrefuse.reading.attributes import attribute_columns, choose_bands, read_groups
from fairrefuse.reading.feature_table import FeatureReader
from fairrefuse.reading.files import listing, on_disk
from fairrefuse.reading.frames import Frames
from fairrefuse.reading.groups import is_gender
from fairrefuse.reading.label_dates import check_date, check_shared
from fairrefuse.reading.layout import (
    PLAIN,
    Entry,
    Layout,
    Modality,
    files_by_sample,
    ignored_entries,
    require_alike,
)
from fairrefuse.reading.modality_table import open_modality_table, read_modality_table
from fairrefuse.reading.sample_file import SampleFiles
from fairrefuse.reading.subjects import Subjects, read_subjects
from fairrefuse.recordings.inputs import SUFFIXES
from fairrefuse.recordings.modalities import open_extractions
from fairrefuse.recordings.presets import recordings_preset, taken_names, transcripts_preset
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
    people = _people_tables(layout, params, labelled=True)
    subjects = read_subjects(list(map(on_disk, people)), params, Account(), labelled=True)
    columns, attribute = attribute_columns(subjects.table), params.data.attribute
    genders = list(filter(is_gender, columns))
    if attribute == "gender" and not find_column(columns, attribute) and len(genders) == 1:
        (attribute,) = genders
    params = params.model_copy(update={"data": params.data.model_copy(update={"attribute": attribute})})
    read_groups(subjects.table, params, Account())
    # Written down, so that another cohort gets the same bands.
    bands = {
        it: edges
        for it, edges in choose_bands(subjects.table, params).items()
        if not find_column(params.reading.bands, it)
    }
    unwanted = [*people, *ignored_entries(listing(layout.folder), params.reading.ignore)]
    modalities = [it for it in params.modalities if _is_modality(it, layout, unwanted, params, subjects)]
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
        reader = FeatureReader(params.reading, (), Account())
        try:
            open_modality_table(on_disk(path), reader, subjects)
        except ChoiceNeededError as error:
            warn(f"{path.name} is not taken as a modality. {error}")
            return False
    return True


def _people_tables(layout: Layout, params: Params, *, labelled: bool) -> list[Path]:
    settings = params.reading
    people = layout.people_tables(settings.subjects_file, params.modalities)
    people = [path for path in people if path not in ignored_entries(people, settings.ignore)]
    chosen = None if params.for_a_model else settings.subjects_file
    if labelled and (not people or (chosen and people[0] != layout.folder / chosen)):
        raise layout.no_people_table(chosen)
    return people


def open_cohort(params: Params, *, labelled: bool) -> Cohort:
    settings, layout = params.reading, Layout(params.data.path, params.reading.ignore)
    feature_sets(settings, "visual", openface.BLOCKS, ())
    people = _people_tables(layout, params, labelled=labelled)
    account = Account(people[0].name if people else "")
    subjects = (
        read_subjects(list(map(on_disk, people)), params, account, labelled=labelled) if people else None
    )

    extractions = open_extractions(params, labelled=labelled)
    modalities = {name: Modality(it.place, it.entries) for name, it in extractions.items()}
    wanted = [name for name in params.modalities if name not in modalities]
    offered = [name for name, own in layout.entries.items() if not set(own) & set(people)]
    if (labelled and not params.for_a_model) or not (
        modalities or any(name.lower() in offered for name in wanted)
    ):
        check_modalities([name.lower() for name in wanted], offered, str(layout.folder))
    for name in wanted:
        if name.lower() in offered:
            modalities[name] = _open_modality(name, layout.path(name), params, subjects, account)
    if subjects is None:
        ids = _all_sample_ids(modalities.values(), layout.folder)
        subjects = Subjects(pd.DataFrame({"sample_id": ids}, dtype="str"), "sample_id", ())
    matched = {name: _match(it, subjects, account) for name, it in modalities.items()}
    for name in extractions:
        role = f"recordings for {name}"
        account.of(_shown(modalities[name].path)).use("file", len(matched[name]), role, "extract")
    used = {*people, *(it.path for it in modalities.values()), *_extracted_from(layout.folder, extractions)}
    for own in layout.entries.values():
        if used & set(own):
            require_alike(own, settings.encoding, account)
    layout.name_unused(used, settings.ignore, subjects.table["sample_id"], account)
    shared = {name for name, own in matched.items() if len(set(map(id, own.values()))) < len(own)}
    changing = _samples_whose_label_changes(subjects.table)

    def read(sample_id: str) -> Readings:
        own = {name: by_id[sample_id] for name, by_id in matched.items() if sample_id in by_id}
        found = read_each({name: partial(_recording, entry) for name, entry in own.items()})
        for name, recording in found.items():
            if not labelled or isinstance(recording, Exception) or len(recording.values) < 2:
                continue
            last_date = recording.last_date if isinstance(recording, Recording) else None
            if subjects.label_dates is not None and last_date is not None:
                check_date(name, sample_id, last_date, subjects.label_dates, account)
            elif name in shared:
                check_shared(name, sample_id, changing, account)
        return found

    threaded = any(it.path.is_dir() for it in modalities.values())
    return Cohort(
        subjects.table,
        read,
        account.findings,
        threaded,
        subjects.severity,
        extractions=extractions,
    )


def _recording(entry: Entry) -> Any:
    """A `Recording`, or `Frames` that `cleaned` turns into one."""
    return entry() if callable(entry) else entry


def _samples_whose_label_changes(table: pd.DataFrame) -> set[str]:
    if "person_id" not in table or "label" not in table:
        return set()
    return set(table["sample_id"][table.groupby("person_id")["label"].transform("nunique") > 1])


def _shown(path: Path) -> str:
    return path.name + "/" * path.is_dir()


def _extracted_from(folder: Path, extractions: Mapping[str, Any]) -> list[Path]:
    """The folder's entries that the extract stage reads."""
    places = {it.place.relative_to(folder) for it in extractions.values() if it.place.is_relative_to(folder)}
    places |= {Path(it.settings.segments) for it in extractions.values() if it.settings.segments}
    entries = [folder / place.parts[0] for place in places if place.parts]
    if Path() in places:
        media = {suffix for suffixes in SUFFIXES.values() for suffix in suffixes}
        entries += [it for it in listing(folder) if it.is_dir() or it.suffix.lower() in media - set(PLAIN)]
    return entries


def _all_sample_ids(modalities: Iterable[Modality], folder: Path) -> list[str]:
    """Without a table of people, the first modality that has a sample spells its id."""
    known: list[str] = []
    for modality in modalities:
        known += sorted(modality.entries.keys() - match_ids(modality.entries, known).keys())
    if not known:
        raise FairReFuseError(f"The tables in {folder} have no rows. Add the samples' features.")
    return known


def _open_modality(
    name: str, path: Path, params: Params, subjects: Subjects | None, account: Account
) -> Modality:
    account = account.of(_shown(path))
    reader = FeatureReader(
        params.reading, params.not_features, account, params.expected(name), params.expects_sequence(name)
    )
    if not path.is_dir():
        opened, id_column = open_modality_table(on_disk(path), reader, subjects)
        by_person = bool(subjects and find_column([id_column], subjects.person_column or ""))
        return Modality(path, read_modality_table(opened, id_column, reader), by_person)
    files = {
        sample_id: on_disk(file) for sample_id, file in files_by_sample(path, params.reading, account).items()
    }
    alike = SampleFiles.survey(files.values(), reader)

    def read(sample_id: str) -> Recording | Frames:
        recording = alike.read(files[sample_id])
        account.use("file", 1, "one for each sample")
        if recording.times is None and len(recording.values):
            account.warn(
                "summary_rows",
                f"The {name} files hold one summary row each, not frames, so no dynamics can be learned. "
                "For frames from openSMILE, use -lldcsvoutput or LowLevelDescriptors.",
            )
        return recording

    return Modality(path, {sample_id: partial(read, sample_id) for sample_id in files})


def _match(modality: Modality, subjects: Subjects, account: Account) -> Mapping[str, Entry]:
    """The entries by sample id. Those under a person's id go to each sample of that person."""
    found, table, listed = modality.entries, subjects.table, account.source
    account = account.of(_shown(modality.path))
    keys = table["sample_id"]
    matches = match_ids(found, keys)
    of_people = match_ids(found, table["person_id"].dropna()) if "person_id" in table else {}
    if of_people and (modality.by_person or not matches):
        keys, matches = table["person_id"], of_people
        account.use("sample", int(keys.isin(matches.values()).sum()), "each is given its person's features")
    if found and not matches:
        raise FairReFuseError(
            f"No id in {modality.path} ({abridge(found, 3)}) is in {listed} ({abridge(keys, 3)}). "
            "Spell them alike, or name another column in `reading.id_column` (--id-column)."
        )
    unlisted = found.keys() - matches.keys()
    deselected = match_ids(unlisted, subjects.deselected)
    account.set_aside("sample", len(deselected), f"not among the chosen rows of {listed}", "reading.where")
    if unlisted := unlisted - deselected.keys():
        account.set_aside("sample", len(unlisted), f"the id is not in {listed}", "reading.id_column")
        message = f"Some ids in {modality.path.name} are not in {listed}, so their features are not used."
        account.warn("unlisted", message, unlisted)
    by_key = {}
    for spelling, key in matches.items():
        if key in by_key:
            raise FairReFuseError(f"{modality.path} spells the id {key!r} in two ways. Keep to one.")
        by_key[key] = found[spelling]
    return {
        sample_id: by_key[key]
        for sample_id, key in zip(table["sample_id"], keys, strict=True)
        if key in by_key
    }
