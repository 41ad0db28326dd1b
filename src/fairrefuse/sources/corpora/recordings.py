"""The transcripts and unpacked recordings of DAIC-WOZ and E-DAIC."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import ExtractSettings, ReadingSettings
from fairrefuse.reading.files import File, required_path, walk
from fairrefuse.recordings.annotations import read_turns
from fairrefuse.recordings.inputs import Input, Inputs, participants_words
from fairrefuse.recordings.turns import segments_of
from fairrefuse.sources.corpora.download import Download
from fairrefuse.sources.corpora.transcript import participant_spans

_INTERVIEW = r"(\d+)_(?:p\.(?:zip|tar\.gz|tgz|tar)|transcript\.csv|audio\.wav)"
# Such as <sync>, <laughter> and [scrubbed_entry].
_NOT_WORDS = re.compile(r"<[^>]*>|\[[^\]]*\]|scrubbed_entry")


def corpus_inputs(source: str, path: Path, settings: ExtractSettings, reads: str) -> Inputs:
    """E-DAIC's transcripts name no speakers, so its interviewer cannot be left out."""
    if reads == "video":
        raise FairReFuseError(f"{source} holds no video. Use its `visual` modality instead.")
    if reads == "turns":
        raise FairReFuseError(f"The turns extractor does not read {source}. Remove its modality.")
    download = Download(required_path(path, source))
    people = download.sample_ids(_INTERVIEW, "interview", "Give the folder that holds the interviews.")
    unpacked = {file.name.lower(): file for file in walk(path)} if path.is_dir() else {}

    def transcript(person: str) -> File:
        name = f"{person}_TRANSCRIPT.csv"
        if name not in (found := download.fetch([name], f"{person}_P")):
            raise FairReFuseError(f"{name} is missing. Download it again.")
        return found[name]

    def words(person: str) -> Input:
        file = transcript(person)
        turns = [
            replace(turn, text=" ".join(_NOT_WORDS.sub(" ", turn.text).split()))
            for turn in read_turns(file, ReadingSettings(), ordered=False)
        ]
        return participants_words(turns, settings.speaker, person, file.where)

    def sound(person: str) -> Input:
        if not (file := unpacked.get(f"{person}_audio.wav")):
            raise FairReFuseError(f"{person}_AUDIO.wav is missing. Unpack it from the interview's archive.")
        if source == "e-daic" or settings.speaker is None:
            return Input(str(file), file.resolve())
        spans = participant_spans(transcript(person), person)
        return Input(
            str(file), file.resolve(), tuple(segments_of(spans.kept, spans.dropped)), others=frozenset()
        )

    return {person: partial(words if reads == "text" else sound, person) for person in people}
