"""E-DAIC (AVEC 2019): a tar file or folder for each interview, and the split files."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.cohort.cohort import Cohort, Readings, read_each, unreadable_sample
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.ids import loose_id
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.delimited import open_delimited
from fairrefuse.reading.files import File, required_path
from fairrefuse.reading.frames import Frames, join
from fairrefuse.reading.groups import normalise_groups
from fairrefuse.reading.openface import read_openface
from fairrefuse.reading.opensmile import read_opensmile
from fairrefuse.sources.corpora.download import Download, whole_modalities
from fairrefuse.sources.corpora.embeddings import read_matlab_frames, read_timed_vectors
from fairrefuse.sources.corpora.interview_labels import label_people, read_split
from fairrefuse.sources.corpora.presets import check_modalities, feature_sets, interview_preset
from fairrefuse.sources.corpora.recordings import corpus_inputs

SURVEYED_SAMPLES = 30  # its documented codes are handled here


class Member(NamedTuple):
    name: str
    rate: float  # rows a second; 1 where it is not documented


_OPENFACE = Member("OpenFace2.1.0_Pose_gaze_AUs.csv", 30)
MEMBERS = {
    "audio": {
        "egemaps": Member("OpenSMILE2.3.0_egemaps.csv", 100),
        "mfcc": Member("OpenSMILE2.3.0_mfcc.csv", 100),
        "boaw_egemaps": Member("BoAW_openSMILE_2.3.0_eGeMAPS.csv", 10),
        "boaw_mfcc": Member("BoAW_openSMILE_2.3.0_MFCC.csv", 10),
        "densenet201": Member("densenet201.csv", 1),
        "vgg16": Member("vgg16.csv", 1),
    },
    "visual": {
        "action_units": _OPENFACE,
        "gaze": _OPENFACE,
        "pose": _OPENFACE,
        "bovw": Member("BoVW_openFace_2.1.0_Pose_Gaze_AUs.csv", 1),
        "resnet": Member("CNN_ResNet.mat", 30),
        "vgg": Member("CNN_VGG.mat", 30),
    },
}
DEFAULTS = {"audio": ["egemaps"], "visual": ["action_units", "gaze", "pose"]}
_SPLITS = {"train_split.csv": "train", "dev_split.csv": "validation", "test_split.csv": "test"}
_DETAILS = "detailed_lables.csv"  # sic
_FIRST_NEW_ID = 600
_ADVICE = "Give the folder that holds data/ and labels/."


find_recordings = partial(corpus_inputs, "e-daic")


def preset(path: Path | None) -> dict[str, Any]:
    return interview_preset(DEFAULTS["audio"], DEFAULTS["visual"])


def open_cohort(params: Params, *, labelled: bool) -> Cohort:
    settings = params.reading
    check_modalities(params.modalities, MEMBERS, "e-daic")
    # One file may hold several feature sets.
    chosen: dict[str, dict[Member, list[str]]] = {name: {} for name in params.modalities}
    for modality, members in chosen.items():
        for name in feature_sets(settings, modality, MEMBERS[modality], DEFAULTS[modality]):
            members.setdefault(MEMBERS[modality][name], []).append(name)
    download = Download(required_path(params.data.path, "e-daic"))
    pattern = r"(\d+)_(?:p\.(?:tar\.gz|tgz|tar)|(?:opensmile|openface|bo[av]w_|cnn_|densenet|vgg16).*)"
    recorded = download.sample_ids(pattern, "interview such as 300_P.tar.gz", _ADVICE)

    @unreadable_sample()
    def read(person: str) -> Readings:
        wanted = {modality: [f"{person}_{member.name}" for member in chosen[modality]] for modality in chosen}
        files = whole_modalities(wanted, download.fetch(list(chain(*wanted.values())), f"{person}_P"))
        return read_each(
            {name: partial(_recording, own, chosen[name], settings) for name, own in files.items()}
        )

    if not labelled:
        return Cohort(pd.DataFrame({"sample_id": recorded}), read, threaded=True)
    subjects, findings, severity = label_people(_splits(download, settings), recorded, settings)
    findings += _gender_disagreements(download, subjects)
    if (subjects["sample_id"].astype(int) < _FIRST_NEW_ID).any():
        message = (
            "E-DAIC's train and dev sets contain DAIC-WOZ's test people. "
            "Never test on one after training on the other."
        )
        findings.append(Finding("corpus_overlap", message))
    return Cohort(subjects, read, findings, threaded=True, severity=severity)


def _label_files(download: Download, name: str) -> list[File]:
    return download.copies(name) or list(download.fetch([name], "labels2019").values())


def _splits(download: Download, settings: ReadingSettings) -> list[pd.DataFrame]:
    splits = []
    for name, split in _SPLITS.items():
        if copies := _label_files(download, name):
            splits.append(read_split(copies, split, settings))
        elif split != "test":
            raise download.lacks(name, _ADVICE)
    return splits


def _gender_disagreements(download: Download, subjects: pd.DataFrame) -> list[Finding]:
    if not (files := _label_files(download, _DETAILS)):
        return []
    table = open_delimited(files[0], ["Participant"], "Download it again, or move it away.").text()
    person, gender = find_column(table.columns, "Participant"), find_column(table.columns, "gender")
    if not (person and gender):
        return []
    genders = dict(zip(table[person].map(loose_id), normalise_groups(table[gender], "gender"), strict=True))
    both = subjects.assign(other=subjects["sample_id"].map(genders)).dropna(subset=["gender", "other"])
    differing = tuple(both["sample_id"][both["gender"] != both["other"]])
    message = f"The split files and {_DETAILS} disagree on some genders. The split files are followed."
    return [Finding("gender_disagreement", message, samples=differing)] if differing else []


def _recording(files: list[File], members: dict[Member, list[str]], settings: ReadingSettings) -> Recording:
    rate = min(settings.rate, *(member.rate for member in members))
    pairs = zip(files, members.items(), strict=True)
    return join([_frames(file, member, sets, settings).resample(rate) for file, (member, sets) in pairs])


def _frames(file: File, member: Member, sets: list[str], settings: ReadingSettings) -> Frames:
    if member is _OPENFACE:
        return read_openface(open_delimited(file, ["timestamp"], "Download it again."), settings, sets)
    if member.name.endswith(".mat"):
        return read_matlab_frames(file, sets[0], member.rate)
    if not member.name.startswith("OpenSMILE"):
        return read_timed_vectors(file, sets[0])
    frames = read_opensmile(open_delimited(file, ["frameTime"], "Download it again."), settings)
    if not isinstance(frames, Frames):
        raise FairReFuseError(
            f"{file.where} holds a summary row where frames were expected. Download it again."
        )
    return frames
