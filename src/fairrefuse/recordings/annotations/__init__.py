"""Files that say who speaks when, and what they say, as turns. Each module reads one family of formats."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.delimited import decode
from fairrefuse.reading.files import File
from fairrefuse.reading.table_file import read_text
from fairrefuse.recordings.annotations import rttm, subtitles, tables, tiers, whisper
from fairrefuse.recordings.turns import Turn, with_labels_as_speakers

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet")
_TEXT_FORMATS: dict[str, Callable[[str, str], list[Turn]]] = {
    ".textgrid": tiers.read_textgrid,
    ".rttm": rttm.read_turns,
    ".json": whisper.read_turns,
    **dict.fromkeys([".txt", ".srt", ".vtt", ".lab"], subtitles.read_turns),
}
TRANSCRIPT_SUFFIXES = (*TABLE_SUFFIXES, *_TEXT_FORMATS, ".eaf")
# Tools write one transcript in several formats. Those that come first hold the most.
_PREFERRED = (
    (".eaf",),
    (".textgrid",),
    (".vtt",),
    (".srt",),
    TABLE_SUFFIXES,
    (".json",),
    (".lab",),
    (".txt",),
)


def preference(suffix: str, *, words: bool) -> int:
    """The lowest is read, among a sample's files. RTTM has the surest speakers, and no words."""
    ranks = (rank for rank, suffixes in enumerate(_PREFERRED) if suffix.lower() in suffixes)
    return next(ranks, len(_PREFERRED) if words else -1)


def read_turns(file: File, reading: ReadingSettings, *, ordered: bool = True) -> list[Turn]:
    """One sample's transcript or segments. With `ordered`, a row that ends before it starts is refused."""
    suffix = "." + file.name.lower().rpartition(".")[2]
    if suffix in TABLE_SUFFIXES:
        turns = tables.read_turns(file, reading, ordered=ordered)
    elif suffix == ".eaf":
        turns = tiers.read_elan(file.read(), file.where)
    else:
        turns = _TEXT_FORMATS.get(suffix, subtitles.read_turns)(_text(file, reading), file.where)
    return with_labels_as_speakers(turns)


def read_turns_by_sample(file: File, reading: ReadingSettings) -> dict[str, list[Turn]]:
    """One table or RTTM file for all samples, by their ids as it spells them."""
    name = file.name.lower()
    if name.endswith(".rttm"):
        return rttm.read_by_sample(_text(file, reading), file.where)
    if not name.endswith((*TABLE_SUFFIXES, ".txt")):
        raise FairReFuseError(f"{file.where} is of one recording. Name the folder that has a file for each.")
    return {
        key: with_labels_as_speakers(turns) for key, turns in tables.read_by_sample(file, reading).items()
    }


def _text(file: File, reading: ReadingSettings) -> str:
    """Praat saves any text that is not ASCII as UTF-16."""
    from_praat = file.name.lower().endswith(".textgrid") and file.read().startswith(
        (BOM_UTF16_BE, BOM_UTF16_LE)
    )
    return "\n".join(
        decode(read_text(file, "utf-16" if from_praat else reading.encoding), file.where).splitlines()
    )
