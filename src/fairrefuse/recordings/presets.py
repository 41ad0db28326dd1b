"""What `init` and `use` write for a folder that holds recordings."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.files import listing, on_disk
from fairrefuse.recordings.annotations import (
    TABLE_SUFFIXES,
    TRANSCRIPT_SUFFIXES,
    preference,
    read_turns,
    read_turns_by_sample,
)
from fairrefuse.recordings.annotations.tables import read_sample_stretches
from fairrefuse.recordings.decoding import Contents, probe
from fairrefuse.recordings.inputs import SUFFIXES, VIDEO_SUFFIXES, files_in_place, share_no_id
from fairrefuse.recordings.speakers import speakers_of
from fairrefuse.recordings.turns import Turn

RATES = (10.0, 5.0, 2.0, 1.0)
# The rate is the highest at which most recordings have no more frames than this.
_FRAMES = 300
# Of the largest folder's files. Fewer are strays, and too few to train on.
_LEAST_SHARE = 0.1
_MOST_MODALITIES = 8  # more folders than this are one for each person
_MOST_SUBJECTS_BYTES = 20_000_000
_PROBED = 40
_FEATURE_SUFFIXES = (*TABLE_SUFFIXES, ".arff", ".npy")
_ANNOTATIONS = (".rttm", ".textgrid", ".eaf", ".vtt", ".srt", ".json")
_SEGMENTS = ("segments", "turns")
_TRANSCRIPTS = ("transcripts", "transcript")


def recordings_preset(folder: Path) -> dict[str, dict[str, Any]]:
    """The `extract` section for a folder.

    Each folder of recordings gives a voice, a face too if they are videos, and turns if it has interviews.
    """
    section: dict[str, dict[str, Any]] = {}
    places = _places(folder)
    subjects, stretches = _stretches(folder) if places else (None, None)
    for place, files in places.items():
        found = _contents(files)
        videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
        has_face = len(videos) >= _LEAST_SHARE * len(files) and any(file.video for file in _contents(videos))
        has_sound = any(file.audio for file in found)
        kinds = ["voice", "face"] if has_face and has_sound else ["face"] if has_face else ["voice"]
        stem, segments = modality_name(place), _segments(folder, place)
        for kind in kinds:
            name = f"{stem}_{kind}" if stem and len(kinds) > 1 else stem or kind
            section[name] = {"extractor": kind, "folder": place, "rate": _rate(found)}
            if segments:
                section[name] |= {"segments": segments, "speaker": "participant"}
            if subjects and stretches is not None:
                longest = (stretches["end"] - stretches["start"]).quantile(0.9, "higher")
                rate = max(section[name]["rate"], _rate([Contents(True, False, longest)]))
                section[name] |= {"stretches": subjects.name, "rate": rate}
    return section | turns_preset(folder, section)


def turns_preset(folder: Path, section: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """A modality of turns for each of the section's segments that has none, and names several speakers."""
    found = {}
    read = {block.get("folder") for block in section.values() if block.get("extractor") == "turns"}
    for name, block in section.items():
        segments = block.get("segments")
        if (
            not segments
            or segments in read
            or block.get("stretches")
            or not _is_a_conversation(folder / segments)
        ):
            continue
        who = {key: block[key] for key in ("speaker", "participants") if key in block}
        found[f"{name}_turns" if read or "turns" in section else "turns"] = {
            "extractor": "turns",
            "folder": segments,
            **who,
        }
        read.add(segments)
    return found


def _is_a_conversation(place: Path) -> bool:
    with suppress(FairReFuseError, OSError):  # extraction names it
        if place.is_file():
            return any(
                len(speakers_of(turns)) > 1
                for turns in read_turns_by_sample(on_disk(place), ReadingSettings()).values()
            )
        return len(speakers_of(_some_turns(files_in_place(place, TRANSCRIPT_SUFFIXES)))) > 1
    return False


def _stretches(folder: Path) -> tuple[Path | None, pd.DataFrame | None]:
    """The table whose samples are stretches of recordings, and those stretches."""
    for file in files_in_place(folder, TABLE_SUFFIXES, nested=False):
        if not file.stem.lower().endswith(_SEGMENTS) and file.stat().st_size < _MOST_SUBJECTS_BYTES:
            with suppress(FairReFuseError):  # reading the samples names it
                found = read_sample_stretches(on_disk(file), ReadingSettings(), described=True)
                if found is not None:
                    return file, found
    return None, None


def transcripts_preset(folder: Path) -> dict[str, dict[str, Any]]:
    """For a folder that holds nothing but transcripts. The user names the model to download."""
    places = [entry.name for entry in listing(folder) if entry.stem.lower() in _TRANSCRIPTS]
    return {"text": {"extractor": "text", "folder": places[0], "model": None}} if places else {}


def unextracted(entry: Path) -> str | None:
    """Why the entry is not used, if an extractor could read it."""
    if entry.stem.lower() in _TRANSCRIPTS:
        return "transcripts need the `text` extractor, and a model"
    return "no modality reads these recordings" if files_in_place(entry, SUFFIXES["audio"]) else None


def taken_names(folder: Path, section: dict[str, dict[str, Any]]) -> set[str]:
    """The names of the folder's recordings, segments and transcripts, which are no tables of features."""
    if not section:
        return {
            modality_name(entry.name)
            for entry in listing(folder)
            if entry.name.lower() in _TRANSCRIPTS and _some_turns(files_in_place(entry, TRANSCRIPT_SUFFIXES))
        }
    places = {block["folder"] for block in section.values()} | {
        block.get("segments") for block in section.values()
    }
    named = {
        entry.name if entry.is_dir() else entry.stem for entry in listing(folder) if entry.name in places
    }
    return {*map(modality_name, named), *_TRANSCRIPTS}


def modality_name(place: str) -> str:
    """The name that a file or folder gives its modality."""
    return re.sub(r"[^a-z0-9_-]+", "_", place.lower()).strip("_-")


def _places(folder: Path) -> dict[str, list[Path]]:
    """The recordings of each modality, by its folder's name."""
    places = {
        entry.name: files
        for entry in listing(folder)
        if entry.is_dir()
        and (files := files_in_place(entry, SUFFIXES["audio"]))
        and not _has_features(entry, files)
    }
    if beside_subjects := files_in_place(folder, SUFFIXES["audio"], nested=False):
        places["."] = beside_subjects
    elif len(places) > _MOST_MODALITIES or (
        len(places) > 1 and share_no_id({folder / place: files for place, files in places.items()})
    ):
        return {".": [file for files in places.values() for file in files]}
    most = max(map(len, places.values()), default=0)
    return {place: files for place, files in places.items() if len(files) >= _LEAST_SHARE * most}


def _has_features(place: Path, recordings: list[Path]) -> bool:
    """A tool's output may lie beside its input, and OpenFace writes a video too."""
    files = files_in_place(place, _FEATURE_SUFFIXES, nested=False)
    return 2 * len(files) >= len(recordings) and not _some_turns(files)


def _some_turns(files: list[Path]) -> list[Turn]:
    for file in sorted(files, key=lambda file: preference(file.suffix, words=False))[:5]:
        with suppress(FairReFuseError):
            if file.suffix.lower() in TRANSCRIPT_SUFFIXES and (
                turns := read_turns(on_disk(file), ReadingSettings())
            ):
                return turns
    return []


def _contents(files: list[Path]) -> list[Contents]:
    found = []
    for file in files[:: 1 + len(files) // _PROBED]:
        with suppress(FairReFuseError, OSError):  # extraction names it
            found.append(probe(file))
    return found


def _rate(found: list[Contents]) -> float:
    seconds = [file.seconds for file in found if file.seconds]
    long = np.quantile(seconds, 0.9) if seconds else np.inf
    return next((rate for rate in RATES if long * rate <= _FRAMES), RATES[-1])


def _segments(folder: Path, place: str) -> str | None:
    """A file or folder of segments or, failing that, transcripts or annotations with times and speakers."""
    entries = {
        entry.stem.lower(): entry
        for entry in listing(folder)
        if entry.is_dir() or entry.suffix.lower() in (*TABLE_SUFFIXES, ".rttm")
    }
    for stem in (f"{place.lower()}_segments", *_SEGMENTS):
        if stem in entries:
            return entries[stem].name
    for name in [*(entries[stem].name for stem in _TRANSCRIPTS if stem in entries), place]:
        if _names_speakers(files_in_place(folder / name, TRANSCRIPT_SUFFIXES)):
            return name
    for entry in entries.values():
        if entry.suffix.lower() == ".rttm":
            return entry.name
        if (
            entry.is_dir()
            and not files_in_place(entry, SUFFIXES["audio"])
            and _names_speakers(files_in_place(entry, _ANNOTATIONS))
        ):
            return entry.name
    return None


def _names_speakers(files: list[Path]) -> bool:
    return any(turn.speaker and turn.start is not None for turn in _some_turns(files))
