"""Finding each sample's recording or transcript in the user's folder, with the participant's segments."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import named
from fairrefuse.cohort.ids import file_stem, loose_id, match_ids
from fairrefuse.config import ExtractSettings, ReadingSettings
from fairrefuse.reading.files import listing, on_disk, walk
from fairrefuse.recordings.annotations import (
    TRANSCRIPT_SUFFIXES,
    preference,
    read_turns,
    read_turns_by_sample,
)
from fairrefuse.recordings.annotations.tables import read_participants, read_sample_stretches
from fairrefuse.recordings.speakers import Speaker, speakers_of, split_by_speaker
from fairrefuse.recordings.turns import PARTICIPANT, Turn, intervals, segments_of

AUDIO_SUFFIXES = tuple(
    ".wav .flac .mp3 .m4a .opus .ogg .oga .aac .aif .aiff .amr .wma .caf .au .sph .w64 .mka".split()  # noqa: SIM905
)
VIDEO_SUFFIXES = tuple(
    ".mp4 .mov .m4v .mkv .webm .avi .flv .wmv .mpg .mpeg .mts .m2ts .3gp .ogv".split()  # noqa: SIM905
)
SUFFIXES = {
    "audio": AUDIO_SUFFIXES + VIDEO_SUFFIXES,
    "video": VIDEO_SUFFIXES,
    "text": TRANSCRIPT_SUFFIXES,
    "turns": TRANSCRIPT_SUFFIXES,
}
OF_TRANSCRIPTS = ("text", "turns")
_MEDIA_SUFFIX = "|".join(map(re.escape, SUFFIXES["audio"]))


@dataclass(frozen=True)
class Input:
    """All that one sample's features depend on, apart from the extractor.

    Attributes:
        where: Names it in messages.
        others: The speakers who were left out. None if nothing says who speaks.
        stretch: The start and end of the sample, if it is only a part of its file.
    """

    where: str
    path: Path | None = None
    segments: tuple[tuple[float, float], ...] | None = None
    turns: tuple[Turn, ...] = ()
    others: frozenset[str] | None = None
    stretch: tuple[float, float] | None = None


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
    """Without what tools add to a name, as in `p01.wav.json` and Zoom's `p01.transcript.vtt`."""
    return re.sub(
        rf"(?<=.)({_MEDIA_SUFFIX}|_{re.escape(place.name)}|[_.]transcript|\.cc)$", "", stem, flags=re.I
    )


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


def _turn_sources(place: Path, reading: ReadingSettings, *, words: bool) -> dict[str, _Turns]:
    """From a folder of one file a sample, or from one file for all."""
    if place.is_file():
        spelled: dict[str, list[Turn]] = {}
        first: dict[str, str] = {}
        for key, turns in read_turns_by_sample(on_disk(place), reading).items():
            sample_id = _sample_id(key, place)  # `P01` and `p01.wav` are one sample
            spelled.setdefault(first.setdefault(loose_id(sample_id), sample_id), []).extend(turns)
        return {
            key: (f"{place}, sample {key},", turns.copy) for key, turns in _without_folders(spelled).items()
        }
    sources: dict[str, _Turns] = {}
    for sample_id, files in by_sample_id(files_in_place(place, TRANSCRIPT_SUFFIXES), place).items():
        ranks = {file: preference(file.suffix, words=words) for file in files}
        best = [file for file in files if ranks[file] == min(ranks.values())]
        sources[sample_id] = (_as_text(best[0]), partial(_read_turns, best, reading))
    return sources


def _without_folders(by_path: dict[str, list[Turn]]) -> dict[str, list[Turn]]:
    """A table may name recordings by their paths. They get the ids that the files themselves have."""
    if not all("/" in key or "\\" in key for key in by_path):
        return by_path
    files = {Path(key.replace("\\", "/") + ".wav"): key for key in by_path}
    root = Path(os.path.commonpath([file.parent for file in files])) if files else Path()
    return {key: by_path[files[own[0]]] for key, own in by_sample_id(files, root).items()}


def _read_turns(files: list[Path], reading: ReadingSettings) -> list[Turn]:
    return read_turns(on_disk(_one_file(files)), reading)


def _within(turns: Iterable[Turn], segments: Iterable[tuple[float, float]]) -> list[Turn]:
    """The turns whose middle lies in a segment."""
    middles = [(turn, (turn.start + turn.end) / 2) for turn in turns]  # type: ignore[operator]
    return [turn for turn, middle in middles if any(start <= middle <= end for start, end in segments)]


class _Speakers:
    """Who speaks when in a modality's samples, from the files that its settings name within `data`."""

    def __init__(
        self, data: Path, ids: list[str], settings: ExtractSettings, reading: ReadingSettings
    ) -> None:
        self._default = settings.speaker
        self._segments = _required(data, settings.segments, "the participants' segments")
        self._marked: dict[str, _Turns] = {}
        self._named: dict[str, list[str]] = {}
        if self._segments:
            sources = _turn_sources(self._segments, reading, words=False)
            matches = match_ids(sources, ids)
            self._marked = {own: sources[key] for key, own in matches.items()}
            self._unmatched = [where for key, (where, _) in sources.items() if key not in matches]
        if table := _required(data, settings.participants, "the participants' names"):
            names = read_participants(on_disk(table), reading)
            self._named = {own: names[key] for key, own in match_ids(names, ids).items()}

    def participant(self, sample_id: str) -> Speaker:
        return self._named.get(sample_id, self._default)

    def segmented(self, found: Input, sample_id: str) -> Input:
        """The input with the participant's segments, if the modality has any."""
        if not self._segments:
            return found
        if sample_id not in self._marked:
            stray = f" {self._unmatched[0]} matches no recording." if self._unmatched else ""
            raise FairReFuseError(f"{self._segments} has no segments of {sample_id}. Add them.{stray}")
        where, read = self._marked[sample_id]
        turns = read()
        own, others = split_by_speaker(turns, self.participant(sample_id), sample_id, where)
        if not (segments := segments_of(intervals(own), intervals(others))):
            raise FairReFuseError(f"{where} gives no time at which only the participant speaks. Correct it.")
        # Bare times are the participant's, but subtitles without names are everyone's.
        everyones = not speakers_of(turns) and any(turn.text for turn in turns)
        return replace(
            found, segments=tuple(segments), others=found.others if everyones else speakers_of(others)
        )


def _required(data: Path, name: str | None, what: str) -> Path | None:
    if name and not (data / name).exists():
        raise FairReFuseError(f"{data / name} is missing, so {what} are unknown. Add it.")
    return data / name if name else None


def folder_inputs(
    data: Path, place: Path, settings: ExtractSettings, reads: str, reading: ReadingSettings
) -> dict[str, Callable[[], Input]]:
    """The recordings or transcripts at `place`. The files that `settings` names are within `data`."""
    if reads in OF_TRANSCRIPTS:
        sources = _turn_sources(place, reading, words=True)
        speakers = _Speakers(data, list(sources), settings, reading)
        build = _conversation if reads == "turns" else _transcript
        return {key: partial(build, source, key, speakers) for key, source in sources.items()}
    # Beside subjects.csv, subfolders are other modalities, unless they hold all the recordings.
    nested = place != data or not files_in_place(place, SUFFIXES["audio"], nested=False)
    files = files_in_place(place, SUFFIXES[reads], nested=nested)
    if place == data and (ignored := named([entry.name for entry in listing(data)], reading.ignore)):
        files = [file for file in files if file.relative_to(data).parts[0] not in ignored]
    recordings = by_sample_id(files, place)
    speakers = _Speakers(data, list(recordings), settings, reading)
    whole = {key: partial(_recording, own, key, speakers) for key, own in recordings.items()}
    table = data / (settings.stretches or "")
    stretches = read_sample_stretches(on_disk(table), reading) if table.is_file() else None
    if stretches is None:  # also for new people, whose samples may be whole files
        return dict(whole)
    owners = {file.resolve(): key for key, own in recordings.items() for file in own}
    inputs: dict[str, Callable[[], Input]] = {}
    for sample_id, file, start, end in stretches.itertuples(index=False):
        key = owners.get((data / file).resolve()) or owners.get((place / file).resolve()) or file_stem(file)
        if key in whole:
            inputs[sample_id] = partial(_stretch, whole[key], start, end)
    return inputs


def _recording(files: list[Path], sample_id: str, speakers: _Speakers) -> Input:
    file = _one_file(files)
    return speakers.segmented(Input(_as_text(file), file.resolve()), sample_id)


def _stretch(whole: Callable[[], Input], start: float, end: float) -> Input:
    """A stretch is the participant's, unless it is the whole file or segments say otherwise."""
    found = whole()
    if not start and end == np.inf:
        return found
    where = f"{found.where}, from {start:g} s,"
    if found.segments is None:
        return replace(found, where=where, segments=((start, end),), others=frozenset(), stretch=(start, end))
    segments = tuple((low, high) for low, high in np.clip(found.segments, start, end).tolist() if low < high)
    if not segments:
        raise FairReFuseError(f"{where} has no segment of the participant. Correct its times.")
    return replace(found, where=where, segments=segments, stretch=(start, end))


def _transcript(source: _Turns, sample_id: str, speakers: _Speakers) -> Input:
    where, read = source
    words = participants_words(read(), speakers.participant(sample_id), sample_id, where)
    found = speakers.segmented(words, sample_id)
    if found.segments is None:
        return found
    if len(intervals(found.turns)) < len(found.turns):
        raise FairReFuseError(f"{where} has no times, so `segments` cannot apply. Set that to null.")
    return replace(found, segments=None, turns=tuple(_within(found.turns, found.segments)))


def _conversation(source: _Turns, sample_id: str, speakers: _Speakers) -> Input:
    """Everyone's times, and only the participant's words."""
    where, read = source
    own, others = split_by_speaker(read(), speakers.participant(sample_id), sample_id, where)
    turns = [replace(turn, speaker=PARTICIPANT) for turn in own] + [
        Turn("", turn.start, turn.end) for turn in others
    ]
    return Input(where, turns=tuple(turns), others=speakers_of(others))


def participants_words(turns: list[Turn], speaker: Speaker, sample_id: str, where: str) -> Input:
    """A transcript without the turns of the other speakers that it names."""
    own, others = split_by_speaker(turns, speaker, sample_id, where)
    return Input(where, turns=tuple(own), others=speakers_of(others) if speakers_of(turns) else None)
