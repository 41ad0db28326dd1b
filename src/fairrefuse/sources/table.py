"""The user's own folder: subjects.csv, and one table for each modality."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.errors import FairReFuseError
from fairrefuse.features.recording import Recording
from fairrefuse.ingest.cohort import Cohort, Finding
from fairrefuse.params.ingest import IngestParams
from fairrefuse.reading.delimited import abridge
from fairrefuse.reading.files import listing, on_disk, required_path
from fairrefuse.reading.ids import match_ids
from fairrefuse.reading.modality_table import read_modality_table
from fairrefuse.reading.presets import check_modalities
from fairrefuse.reading.subjects import read_subjects

SUBJECTS = "subjects"
_TABLES = (".csv", ".tsv", ".parquet")


def preset(path: Path | None) -> dict[str, Any]:
    modalities = [name for name in _entries(path) if name != SUBJECTS]
    if not modalities:
        raise FairReFuseError(f"{path} holds no modality. Add a table such as audio.csv beside subjects.csv.")
    return {"modalities": modalities}


def open_cohort(params: IngestParams, *, labelled: bool) -> Cohort:
    folder, settings = params.data.path, params.reading
    entries = _entries(folder)
    subjects = None
    if SUBJECTS in entries:
        subjects = read_subjects(on_disk(_only(entries.pop(SUBJECTS))), settings, labelled=labelled)
    elif labelled:
        raise FairReFuseError(f"{folder} has no subjects.csv. Add it: sample_id, label and gender.")
    paths = {name: _only(entries[name.lower()]) for name in params.modalities if name.lower() in entries}
    if labelled or not paths:
        check_modalities([name.lower() for name in params.modalities], entries, str(folder))

    findings = []
    found = {}
    not_features = ["label", "person_id", "split", settings.label_column, params.data.attribute]
    for name, path in paths.items():
        table = read_modality_table(path, settings, not_features)
        found[name] = table.recordings
        if table.ignored:
            message = f"Not used as {name} features, as they describe the person: {abridge(table.ignored)}."
            findings.append(Finding("ignored_columns", message))
    if subjects is None:
        subjects = pd.DataFrame({"sample_id": sorted(set().union(*found.values()))}, dtype="str")

    by_sample: dict[str, dict[str, Recording]] = {sample_id: {} for sample_id in subjects["sample_id"]}
    for name, recordings in found.items():
        matches = match_ids(recordings, by_sample)
        for spelling, sample_id in matches.items():
            if name in by_sample[sample_id]:
                raise FairReFuseError(f"{paths[name]} spells the id {sample_id!r} in two ways. Keep to one.")
            by_sample[sample_id][name] = recordings[spelling]
        if recordings and not matches:
            raise FairReFuseError(
                f"No id in {paths[name]} ({abridge(recordings, 3)}) is in subjects.csv "
                f"({abridge(by_sample, 3)}). Spell them alike."
            )
        if strangers := sorted(recordings.keys() - matches.keys()):
            message = f"Some ids in {name} are not in subjects.csv, so their features are not used."
            findings.append(Finding("unlisted", message, samples=tuple(strangers)))
    return Cohort(subjects, by_sample.__getitem__, findings)


def _entries(path: Path | None) -> dict[str, list[Path]]:
    """The folder's tables, by a lower-case name that is safe as a stage's name."""
    folder = required_path(path, "table")
    if not folder.is_dir():
        raise FairReFuseError(f"{folder} is a file. Give the folder that holds subjects.csv.")
    entries: dict[str, list[Path]] = {}
    for entry in listing(folder):
        if entry.suffix.lower() in _TABLES:
            name = re.sub(r"[^a-z0-9_-]+", "_", entry.stem.lower()).strip("_-")
            if not name:
                raise FairReFuseError(f"{entry} cannot name a modality. Rename it with the letters a to z.")
            entries.setdefault(name, []).append(entry)
    return entries


def _only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise FairReFuseError(f"{paths[0]} and {paths[1]} have the same name. Rename one, or move it away.")
    return paths[0]
