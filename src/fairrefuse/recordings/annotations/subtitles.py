"""Transcripts as text: SRT and WebVTT, as from Zoom or WhisperX; Audacity's labels; and plain lines."""

import html
import re
from dataclasses import replace

from fairrefuse.reading.stretches import CLOCK, clock_seconds
from fairrefuse.recordings.turns import Turn

_CUE = re.compile(rf"^[ \t]*({CLOCK})\s*-->\s*({CLOCK}).*((?:\n.*\S.*)*)", re.MULTILINE)
# As Whisper and whisper.cpp print it.
_TIMED_LINE = re.compile(rf"^\[({CLOCK}) --> ({CLOCK})\](.*)", re.MULTILINE)
_LABEL = re.compile(r"(\d+\.\d+)\s+(\d+\.\d+)\s*(.*)")
_STAMP = rf"(?:[\[(]?{CLOCK}[\])]?\s*)?"
_NAMED = re.compile(rf"{_STAMP}(\w[\w .,'()/@-]{{0,40}}?)\s*{_STAMP}:(?!\d)\s*(.*)", re.DOTALL)
# WhisperX writes `[SPEAKER_00]: `, and whisper.cpp `(speaker 0)`.
_BRACKETED = re.compile(
    r"(?:\[([^\W\d][^\]]{0,40})\]:|[\[(](speaker[ _]?[\w?]+)[\])])\s*(.*)", re.DOTALL | re.I
)


def read_turns(text: str, _where: str) -> list[Turn]:
    """Any text is a transcript. One that has no times gives a turn for each line."""
    if cues := _CUE.findall(text) or _TIMED_LINE.findall(text):
        return _with_speakers([_from_cue(*cue) for cue in cues])
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    labels = [label for line in lines if (label := _LABEL.fullmatch(line))]
    if len(labels) == len(lines):
        return _with_speakers([Turn(label[3], float(label[1]), float(label[2])) for label in labels])
    return _with_speakers([Turn(line) for line in lines])


def _from_cue(start: str, end: str, words: str) -> Turn:
    voice = re.search(r"<v(?:\.\S+)? ([^>]+)>", words)
    plain = html.unescape(" ".join(re.sub(r"<[^>]*>", "", words).split()))
    return Turn(plain, clock_seconds(start), clock_seconds(end), voice[1].strip() if voice else None)


def _with_speakers(turns: list[Turn]) -> list[Turn]:
    """A leading `Name:` is a speaker if one recurs or most turns have one. It holds until the next.

    A diariser names every turn that it can, so in its files a turn without a name is nobody's.
    """
    if any(turn.speaker for turn in turns):
        return turns
    if any(marks := [_BRACKETED.fullmatch(turn.text) for turn in turns]):
        return [
            replace(turn, speaker=mark[1] or mark[2], text=mark[3]) if mark else turn
            for turn, mark in zip(turns, marks, strict=True)
        ]
    names = [_NAMED.fullmatch(turn.text) for turn in turns]
    spelled = [name[1].casefold() for name in names if name]
    if len(set(spelled)) == len(spelled) and len(spelled) < max(2, len(turns) / 2):
        return turns
    found, speaker = [], ""
    for turn, name in zip(turns, names, strict=True):
        speaker = name[1] if name else speaker
        found.append(replace(turn, speaker=speaker, text=name[2] if name else turn.text))
    return found
