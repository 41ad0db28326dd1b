"""The `reading` block: the user's own word on how a source's files are read."""

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from fairrefuse.config.types import (
    Amount,
    Distinct,
    Duration,
    Name,
    Natural,
    Settings,
    Share,
    Word,
    seconds_in,
)


def _increasing(numbers: list[float]) -> list[float]:
    if any(low >= high for low, high in pairwise(numbers)):
        raise ValueError("the numbers should increase")
    return numbers


def _text_encoding(name: str) -> str:
    try:
        b"    ".decode(name, "ignore")
    except (LookupError, ValueError):
        raise ValueError("it should be a text encoding, such as utf-8, cp1252 or utf-16") from None
    return name


def _some_time(duration: str) -> str:
    if not seconds_in(duration):
        raise ValueError("a window needs some length")
    return duration


def _time_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError("it should be a time zone, such as Europe/Berlin or UTC") from None
    return name


Increasing = Annotated[list[float], Field(min_length=1), AfterValidator(_increasing)]
Rate = Annotated[Amount, Field(ge=1e-6, le=1000)]


class ReadingSettings(Settings):
    subjects_file: str | None = None
    """The table of labels and groups. `null`: one with a usual name."""
    id_column: str = "sample_id"
    """The column of the samples' ids."""
    person_column: str | None = None
    """The column that says whose each sample is. `null`: one with a usual name."""
    visit_column: str | None = None
    """The column that tells a person's samples apart, where they have no ids of their own. `null`: a visit or
    a date, if ids repeat."""
    modality_columns: dict[Name, list[Word]] = {}
    """Modalities made of some columns of a table, by name or shell pattern, as in `{sleep: [bed*, naps]}`."""
    text_model: str | None = None
    """The sentence model for a modality whose columns are free text: a hub name or a folder."""
    long_columns: Annotated[list[Word], Field(min_length=2, max_length=2)] | None = None
    """In a long table, the column that says what was measured and that of its value. `null`: usual names."""
    label_column: str = "label"
    """The column of labels or scores."""
    label_items: list[Word] = []
    """A questionnaire's items, whose sum is the score, in place of `label_column`. Give names or shell
    patterns, such as `phq[1-9]`."""
    reversed_items: list[Word] = []
    """Those of the items that score in reverse."""
    prorate: Natural = 0
    """How many items may be unanswered. The score is then scaled up from the others."""
    positive_label: Word | None = None
    """The label that means depressed."""
    cutoff: Amount | None = None
    """The lowest score that counts as depressed. The DAIC corpora default to 10."""
    score_range: Annotated[Increasing, Field(min_length=2, max_length=2)] | None = None
    """The lowest and highest possible score. `null`: the instrument's, or 0 and more."""
    groups: dict[Word, dict[Word, Word | None]] = {}
    """Names for coded groups, by column. An example is `{sex: {1: male, 2: female, 9: null}}`."""
    female_code: str | None = None
    """Which of two numbers means female. `null`: codes are group names, except in DAIC-WOZ."""
    bands: dict[Word, Increasing] = {}
    """Bands for a numeric attribute. Give the lowest number of each band after the first, as in
    `{age: [40, 60]}`."""
    missing: list[Word] = []
    """Codes for missing values: `CODE` in every column, or `COLUMN=CODE`."""
    not_missing: list[Word] = []
    """Values that only look like missing codes: `VALUE` or `COLUMN=VALUE`."""
    categories: list[Word] = []
    """Features whose values are categories, whatever they hold."""
    ignore: list[Word] = []
    """Columns, sheets and files to leave unused. `*` is any text."""
    keep: list[Word] = []
    """Columns to use though a check sets them aside. `*` is any text. The report names them."""
    accept: list[Word] = []
    """Kinds of finding that should not stop the run. The report names them."""
    where: dict[Word, Word] = {}
    """Keep only the rows with these values, as of one REDCap event. It applies to each table that has the
    column."""
    time_column: str | None = None
    """The column that orders a sample's rows. `null`: one with a usual name."""
    time_format: str | None = None
    """How times are written. Give a `strptime` format such as `%d/%m/%Y %H:%M`, or days or seconds."""
    label_time: str | None = None
    """The column that says when each label was taken."""
    window: Annotated[Duration, AfterValidator(_some_time)] | None = None
    """The stretch before its label that a sample sees. With dates, `14d` is the label's day and the 13
    before it."""
    gap: Duration | None = None
    """The time from a window's end to its label, as in `7d`. It makes the model a forecast."""
    time_zone: Annotated[str, AfterValidator(_time_zone)] | None = None
    """Where the study took place, as in `Europe/Berlin`. It lines up times in UTC with local ones."""
    usual_level: bool = False
    """Add each feature's difference from that person's own earlier mean."""
    trim_padding: bool = False
    """Cut rows of zeros from both ends of every recording, also where they are not clearly padding."""
    encoding: Annotated[str, AfterValidator(_text_encoding)] = "utf-8"
    """The encoding of text tables, such as cp1252."""
    decimal: Literal["auto", "point", "comma"] = "auto"
    """The decimal mark: auto, point or comma."""
    label_rule: Literal["score", "flag"] = "score"
    """Where the DAIC corpora's labels come from: score, or the binary flag."""
    audio_features: Distinct[Name] = []
    """A corpus's sets of audio features. `[]`: the source's default."""
    visual_features: Distinct[Name] = []
    """A corpus's sets of visual features. `[]`: the source's default."""
    rate: Rate = 1.0
    """The most frames a second. Faster ones are averaged."""
    array_rate: Rate = 1.0
    """Rows a second in files without times."""
    min_confidence: Share = 0.7
    """Faces that were found with less confidence are masked."""
    participant_only: bool = True
    """Keep only the participant's turns in DAIC-WOZ."""
    gender_file: Path = Path("gender.csv")
    """For LMVD, your table of sample_id and gender. It is absolute, or relative to `data.path`."""
    strict: bool = False
    """Stop instead of leaving out a sample or an unreadable file."""
