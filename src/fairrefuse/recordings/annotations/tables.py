"""Tables with a row for each turn, as a lab, ELAN, audformat or Whisper writes them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, named
from fairrefuse.base.wording import abridge
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.columns import ID_COLUMNS
from fairrefuse.reading.files import File
from fairrefuse.reading.numbers import Decimal
from fairrefuse.reading.stretches import DURATION, END, FILE, START, read_spans, read_stretches
from fairrefuse.reading.table_file import open_table
from fairrefuse.recordings.turns import Turn

_TEXT = ("text", "transcript", "transcription", "utterance", "value", "annotation")
_SPEAKER = ("speaker", "speaker_id", "speaker_label", "speaker_name", "role", "who", "tier", "tier_name")
_MOST_SPEAKERS = 8
# Nobody speaks this slowly. Whisper's TSV and whisper.cpp's CSV are in milliseconds, and do not say so.
_MOST_SECONDS_A_WORD = 50


def read_turns(file: File, reading: ReadingSettings, *, ordered: bool) -> list[Turn]:
    return _from_table(_open(file, reading), file.where, reading.decimal, ordered=ordered)


def read_by_sample(file: File, reading: ReadingSettings) -> dict[str, list[Turn]]:
    """One table for all samples."""
    table = _open(file, reading)
    ids = _ids(table, file.where, reading, other_than=find_column(table.columns, *_SPEAKER))
    turns = _from_table(table.drop(columns=ids.name), file.where, reading.decimal)
    by_sample: dict[str, list[Turn]] = {}
    for sample_id, turn in zip(ids, turns, strict=True):
        by_sample.setdefault(sample_id, []).append(turn)
    return by_sample


def read_participants(file: File, reading: ReadingSettings) -> dict[str, list[str]]:
    """By sample, the participant's names, from a table with a row for each recording or name."""
    table = _open(file, reading, anchors=(*_SPEAKER, "participant"))
    if not (column := find_column(table.columns, *_SPEAKER, "participant")):
        raise FairReFuseError(f"{file.where} has no column `speaker`. Add each recording's participant.")
    ids = _ids(table, file.where, reading, other_than=column)
    return {key: names.tolist() for key, names in table[column][table[column] != ""].groupby(ids)}


def read_sample_stretches(
    file: File, reading: ReadingSettings, *, described: bool = False
) -> pd.DataFrame | None:
    """As `read_stretches`. With `described`, only if two more columns give a label and a group."""
    table = _open(file, reading)
    of_turns = named(table.columns, [*FILE, *START, *END, *DURATION, *_SPEAKER, *_TEXT, "sample_id"])
    if described and len(table.columns) - len(of_turns) < 2:
        return None
    return read_stretches(table, file.where, reading.decimal)


def _open(file: File, reading: ReadingSettings, anchors: tuple[str, ...] = (*START, *_TEXT)) -> pd.DataFrame:
    table = open_table(file, anchors, encoding=reading.encoding)
    # Between tabs, speech is usually not quoted, and a quotation mark may stand alone.
    unquoted = table.separator == "\t" and b'"' not in table.data[: table.start]
    return (replace(table, quote="\0") if unquoted else table).text()


def _ids(table: pd.DataFrame, where: str, reading: ReadingSettings, other_than: str | None) -> pd.Series:
    if not (
        column := find_column(table.columns.drop(other_than or []), reading.id_column, *ID_COLUMNS, *FILE)
    ):
        raise FairReFuseError(f"{where} has no column `{reading.id_column}`. Add each row's sample.")
    if len(unnamed := table.index[table[column] == ""]):
        raise FairReFuseError(f"{where}, line {unnamed[0]}, has no `{column}`. Fill it in.")
    return table[column]


def _from_table(table: pd.DataFrame, where: str, decimal: Decimal, *, ordered: bool = True) -> list[Turn]:
    text, spans = find_column(table.columns, *_TEXT), read_spans(table, where, decimal, ordered=ordered)
    if spans is None and not text:
        raise FairReFuseError(
            f"{where} needs the columns `start` and `end`, or `text`, but has {abridge(table.columns)}. "
            "Rename them."
        )
    columns = {"text": text, "speaker": _speaker_column(table)}
    fields = {name: table[column].tolist() for name, column in columns.items() if column}
    if spans is not None:
        if text and _in_milliseconds(spans, table[text]):
            spans = spans / 1000
        fields |= {"start": spans[:, 0].tolist(), "end": spans[:, 1].tolist()}
    return [Turn(**dict(zip(fields, row, strict=True))) for row in zip(*fields.values(), strict=True)]


def _speaker_column(table: pd.DataFrame) -> str | None:
    """Under another name, it is any column of a few words that recur. Ignoring it would use everyone."""
    if column := find_column(table.columns, *_SPEAKER):
        return column
    for column in table.columns.drop(named(table.columns, [*START, *END, *DURATION, *_TEXT])):
        names = table[column][table[column] != ""]
        if 2 <= names.nunique() <= min(_MOST_SPEAKERS, len(names) - 1) and names.str.match(r"[^\W\d]").all():
            return column
    return None


def _in_milliseconds(spans: np.ndarray, texts: pd.Series) -> bool:
    """A word is counted as five characters, so that text without spaces counts too."""
    words = (texts.str.len().to_numpy() / 5).clip(1)
    whole = len(spans) and np.isfinite(spans).all() and not (spans % 1).any()
    return bool(whole and np.median((spans[:, 1] - spans[:, 0]) / words) > _MOST_SECONDS_A_WORD)
