"""What `init` and `use` write for a folder that holds recordings."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.formats.files import listing, on_disk
from fairrefuse.data.media.decoding import Contents, probe
from fairrefuse.data.media.inputs import SUFFIXES, VIDEO_SUFFIXES, files_in_place
from fairrefuse.data.media.turns import TABLE_SUFFIXES, TRANSCRIPT_SUFFIXES, read_turns

RATES = (10.0, 5.0, 2.0, 1.0)
# The rate is the highest at which most recordings have no more frames than this.
_FRAMES = 300
_PROBED = 40
_SEGMENTS = ("segments", "turns")
_TRANSCRIPTS = ("transcripts", "transcript")


def recordings_preset(folder: Path) -> dict[str, dict[str, Any]]:
    """The `extract` section: a voice for each folder of recordings, and a face too if they are videos."""
    places = [
        (entry.name, files)
        for entry in [folder, *listing(folder)]
        if entry.is_dir() and (files := files_in_place(entry, SUFFIXES["audio"], nested=entry != folder))
    ]
    section: dict[str, dict[str, Any]] = {}
    for place, files in places:
        beside_subjects = files[0].parent == folder
        found = _contents(files)
        kinds = ["voice"] * (not found or any(it.audio for it in found))
        videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
        kinds += ["face"] * any(it.video for it in _contents(videos))
        for kind in kinds:
            stem = _name(place)
            name = kind if beside_subjects or not stem else f"{stem}_{kind}" if len(kinds) > 1 else stem
            section[name] = {
                "extractor": kind,
                "folder": "." if beside_subjects else place,
                "rate": _rate(found),
            }
            if segments := _segments(folder, place):
                section[name] |= {"segments": segments, "speaker": "participant"}
    return section


def taken_names(folder: Path, section: dict[str, dict[str, Any]]) -> set[str]:
    """The names of the folder's recordings, segments and transcripts, which are no tables of features."""
    if not section:
        return set()
    places = {it["folder"] for it in section.values()} | {it.get("segments") for it in section.values()}
    named = {it.name if it.is_dir() else it.stem for it in listing(folder) if it.name in places}
    return {*map(_name, named), *_TRANSCRIPTS}


def _name(place: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "_", place.lower()).strip("_-")


def _contents(files: list[Path]) -> list[Contents]:
    found = []
    for file in files[:: 1 + len(files) // _PROBED]:
        with suppress(FairReFuseError, OSError):  # extraction names it
            found.append(probe(file))
    return found


def _rate(found: list[Contents]) -> float:
    seconds = [it.seconds for it in found if it.seconds]
    long = np.quantile(seconds, 0.9) if seconds else np.inf
    return next((rate for rate in RATES if long * rate <= _FRAMES), RATES[-1])


def _segments(folder: Path, place: str) -> str | None:
    """A table or folder of segments or, failing that, transcripts with times and speakers."""
    entries = {
        entry.stem.lower(): entry
        for entry in listing(folder)
        if entry.is_dir() or entry.suffix.lower() in TABLE_SUFFIXES
    }
    for stem in (f"{place.lower()}_segments", *_SEGMENTS):
        if stem in entries:
            return entries[stem].name
    for entry in filter(None, map(entries.get, _TRANSCRIPTS)):
        for file in files_in_place(entry, TRANSCRIPT_SUFFIXES)[:_PROBED]:
            with suppress(FairReFuseError):
                if any(turn.speaker and turn.start is not None for turn in read_turns(on_disk(file))):
                    return entry.name
    return None
