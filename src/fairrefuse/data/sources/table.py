"""The user's own folder: subjects.csv, and for each modality one table or a folder of one file a sample."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording
from fairrefuse.data.cohort import Cohort, Finding, unreadable_sample
from fairrefuse.data.formats import openface
from fairrefuse.data.formats.delimited import abridge
from fairrefuse.data.formats.files import listing, on_disk, required_path
from fairrefuse.data.formats.ids import match_ids
from fairrefuse.data.formats.layout import Entry, Modality
from fairrefuse.data.formats.modality_table import read_modality_table
from fairrefuse.data.formats.presets import check_modalities, feature_sets
from fairrefuse.data.formats.sample_file import SUFFIXES, read_sample_file
from fairrefuse.data.formats.subjects import read_subjects
from fairrefuse.data.media.modalities import open_extractions
from fairrefuse.data.media.presets import recordings_preset, taken_names
from fairrefuse.params.ingest import IngestParams

SUBJECTS = "subjects"
_TABLES = (".csv", ".tsv", ".parquet")
_MEDIA = "wav|flac|mp3|m4a|ogg|mp4|avi|mov|mkv|webm|jpg|jpeg|png"


def preset(path: Path | None) -> dict[str, Any]:
    entries, extract = _entries(path), recordings_preset(required_path(path, "table"))
    taken = {SUBJECTS, *extract, *taken_names(required_path(path, "table"), extract)}
    modalities = [*extract, *(name for name in entries if name not in taken)]
    if not modalities:
        raise FairReFuseError(f"{path} holds no modality. Add a table such as audio.csv beside subjects.csv.")
    return {"modalities": modalities, "extract": extract}


def open_cohort(params: IngestParams, *, labelled: bool) -> Cohort:
    folder, settings = params.data.path, params.reading
    feature_sets(settings, "visual", openface.BLOCKS, ())
    entries = _entries(folder)
    subjects, severity = None, None
    if SUBJECTS in entries:
        file = on_disk(_single_file(entries.pop(SUBJECTS)))
        subjects, severity = read_subjects(file, settings, labelled=labelled)
    elif labelled:
        raise FairReFuseError(f"{folder} has no subjects.csv. Add it: sample_id, label and gender.")

    findings: list[Finding] = []
    extractions = open_extractions(params, labelled=labelled)
    modalities = {name: Modality(it.place, it.entries) for name, it in extractions.items()}
    wanted = [name for name in params.modalities if name not in modalities]
    if (labelled and not params.for_a_model) or not (
        modalities or any(name.lower() in entries for name in wanted)
    ):
        check_modalities([name.lower() for name in wanted], entries, str(folder))
    for name in wanted:
        if name.lower() in entries:
            path = _single_file(entries[name.lower()])
            modalities[name] = Modality(path, _open_modality(name, path, params, findings))
    if subjects is None:
        ids = _all_sample_ids((it.entries for it in modalities.values()), folder)
        subjects = pd.DataFrame({"sample_id": ids}, dtype="str")
    known = subjects["sample_id"].tolist()
    matched = {name: _match(it.entries, known, it.path, findings) for name, it in modalities.items()}

    def read(sample_id: str) -> dict[str, Recording]:
        own = {name: by_id[sample_id] for name, by_id in matched.items() if sample_id in by_id}
        with unreadable_sample():
            return {name: entry() if callable(entry) else entry for name, entry in own.items()}

    threaded = any(it.path.is_dir() for it in modalities.values())
    return Cohort(subjects, read, findings, threaded, severity=severity, extractions=extractions)


def _all_sample_ids(modalities: Iterable[Mapping[str, Entry]], folder: Path) -> list[str]:
    """Without subjects.csv, the first modality that has a sample spells its id."""
    known: list[str] = []
    for found in modalities:
        known += sorted(found.keys() - match_ids(found, known).keys())
    if not known:
        raise FairReFuseError(f"The tables in {folder} have no rows. Add the samples' features.")
    return known


def _open_modality(
    name: str, path: Path, params: IngestParams, findings: list[Finding]
) -> Mapping[str, Entry]:
    settings, not_features = params.reading, params.not_features
    if not path.is_dir():
        table = read_modality_table(path, settings, not_features)
        if table.ignored:
            message = f"Not used as {name} features, as they describe the person: {abridge(table.ignored)}."
            findings.append(Finding("ignored_columns", message))
        return table.recordings

    def read(file: Path) -> Recording:
        recording = read_sample_file(on_disk(file), settings, not_features)
        if recording.times is None and len(recording.values):
            message = (
                f"The {name} files hold one summary row each, not frames, so no dynamics can be learned. "
                "For frames from openSMILE, use -lldcsvoutput or LowLevelDescriptors."
            )
            findings.append(Finding("summary_rows", message))
        return recording

    files: dict[str, list[Path]] = {}
    for file in _sample_files(path):
        sample_id = re.sub(
            rf"(?<=.)(\.({_MEDIA})|_{re.escape(path.name)})$", "", file.stem, flags=re.IGNORECASE
        )
        files.setdefault(sample_id, []).append(file)
    return {sample_id: partial(read, _single_file(own)) for sample_id, own in files.items()}


def _match(
    found: Mapping[str, Entry], known: list[str], path: Path, findings: list[Finding]
) -> dict[str, Entry]:
    matches = match_ids(found, known)
    if found and not matches:
        raise FairReFuseError(
            f"No id in {path} ({abridge(found, 3)}) is in subjects.csv ({abridge(known, 3)}). "
            "Spell them alike."
        )
    if unlisted := sorted(found.keys() - matches.keys()):
        message = f"Some ids in {path.name} are not in subjects.csv, so their features are not used."
        findings.append(Finding("unlisted", message, samples=tuple(unlisted)))
    matched = {}
    for spelling, sample_id in matches.items():
        if sample_id in matched:
            raise FairReFuseError(f"{path} spells the id {sample_id!r} in two ways. Keep to one.")
        matched[sample_id] = found[spelling]
    return matched


def _sample_files(folder: Path) -> list[Path]:
    return [path for path in listing(folder) if path.suffix.lower() in SUFFIXES]


def _entries(path: Path | None) -> dict[str, list[Path]]:
    """The folder's tables and folders of features, by a lower-case name that is safe as a stage's name."""
    folder = required_path(path, "table")
    if not folder.is_dir():
        raise FairReFuseError(f"{folder} is a file. Give the folder that holds the tables.")
    entries: dict[str, list[Path]] = {}
    for entry in listing(folder):
        if _sample_files(entry) if entry.is_dir() else entry.suffix.lower() in _TABLES:
            stem = entry.name if entry.is_dir() else entry.stem
            name = re.sub(r"[^a-z0-9_-]+", "_", stem.lower()).strip("_-")
            if not name:
                raise FairReFuseError(f"{entry} cannot name a modality. Rename it with the letters a to z.")
            entries.setdefault(name, []).append(entry)
    return entries


def _single_file(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise FairReFuseError(f"{paths[0]} and {paths[1]} have the same name. Rename one, or move it away.")
    return paths[0]
