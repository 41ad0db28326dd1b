"""The usual names of the columns that are not features. `table` and `audit` share them."""

import re
from collections.abc import Collection
from itertools import takewhile

import pandas as pd

from fairrefuse.base.names import find_column, name_key
from fairrefuse.reading.numbers import YES_NO, is_missing

_PEOPLE = ("person", "participant", "subject", "patient", "speaker", "respondent", "actor", "subj")
PERSON_COLUMNS = (*(f"{noun}_id" for noun in (*_PEOPLE, "user")), *_PEOPLE, "pid")
ID_COLUMNS = ("sample_id", "file", "filename", "clip", "record_id", "id", *PERSON_COLUMNS, "study_id", "seqn")
ID_COLUMNS += ("response_id", "name")
TIME_COLUMNS = ("time", "timestamp", "datetime", "time_s", "time_sec", "time_seconds", "frameTime")
# These order a sample's rows where nothing better does, and are ordinary columns otherwise.
ORDER_COLUMNS = ("seconds", "date", "day", "redcap_repeat_instance", "repeat_instance")
EVENT_COLUMNS = ("redcap_event_name", "event_name", "redcap_repeat_instance", "repeat_instance")

_FEWEST_PEOPLE = 5
_QUALTRICS = re.compile(
    "(start|end|recorded)date|status|ipaddress|progress|durationinseconds|finished|responseid|recipient.*"
    "|external(data)?reference|location(latitude|longitude)|distributionchannel|userlanguage|qrecaptchascore"
)
_REDCAP = re.compile(
    "redcap.+|(eventname|repeatinstrument|repeatinstance|surveyidentifier)|.*complete[0-9]*|.+timestamp[0-9]*"
)
# A bare `weight` is a body's.
_DESIGN = re.compile(
    "(survey|sampl(e|ing)|design|final|person|analysis|poststrat[a-z]*|replicate|ip|p)(weights?|wgt|wt)[0-9]*"
    "|(weight|wgt|wt)(final|survey|sample)|wt[a-z0-9]*[248]yr|wtdr(d1|2d)|wt(int|mec)prp|llcpwt|wtfa[as]?a?"
    "|(sdmv|p)?psu|sdmvstra|ststr|strat(um|a)"
)
_UNITS = (("month", "mon", "mm"), ("day", "dd"), ("hour", "hh"), ("minute",), ("second",))


def person_column(table: pd.DataFrame, other_than: Collection[str] = ()) -> str | None:
    """The first column with a usual name for people. `patient` may instead say who is one."""
    for name in PERSON_COLUMNS:
        if (column := find_column(table.columns, name)) and column not in other_than:
            values = set(table[column][~is_missing(table[column])].str.casefold())
            if name.endswith("id") or (len(values) >= _FEWEST_PEOPLE and not values <= YES_NO.keys()):
                return column
    return None


def is_remarks(column: str) -> bool:
    return bool(re.fullmatch(r"(.*[\W_])?(remarks?|notes?|comments?|text)([\W_].*)?", column, re.IGNORECASE))


def is_qualtrics(columns: Collection[str]) -> bool:
    return bool(find_column(columns, "ResponseId") and find_column(columns, "StartDate", "RecordedDate"))


def is_redcap(columns: Collection[str]) -> bool:
    marks = ("record_id", "redcap_event_name", "redcap_repeat_instance", "repeat_instance", "Complete?")
    return bool(find_column(columns, *marks)) or any(name.startswith("redcap_") for name in columns)


def bookkeeping(columns: Collection[str]) -> list[str]:
    """What a survey tool adds to its exports, and the weights and strata of a survey's design."""
    pattern = _QUALTRICS if is_qualtrics(columns) else _REDCAP if is_redcap(columns) else None
    return [
        name
        for name in columns
        if _DESIGN.fullmatch(name_key(name)) or (pattern and pattern.fullmatch(name_key(name)))
    ]


def date_parts(columns: Collection[str]) -> list[str]:
    """The columns of a year, a month and a day, then of any hour, minute and second. Empty without all three.

    They may share a prefix or a suffix, as in `visit_year`. A date of birth is not a row's time.
    """
    for year in columns:
        found = re.fullmatch(r"(|.*[\W_])(year|yr|yyyy)(|[\W_].*)", year, re.IGNORECASE)
        if found and not re.search("birth|born|dob", year, re.IGNORECASE):
            parts = (
                find_column(columns, *(found[1] + name + found[3] for name in names)) for names in _UNITS
            )
            if len(rest := list(takewhile(bool, parts))) >= 2:
                return [year, *filter(None, rest)]
    return []
