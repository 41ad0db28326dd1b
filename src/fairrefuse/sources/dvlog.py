"""D-Vlog: labels.csv, and an acoustic and a visual array for each vlog, at one row a second."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.cohort.cohort import Cohort, unreadable_sample
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.ids import loose_id
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.reading.delimited import open_delimited
from fairrefuse.reading.feature_names import EGEMAPS, LANDMARKS
from fairrefuse.reading.files import File, on_disk, required_path
from fairrefuse.reading.labels import parse_labels
from fairrefuse.reading.npy import read_frames
from fairrefuse.reading.numbers import MISSING
from fairrefuse.reading.subjects import parse_splits, require_column, unique_ids
from fairrefuse.sources.corpora.download import Download, untracked
from fairrefuse.sources.corpora.presets import check_modalities, paper_settings

SURVEYED_SAMPLES = 30  # its documented codes are handled here
_ARRAYS = {"audio": ("acoustic", EGEMAPS), "visual": ("visual", LANDMARKS)}
_ADVICE = "Give the folder dvlog-dataset, or its zip file."


def preset(path: Path | None) -> dict[str, Any]:
    return paper_settings(lr=0.0002, batch_size=32, long_sequences="cut", reference="female")


def open_cohort(params: Params, *, labelled: bool) -> Cohort:
    check_modalities(params.modalities, _ARRAYS, "dvlog")
    path = required_path(params.data.path, "dvlog")
    download = Download(path, r"dvlog.*\.zip")
    vlogs = download.sample_ids(r"(\d+)_(?:acoustic|visual)\.npy", "file such as 0_acoustic.npy", _ADVICE)

    @unreadable_sample()
    def read(sample_id: str) -> dict[str, Recording]:
        files = {name: download.find(f"{sample_id}_{_ARRAYS[name][0]}.npy") for name in params.modalities}
        return {name: _recording(file, name) for name, file in files.items() if file}

    if not labelled:
        return Cohort(pd.DataFrame({"sample_id": vlogs}), read)
    findings: list[Finding] = []
    labels = _find(download, path, "labels.csv", findings)
    if labels is None:
        raise download.lacks("labels.csv", _ADVICE)
    subjects = _subjects(labels)
    if links := _find(download, path, "dvlog-video-links*.csv", findings):
        subjects["person_id"] = subjects["sample_id"].map(_channels(links))
    else:
        message = (
            "Without dvlog-video-links.csv each vlog counts as a person, "
            "so one channel may be on both sides of a split."
        )
        findings.append(Finding("no_channels", message))
    return Cohort(subjects, read, findings)


def _find(download: Download, path: Path, pattern: str, findings: list[Finding]) -> File | None:
    """Some copies keep a table beside the data's folder, which may itself be nested twice."""
    for match in download.matching(pattern.replace(".", r"\.").replace("*", ".*")):
        return download.find(match[0])
    path = path.absolute()
    for folder in path.parents[: 2 if path.parent.name == path.name else 1]:
        for file in sorted(folder.glob(pattern)):
            findings.append(untracked(file))
            return on_disk(file)
    return None


def _subjects(file: File) -> pd.DataFrame:
    table = open_delimited(file, ["index"], "Use the labels.csv of the download.").text()
    index, label, gender, fold = (
        table[require_column(table, file.where, name)] for name in ("index", "label", "gender", "fold")
    )
    return pd.DataFrame(
        {
            "sample_id": unique_ids(index.map(loose_id), file.where),
            "label": parse_labels(label, file.where),
            "gender": gender,
            "split": parse_splits(fold, file.where),
        }
    )


def _channels(file: File) -> dict[str, str]:
    table = open_delimited(file, ["video_id"]).text()
    vlogs, channels = (table[require_column(table, file.where, name)] for name in ("video_id", "channelId"))
    pairs = zip(unique_ids(vlogs.map(loose_id), file.where), channels, strict=True)
    return {vlog: channel for vlog, channel in pairs if channel.lower() not in MISSING}


def _recording(file: File, modality: str) -> Recording:
    features = _ARRAYS[modality][1]
    values = read_frames(file, len(features), mask_zeros=modality == "visual")
    return Recording(features, values, np.arange(len(values), dtype=np.float64))
