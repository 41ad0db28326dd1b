"""LMVD: VGGish arrays, OpenFace tables and a label file for each vlog, with genders from the user."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.cohort.cohort import Cohort, Readings, read_each, unreadable_sample
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.ids import loose_id
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading import openface
from fairrefuse.reading.columns import person_column
from fairrefuse.reading.delimited import decode, open_delimited
from fairrefuse.reading.feature_names import LANDMARKS, numbered
from fairrefuse.reading.files import File, on_disk, required_path
from fairrefuse.reading.frames import at_rate
from fairrefuse.reading.npy import read_frames
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.subjects import ID_ADVICE, read_attributes, refuse_twins, require_column, unique_ids
from fairrefuse.reading.table_file import open_table
from fairrefuse.sources.corpora.download import Download, untracked
from fairrefuse.sources.corpora.presets import check_modalities, feature_sets, paper_settings

SURVEYED_SAMPLES = 30  # its documented codes are handled here
VISUAL_FEATURES = ["action_units", "gaze", "pose", "landmarks"]
_VGGISH = numbered("vggish_", 128)
_VGGISH_RATE = 1 / 0.96
# Ids are padded to three digits in some names and to four in others.
_NAMES = {
    "audio": r"0*(\d+)\.npy",
    "visual": r"0*(\d+)(?:\.csv|_visual\.npy)",
    "label": r"0*(\d+)_depression\.csv",
}
_ADVICE = "Give the folder that holds LMVD_Feature.zip and label.zip, or their contents."


def preset(path: Path | None) -> dict[str, Any]:
    # The paper did not use LMVD. It is a corpus of vlogs, so it gets D-Vlog's settings.
    paper = paper_settings(lr=0.0002, batch_size=32, long_sequences="cut", reference=None)
    return paper | {"reading": {"visual_features": VISUAL_FEATURES}}


def open_cohort(params: Params, *, labelled: bool) -> Cohort:
    settings = params.reading
    check_modalities(params.modalities, ("audio", "visual"), "lmvd")
    blocks = feature_sets(settings, "visual", openface.BLOCKS, VISUAL_FEATURES)
    download = Download(required_path(params.data.path, "lmvd"), r"(lmvd.*|label)\.zip")
    names = {kind: _by_id(download, pattern) for kind, pattern in _NAMES.items()}
    vlogs = sorted(names["audio"].keys() | names["visual"].keys())
    if not vlogs:
        raise download.lacks("file such as Audio_feature/001.npy", _ADVICE)

    def recording(file: File, modality: str) -> Recording:
        if modality == "audio":
            frames = at_rate(file.where, _VGGISH, read_frames(file, len(_VGGISH)), _VGGISH_RATE)
        elif file.name.lower().endswith(".npy"):
            frames = at_rate(file.where, LANDMARKS, read_frames(file, len(LANDMARKS), mask_zeros=True), 1.0)
        else:
            frames = openface.read_openface(open_delimited(file, ["timestamp"]), settings, blocks)
        return frames.slowed_to(settings.rate)

    @unreadable_sample()
    def read(vlog: str) -> Readings:
        files = {kind: download.find(names[kind][vlog]) for kind in params.modalities if vlog in names[kind]}
        return read_each({name: partial(recording, file, name) for name, file in files.items() if file})

    if not labelled:
        return Cohort(pd.DataFrame({"sample_id": vlogs}), read, threaded=True)
    if not names["label"]:
        raise download.lacks(
            "label such as 001_Depression.csv", "Add label.zip, from the authors' repository."
        )
    labels = {vlog: _label(download.find(name)) for vlog, name in names["label"].items()}
    subjects = pd.DataFrame({"sample_id": sorted({*vlogs, *labels})})
    subjects["label"] = subjects["sample_id"].map(labels).astype("Int8")
    findings: list[Finding] = []
    genders = _genders(_gender_file(download, params, findings), settings, subjects["sample_id"])
    if "person_id" not in genders:
        message = (
            "LMVD has several vlogs of some people and does not say which, so a person may be on both sides "
            "of a split. If you know them, add `person_id` to the gender file."
        )
        findings.append(Finding("no_speakers", message))
    return Cohort(subjects.merge(genders, how="left", on="sample_id"), read, findings, threaded=True)


def _by_id(download: Download, pattern: str) -> dict[str, str]:
    """An OpenFace table is taken before an array that was converted from it."""
    names: dict[str, str] = {}
    for match in download.matching(pattern):
        first = names.setdefault(match[1], match[0])
        if first != match[0] and first.lstrip("0") == match[0].lstrip("0"):
            raise FairReFuseError(f"{first} and {match[0]} are the same vlog. Move one away.")
        if match[0].endswith(".csv"):
            names[match[1]] = match[0]
    return names


def _label(file: File | None) -> int | None:
    digit = loose_id(decode(file.read(), file.where).strip()) if file else ""
    if file and digit not in ("", "0", "1"):
        raise FairReFuseError(f"{file.where} holds {digit[:20]!r}, not 0 or 1. Download label.zip again.")
    return int(digit) if digit else None


def _gender_file(download: Download, params: Params, findings: list[Finding]) -> File:
    folder = params.data.path
    path = folder / params.reading.gender_file
    if path.is_file():
        if not path.resolve().is_relative_to(folder.resolve()):
            findings.append(untracked(path))
        return on_disk(path)
    if not params.reading.gender_file.is_absolute() and (file := download.find(path.name)):
        return file
    raise FairReFuseError(
        f"LMVD comes without genders, and {path} does not exist. Write it, with the columns sample_id and "
        "gender, or name yours with `--gender-file`."
    )


def _genders(file: File, settings: ReadingSettings, vlogs: pd.Series) -> pd.DataFrame:
    id_names = (settings.id_column, "sample_id", "id")
    table = open_table(file, id_names, encoding=settings.encoding, keep_codes=id_names).text()
    refuse_twins(table, list(table), file.where)
    id_column = require_column(table, file.where, *id_names, advice=ID_ADVICE)
    ids = unique_ids(table[id_column].map(loose_id), file.where)
    if not ids.isin(vlogs).any():
        raise FairReFuseError(f"No id in {file.where} is a vlog's number. Write ids such as 1 or 001.")
    person = find_column(table.columns, settings.person_column or "") or person_column(table, [id_column])
    genders = read_attributes(table.drop(columns=[id_column, person or id_column]), file.where)
    genders["sample_id"] = ids
    if person:
        genders["person_id"] = table[person].mask(is_missing(table[person]))
    if "split" in genders and not vlogs.isin(ids).all():
        raise FairReFuseError(f"{file.where} gives a split, but not for every vlog. List them all.")
    return genders
