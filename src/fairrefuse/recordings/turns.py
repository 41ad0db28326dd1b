"""Who speaks when, and what they say: tables of times, subtitles and plain transcripts."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.columns import ID_COLUMNS
from fairrefuse.reading.delimited import decode
from fairrefuse.reading.files import File
from fairrefuse.reading.numbers import Decimal, parse_numbers
from fairrefuse.reading.table_file import open_table, read_text

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
TRANSCRIPT_SUFFIXES = (*TABLE_SUFFIXES, ".txt", ".srt", ".vtt")
_UNITS = ("", "_time", "_s", "_sec", "_seconds", "_time_s")
_START = tuple(word + unit for word in ("start", "begin", "onset") for unit in _UNITS)
_END = tuple(word + unit for word in ("end", "stop", "offset") for unit in _UNITS)
_TEXT = ("text", "transcript", "transcription", "utterance", "value")
_SPEAKER = ("speaker", "speaker_id", "speaker_label", "speaker_name", "role", "who")
_CLOCK = r"(?:\d+:)?\d+:\d+(?:[.,]\d+)?"
_CUE = re.compile(rf"^[ \t]*({_CLOCK})\s*-->\s*({_CLOCK}).*((?:\n.*\S.*)*)", re.MULTILINE)
_STAMP = rf"(?:[\[(]?{_CLOCK}[\])]?\s*)?"
_NAMED = re.compile(rf"{_STAMP}(\w[\w .,'()/@-]{{0,40}}?)\s*{_STAMP}:(?!\d)\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Turn:
    """One stretch of speech. Times are in seconds, and None where the transcript has none."""

    text: str = ""
    start: float | None = None
    end: float | None = None
    speaker: str | None = None


def read_turns(file: File, reading: ReadingSettings, *, ordered: bool = True) -> list[Turn]:
    """One sample's transcript or segments. With `ordered`, a turn that ends before it starts is refused."""
    if file.name.lower().endswith(TABLE_SUFFIXES):
        return _from_table(_open_table(file, reading), file.where, reading.decimal, ordered=ordered)
    text = "\n".join(decode(read_text(file, reading.encoding), file.where).splitlines())
    if cues := _CUE.findall(text):
        return _with_speakers([_from_cue(*cue) for cue in cues])
    return _with_speakers([Turn(line.strip()) for line in text.split("\n") if line.strip()])


def read_turns_by_sample(file: File, reading: ReadingSettings) -> dict[str, list[Turn]]:
    """One table for all samples."""
    table = _open_table(file, reading)
    others = table.columns.drop(find_column(table.columns, *_SPEAKER) or [])
    if not (ids := find_column(others, reading.id_column, *ID_COLUMNS)):
        raise FairReFuseError(f"{file.where} has no column `{reading.id_column}`. Add each row's sample.")
    if len(unnamed := table.index[table[ids] == ""]):
        raise FairReFuseError(f"{file.where}, line {unnamed[0]}, has no `{ids}`. Fill it in.")
    by_sample: dict[str, list[Turn]] = {}
    for sample_id, turn in zip(table[ids], _from_table(table, file.where, reading.decimal), strict=True):
        by_sample.setdefault(sample_id, []).append(turn)
    return by_sample


def _open_table(file: File, reading: ReadingSettings) -> pd.DataFrame:
    table = open_table(file, (*_START, *_TEXT), encoding=reading.encoding)
    # Between tabs, speech is usually not quoted, and a quotation mark may stand alone.
    unquoted = table.separator == "\t" and b'"' not in table.data[: table.start]
    return (replace(table, quote="\0") if unquoted else table).text()


def _from_table(table: pd.DataFrame, where: str, decimal: Decimal, *, ordered: bool = True) -> list[Turn]:
    start, end, text, speaker = (
        find_column(table.columns, *names) for names in (_START, _END, _TEXT, _SPEAKER)
    )
    fields = {
        name: table[column].tolist() for name, column in (("text", text), ("speaker", speaker)) if column
    }
    if start and end:
        cells = pd.concat([table[start], table[end]])
        clock = cells.str.fullmatch(_CLOCK).to_numpy(dtype=bool)
        seconds = parse_numbers(
            cells.mask(clock, "0"), lambda cell: f"{where}, line {cells.index[cell]}", decimal=decimal
        ).copy()
        seconds[clock] = [_seconds(cell) for cell in cells[clock]]
        times = seconds.reshape(2, -1)
        if len(faulty := table.index[~np.isfinite(times).all(axis=0) | (ordered & (times[0] > times[1]))]):
            raise FairReFuseError(
                f"{where}, line {faulty[0]}, needs a start, and an end after it. Correct it."
            )
        fields |= {"start": times[0].tolist(), "end": times[1].tolist()}
    elif not text:
        raise FairReFuseError(
            f"{where} needs the columns `start` and `end`, or `text`, but has {abridge(table.columns)}. "
            "Rename them."
        )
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
    """[turn, 2]: the start and end of each turn that has times."""
    return np.reshape([(turn.start, turn.end) for turn in turns if turn.start is not None], (-1, 2))
