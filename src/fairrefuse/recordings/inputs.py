"""Finding each sample's recording or transcript in the user's folder, with the participant's segments."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import named
from fairrefuse.cohort.ids import loose_id, match_ids
from fairrefuse.config import ExtractSettings, ReadingSettings
from fairrefuse.reading.files import listing, on_disk, walk
from fairrefuse.recordings.speakers import speakers_of, split_by_speaker
from fairrefuse.recordings.turns import (
    TRANSCRIPT_SUFFIXES,
    Turn,
    intervals,
    read_turns,
    read_turns_by_sample,
    segments_of,
)

AUDIO_SUFFIXES = tuple(
    ".wav .flac .mp3 .m4a .opus .ogg .oga .aac .aif .aiff .amr .wma .caf .au .sph .w64 .mka".split()  # noqa: SIM905
)
VIDEO_SUFFIXES = tuple(
    ".mp4 .mov .m4v .mkv .webm .avi .flv .wmv .mpg .mpeg .mts .m2ts .3gp .ogv".split()  # noqa: SIM905
)
SUFFIXES = {"audio": AUDIO_SUFFIXES + VIDEO_SUFFIXES, "video": VIDEO_SUFFIXES, "text": TRANSCRIPT_SUFFIXES}
_MEDIA_SUFFIX = "|".join(map(re.escape, SUFFIXES["audio"]))


@dataclass(frozen=True)
class Input:
    """All that one sample's features depend on, apart from the extractor.

    Attributes:
        where: Names it in messages.
        others: The speakers who were left out. None if nothing says who speaks.
    """

    where: str
    path: Path | None = None
    segments: tuple[tuple[float, float], ...] | None = None
    turns: tuple[Turn, ...] = ()
    others: frozenset[str] | None = None


# By sample id. Each function reads the sample's transcript or segments, and raises if they are faulty.
Inputs = Mapping[str, Callable[[], Input]]
_Turns = tuple[str, Callable[[], list[Turn]]]  # where they are, and how to read them


def files_in_place(place: Path, suffixes: Collection[str], *, nested: bool = True) -> list[Path]:
    """The files with these suffixes in a folder, or the file `place` itself."""
    files = [place] if place.is_file() else walk(place) if nested else listing(place)
    return [file for file in files if file.suffix.lower() in suffixes and not file.is_dir()]


def _as_text(name: str | Path) -> str:
    """A file's name need not be valid text, and macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace"))


def _sample_id(stem: str, place: Path) -> str:
    return re.sub(rf"(?<=.)({_MEDIA_SUFFIX}|_{re.escape(place.name)}|_transcript)$", "", stem, flags=re.I)


def by_sample_id(files: Collection[Path], place: Path) -> dict[str, list[Path]]:
    """A file's name is its id. If names repeat across subfolders, the subfolder's name or the path is."""
    ids = {file: _sample_id(file.stem, place) for file in files}
    if len({(file.parent, name) for file, name in ids.items()}) > len(set(ids.values())):
        alone = max(Counter(parent for parent, _ in {(f.parent, n) for f, n in ids.items()}).values()) == 1
        parts = {file: (*file.parent.relative_to(place).parts, name) for file, name in ids.items()}
        ids = {file: "/".join(own[:-1] if alone and own[:-1] else own) for file, own in parts.items()}
    found: dict[str, list[Path]] = {}
    for file, sample_id in ids.items():
        found.setdefault(_as_text(sample_id), []).append(file)
    return found


def share_no_id(places: Mapping[Path, Collection[Path]]) -> bool:
    """Such folders sort people, as `patients` and `controls` do, and are one modality."""
    ids = [sample_id for place, files in places.items() for sample_id in by_sample_id(files, place)]
    return len(set(ids)) == len(ids)


def _one_file(files: list[Path]) -> Path:
    """A sound file beside a video of its name is taken to be the better microphone."""
    files = [file for file in files if file.suffix.lower() in AUDIO_SUFFIXES] or files
    if len(files) > 1:
        raise FairReFuseError(f"{files[0]} and {files[1]} have the same name. Rename one, or move it away.")
    return files[0]


def _turn_sources(place: Path, reading: ReadingSettings) -> dict[str, _Turns]:
    """From a folder of one file a sample, or from one table for all."""
    if place.is_file():
        table = read_turns_by_sample(on_disk(place), reading)
        spelled: dict[str, list[Turn]] = {}
        first: dict[str, str] = {}
        for key, turns in table.items():  # `P01` and `p01.wav` are one sample
            sample_id = _sample_id(key, place)
            spelled.setdefault(first.setdefault(loose_id(sample_id), sample_id), []).extend(turns)
        return {key: (f"{place}, sample {key},", turns.copy) for key, turns in spelled.items()}
    return {
        sample_id: (_as_text(files[0]), partial(_read_turns, files, reading))
        for sample_id, files in by_sample_id(files_in_place(place, TRANSCRIPT_SUFFIXES), place).items()
    }


def _read_turns(files: list[Path], reading: ReadingSettings) -> list[Turn]:
    return read_turns(on_disk(_one_file(files)), reading)


def _within(turns: Iterable[Turn], segments: Iterable[tuple[float, float]]) -> list[Turn]:
    """The turns whose middle lies in a segment."""
    middles = [(turn, (turn.start + turn.end) / 2) for turn in turns]  # type: ignore[operator]
    return [turn for turn, middle in middles if any(start <= middle <= end for start, end in segments)]


def folder_inputs(
    data: Path, place: Path, settings: ExtractSettings, reads: str, reading: ReadingSettings
) -> dict[str, Callable[[], Input]]:
    """The recordings or transcripts at `place`. `settings.segments` is relative to `data`."""
    transcripts = _turn_sources(place, reading) if reads == "text" else {}
    # Beside subjects.csv, subfolders are other modalities, unless they hold all the recordings.
    nested = place != data or not files_in_place(place, SUFFIXES["audio"], nested=False)
    files = [] if reads == "text" else files_in_place(place, SUFFIXES[reads], nested=nested)
    if place == data and (ignored := named([entry.name for entry in listing(data)], reading.ignore)):
        files = [file for file in files if file.relative_to(data).parts[0] not in ignored]
    recordings = by_sample_id(files, place)
    marked: dict[str, _Turns] = {}
    if settings.segments:
        if not (data / settings.segments).exists():
            raise FairReFuseError(
                f"{data / settings.segments} is missing, so the participants' segments are unknown. Add it."
            )
        sources = _turn_sources(data / settings.segments, reading)
        marked = {own: sources[key] for key, own in match_ids(sources, [*transcripts, *recordings]).items()}

    def segmented(found: Input, sample_id: str) -> Input:
        if not settings.segments:
            return found
        if sample_id not in marked:
            raise FairReFuseError(f"{data / settings.segments} has no segments of {sample_id}. Add them.")
        where, read = marked[sample_id]
        own, others = split_by_speaker(read(), settings.speaker, sample_id, where)
        if not (segments := segments_of(intervals(own), intervals(others))):
            raise FairReFuseError(f"{where} gives no time at which only the participant speaks. Correct it.")
        return replace(found, segments=tuple(segments), others=speakers_of(others))

    def recording(sample_id: str) -> Input:
        file = _one_file(recordings[sample_id])
        return segmented(Input(_as_text(file), file.resolve()), sample_id)

    def transcript(sample_id: str) -> Input:
        where, read = transcripts[sample_id]
        found = segmented(participants_words(read(), settings, sample_id, where), sample_id)
        if found.segments is None:
            return found
        if len(intervals(found.turns)) < len(found.turns):
            raise FairReFuseError(f"{where} has no times, so `segments` cannot apply. Set that to null.")
        return replace(found, segments=None, turns=tuple(_within(found.turns, found.segments)))

    return {
        sample_id: partial(transcript if transcripts else recording, sample_id)
        for sample_id in transcripts or recordings
    }


def participants_words(turns: list[Turn], settings: ExtractSettings, sample_id: str, where: str) -> Input:
    """A transcript without the turns of the other speakers that it names."""
    own, others = split_by_speaker(turns, settings.speaker, sample_id, where)
    return Input(where, turns=tuple(own), others=speakers_of(others) if speakers_of(turns) else None)
