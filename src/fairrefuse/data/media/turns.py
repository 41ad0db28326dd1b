"""Who speaks when, and what they say: tables of times, subtitles and plain transcripts."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.formats.delimited import abridge, decode, find_column, find_header
from fairrefuse.data.formats.files import File
from fairrefuse.data.formats.numbers import parse_numbers

TABLE_SUFFIXES = (".csv", ".tsv")
TRANSCRIPT_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".srt", ".vtt")
_START = ("start", "start_time", "begin", "begin_time", "onset")
_END = ("end", "end_time", "stop", "stop_time", "offset")
_TEXT = ("text", "transcript", "utterance", "value")
_SPEAKER = ("speaker", "role")
_CLOCK = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_CUE = re.compile(rf"^[ \t]*({_CLOCK})\s*-->\s*({_CLOCK}).*((?:\n.*\S.*)*)", re.MULTILINE)
_STAMP = rf"(?:[\[(]?{_CLOCK}[\])]?\s*)?"
_NAMED = re.compile(rf"{_STAMP}(\w[\w .'-]{{0,30}}?)\s*{_STAMP}:(?!\d)\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Turn:
    """One stretch of speech. Times are in seconds, and None where the transcript has none."""

    text: str = ""
    start: float | None = None
    end: float | None = None
    speaker: str | None = None


def read_turns(file: File, *, ordered: bool = True) -> list[Turn]:
    """One sample's transcript or segments. With `ordered`, a turn that ends before it starts is refused."""
    if file.name.lower().endswith(TABLE_SUFFIXES):
        return _from_table(_open_table(file), file.where, ordered=ordered)
    text = "\n".join(decode(file.read(), file.where).splitlines())
    if cues := _CUE.findall(text):
        return _with_speakers([_from_cue(*cue) for cue in cues])
    return _with_speakers([Turn(line.strip()) for line in text.split("\n") if line.strip()])


def read_turns_by_sample(file: File, id_columns: Sequence[str]) -> dict[str, list[Turn]]:
    """One table for all samples."""
    table = _open_table(file)
    if not (ids := find_column(table.columns, *id_columns)):
        raise FairReFuseError(f"{file.where} has no column `{id_columns[0]}`. Add each row's sample.")
    by_sample: dict[str, list[Turn]] = {}
    for sample_id, turn in zip(table[ids], _from_table(table, file.where), strict=True):
        by_sample.setdefault(sample_id, []).append(turn)
    return by_sample


def _open_table(file: File) -> pd.DataFrame:
    if not (table := find_header(file.read(), file.where, (*_START, *_TEXT))):
        raise FairReFuseError(f"{file.where} has no column `start` or `text`. Name its columns.")
    # Between tabs, speech is usually not quoted, and a quotation mark may stand alone.
    unquoted = table.separator == "\t" and b'"' not in table.data[: table.start]
    return (replace(table, quote="\0") if unquoted else table).text()


def _from_table(table: pd.DataFrame, where: str, *, ordered: bool = True) -> list[Turn]:
    start, end, text, speaker = (find_column(table.columns, *it) for it in (_START, _END, _TEXT, _SPEAKER))
    fields = {
        name: table[column].tolist() for name, column in (("text", text), ("speaker", speaker)) if column
    }
    if start and end:
        cells = pd.concat([table[start], table[end]])
        clock = cells.str.fullmatch(_CLOCK).to_numpy(dtype=bool)
        seconds = parse_numbers(
            cells.mask(clock, "0"), lambda cell: f"{where}, line {cells.index[cell]}"
        ).copy()
        seconds[clock] = [_seconds(cell) for cell in cells[clock]]
        times = seconds.reshape(2, -1)
        if len(faulty := table.index[np.isnan(times).any(axis=0) | (ordered & (times[0] > times[1]))]):
            raise FairReFuseError(
                f"{where}, line {faulty[0]}, needs a start, and an end after it. Correct it."
            )
        fields |= {"start": times[0].tolist(), "end": times[1].tolist()}
    elif not text:
        raise FairReFuseError(f"{where} has no column `end`. Add it, in seconds.")
    return [Turn(**dict(zip(fields, row, strict=True))) for row in zip(*fields.values(), strict=True)]


def _seconds(clock: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(clock.replace(",", ".").split(":")[::-1]))


def _from_cue(start: str, end: str, words: str) -> Turn:
    voice = re.search(r"<v(?:\.\S+)? ([^>]+)>", words)
    plain = html.unescape(" ".join(re.sub(r"<[^>]*>", "", words).split()))
    return Turn(plain, _seconds(start), _seconds(end), voice[1].strip() if voice else None)


def _with_speakers(turns: list[Turn]) -> list[Turn]:
    """A leading `Name:` is a speaker if one recurs or most turns have one. It holds until the next."""
    names = [_NAMED.fullmatch(turn.text) for turn in turns]
    spelled = [name[1].casefold() for name in names if name]
    recur = len(set(spelled)) < len(spelled) or len(spelled) >= max(2, len(turns) / 2)
    if any(turn.speaker for turn in turns) or not recur:
        return turns
    found, speaker = [], ""
    for turn, name in zip(turns, names, strict=True):
        speaker = name[1] if name else speaker
        found.append(replace(turn, speaker=speaker, text=name[2] if name else turn.text))
    return found


def split_by_speaker(
    turns: Sequence[Turn], speaker: str | None, sample_id: str, where: str
) -> tuple[list[Turn], list[Turn]]:
    """The participant's turns, and everyone else's. The participant is `speaker`, or has the sample's id."""
    speakers = sorted({turn.speaker for turn in turns if turn.speaker})
    if speaker is None or not speakers:
        return list(turns), []
    names = {speaker.casefold(), sample_id.casefold()}
    own = [turn for turn in turns if (turn.speaker or "").casefold() in names]
    if not own:
        raise FairReFuseError(
            f"{where} has no turn of {speaker!r}, only of {abridge(speakers, 6)}. "
            "Name the participant in the modality's `speaker`, or set that to null to use everyone."
        )
    return own, [turn for turn in turns if (turn.speaker or "").casefold() not in names]


def segments_of(kept: np.ndarray, dropped: np.ndarray) -> list[tuple[float, float]]:
    """The times in a `kept` interval and in no `dropped` one, as intervals in order and apart."""
    edges = np.unique(np.concatenate([kept.ravel(), dropped.ravel()]))
    middles = (edges[:-1] + edges[1:]) / 2

    def covered(intervals: np.ndarray) -> np.ndarray:
        started, stopped = (np.searchsorted(np.sort(side), middles) for side in intervals.T)
        return started > stopped

    changes = np.flatnonzero(np.diff(covered(kept) & ~covered(dropped), prepend=False, append=False))
    return [(start, end) for start, end in edges[changes].reshape(-1, 2).tolist()] if len(edges) else []


def intervals(turns: Sequence[Turn]) -> np.ndarray:
    return np.reshape([(turn.start, turn.end) for turn in turns if turn.start is not None], (-1, 2))
