"""DAIC-WOZ (AVEC 2017): a zip file or folder for each interview, and the split files."""

from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import Cohort, Readings, read_each, unreadable_sample
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.delimited import open_delimited, open_headerless
from fairrefuse.reading.feature_names import COVAREP, FORMANTS
from fairrefuse.reading.files import File, required_path
from fairrefuse.reading.frames import Frames, Spans, join
from fairrefuse.reading.numeric_table import read_some_rows
from fairrefuse.reading.openface import read_openface
from fairrefuse.sources.corpora.download import Download, whole_modalities
from fairrefuse.sources.corpora.interview_labels import label_people, read_split
from fairrefuse.sources.corpora.presets import check_modalities, feature_sets, interview_preset
from fairrefuse.sources.corpora.recordings import corpus_inputs
from fairrefuse.sources.corpora.transcript import participant_spans

SURVEYED_SAMPLES = 30  # its documented codes are handled here
MEMBERS = {
    "audio": {"covarep": "COVAREP.csv", "formant": "FORMANT.csv"},
    "visual": {
        "action_units": "CLNF_AUs.txt",
        "gaze": "CLNF_gaze.txt",
        "pose": "CLNF_pose.txt",
        "landmarks": "CLNF_features.txt",
        "landmarks_3d": "CLNF_features3D.txt",
    },
}
DEFAULTS = {"audio": ["covarep"], "visual": ["action_units", "gaze", "pose"]}
RATES = {"audio": 100.0, "visual": 30.0}
_TRANSCRIPT = "TRANSCRIPT.csv"
_ONLY_IF_VOICED = [0, *range(2, 9)]
_ADVICE = "Give the folder that holds the interviews and the split files."


find_recordings = partial(corpus_inputs, "daic-woz")


def preset(path: Path | None) -> dict[str, Any]:
    return interview_preset(DEFAULTS["audio"], DEFAULTS["visual"])


def open_cohort(params: Params, *, labelled: bool) -> Cohort:
    settings = params.reading
    check_modalities(params.modalities, MEMBERS, "daic-woz")
    members = {
        name: [
            MEMBERS[name][chosen] for chosen in feature_sets(settings, name, MEMBERS[name], DEFAULTS[name])
        ]
        for name in params.modalities
    }
    download = Download(required_path(params.data.path, "daic-woz"))
    pattern = r"(\d+)_(?:p\.zip|covarep\.csv|formant\.csv|clnf_.*)"
    recorded = download.sample_ids(pattern, "interview such as 300_P.zip", _ADVICE)

    @unreadable_sample()
    def read(person: str) -> Readings:
        wanted = {name: [f"{person}_{member}" for member in own] for name, own in members.items()}
        transcript = [f"{person}_{_TRANSCRIPT}"] if settings.participant_only else []
        found = download.fetch(list(chain(transcript, *wanted.values())), f"{person}_P")
        files = whole_modalities(wanted, found)
        spans = _spans(found.get(transcript[0]), person) if transcript and files else None
        return read_each(
            {name: partial(_recording, own, RATES[name], settings, spans) for name, own in files.items()}
        )

    if not labelled:
        return Cohort(pd.DataFrame({"sample_id": recorded}), read, threaded=True)
    subjects, findings, severity = label_people(_splits(download, settings), recorded, settings)
    return Cohort(subjects, read, findings, threaded=True, severity=severity)


def _splits(download: Download, settings: ReadingSettings) -> list[pd.DataFrame]:
    splits = []
    for prefix, split in (("train", "train"), ("dev", "validation")):
        name = f"{prefix}_split_Depression_AVEC2017.csv"
        if not download.copies(name):
            raise download.lacks(name, _ADVICE)
        splits.append(read_split(download.copies(name), split, settings))
    names = ("full_test_split.csv", "test_split_Depression_AVEC2017.csv")
    if tests := [read_split(copies, "test", settings) for copies in map(download.copies, names) if copies]:
        splits.append(pd.concat(tests).drop_duplicates("sample_id"))
    return splits


def _spans(transcript: File | None, person: str) -> Spans:
    if transcript is None:
        raise FairReFuseError(
            f"{person}_{_TRANSCRIPT} is missing, so the participant's turns are unknown. "
            "Add it, or set `reading.participant_only: false`."
        )
    return participant_spans(transcript, person)


def _recording(files: list[File], rate: float, settings: ReadingSettings, spans: Spans | None) -> Recording:
    return join([_frames(file, settings, spans).resample(min(settings.rate, rate), spans) for file in files])


def _frames(file: File, settings: ReadingSettings, spans: Spans | None) -> Frames:
    if "clnf" in file.name.lower():
        return read_openface(open_delimited(file, ["timestamp"], "Download it again."), settings)
    features = COVAREP if "covarep" in file.name.lower() else FORMANTS
    table = open_headerless(file, len(features))
    if len(table.columns) != len(features):
        raise FairReFuseError(
            f"{file.where} has {len(table.columns)} columns, not {len(features)}. Download it again."
        )
    limits.check_recording(table.lines, len(features), file.where)

    def spoken(rows: np.ndarray) -> np.ndarray:
        return spans.contain(rows / RATES["audio"]) if spans else np.full(len(rows), True)

    values, rows = read_some_rows(table, spoken, decimal=settings.decimal)
    values[~values.any(axis=1)] = np.nan  # redacted speech
    if features is COVAREP:
        values[np.ix_(values[:, 1] == 0, _ONLY_IF_VOICED)] = np.nan
    return Frames(file.where, features, values, rows / RATES["audio"])
