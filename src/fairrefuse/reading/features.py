"""A table's columns into features: which to leave unused, and how words become numbers.

Yes and No are 1 and 0. A category gives a feature `column=level` for each of its levels.
"""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import matching, name_key, named
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.cohort.ids import loose_id
from fairrefuse.config import Params
from fairrefuse.reading import opensmile
from fairrefuse.reading.columns import ID_COLUMNS, bookkeeping, date_parts, is_remarks
from fairrefuse.reading.multiple_choice import INCLUDES, choices_in, is_multiple_choice
from fairrefuse.reading.numbers import MISSING, NOT_A_NUMBER, YES_NO, is_missing
from fairrefuse.reading.questionnaire import label_columns
from fairrefuse.reading.table import Columns
from fairrefuse.reading.times import are_dates

MOST_LEVELS, MOST_NAMED_LEVELS = 20, 200
# A model lists its features by name, so a value that few people have must not become one.
LEAST_SAMPLES_A_LEVEL = FEWEST_IN_A_GROUP
ASKED, DESCRIBES = "as you asked", "describes the person"
DATES, FREE_TEXT, WITH_UNITS = "dates or durations", "free text", "numbers mixed with text"
SERIAL = "an id or a serial number"
# The parameter that brings back a column that is unused for each reason.
PARAMETERS = {ASKED: "reading.ignore", FREE_TEXT: "reading.categories", SERIAL: "reading.keep"}
# Such as beep_id, sentBeepId and "Serial No". They are handed out in the order of enrolment.
_SERIAL_NAME = re.compile(r"[a-z0-9](Id|ID)$|(?i:[\W_]id$|(^|[\W_])serial([\W_]?(no|nr|num|number))?$)")
# Spellings that no row's time is read from, such as 2024-01, 2024-W05, 20240131T0900 and 31JAN2024.
_OTHER_DATES = (
    r"^(?:19|20)[0-9]{2}(?:[-/][01][0-9]$|-?[wq][0-9]|[01][0-9][0-3][0-9][t_ ])|^[01]?[0-9]/20[0-9]{2}$"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}[^a-z]*(?:19|20)[0-9]{2}"
)


def describing_columns(params: Params) -> list[str]:
    """The columns that describe the person. A modality that repeats one is not trained on it."""
    chosen = [params.reading.label_column, params.reading.person_column, params.data.attribute]
    return ["label", "person_id", "split", *filter(None, chosen)]


def unused_by_name(columns: Sequence[str], params: Params) -> dict[str, str]:
    """Those of a table's columns whose names show that they are no features, each with the reason."""
    describing = set(map(name_key, describing_columns(params)))
    ids = set(map(name_key, (*ID_COLUMNS, params.reading.id_column, "frame")))
    reasons = dict.fromkeys(bookkeeping(columns), "the survey tool's own")
    wanted = {*matching(columns, params.reading.keep), *named(columns, params.reading.categories)}
    reasons |= {name: SERIAL for name in columns if _SERIAL_NAME.search(name) and name not in wanted}
    reasons |= {name: "an id or a row's number" for name in columns if name_key(name) in ids}
    if opensmile.wrote(columns):
        reasons |= dict.fromkeys(opensmile.not_features(columns), "openSMILE's own")
    reasons |= dict.fromkeys(date_parts(columns), DATES)
    reasons |= {name: DESCRIBES for name in columns if name_key(name) in describing}
    reasons |= dict.fromkeys(label_columns(columns, params.reading), DESCRIBES)
    return reasons | dict.fromkeys(named(columns, params.reading.ignore), ASKED)


def infer_features(
    columns: Sequence[str], text: Mapping[str, pd.Series], categories: Collection[str]
) -> tuple[list[str], dict[str, str]]:
    """The features that some columns give, and the reason for each column that gives none.

    Args:
        columns: In the table's order.
        text: The cells of those that are not numbers, with a value given once for each sample that has it.
        categories: Those that the user calls categories.
    """
    features, unused = [], {}
    for name in columns:
        if name not in text:
            features.append(name)
            continue
        filled = text[name][~is_missing(text[name])]
        counts = filled.value_counts().rename(_level).groupby(level=0).sum()
        if name not in categories and is_multiple_choice(filled):
            counts = filled.map(choices_in).explode().map(_level).value_counts().add_prefix(INCLUDES)
        elif name in categories and len(counts):
            _refuse_many_levels(name, len(counts))
        elif set(counts.index) <= YES_NO.keys() and (len(counts) != 1 or not is_remarks(name)):
            features.append(name)
            continue
        elif reason := _why_no_category(name, filled, len(counts)):
            unused[name] = reason
            continue
        if levels := sorted(counts.index[counts >= LEAST_SAMPLES_A_LEVEL]):
            features += [f"{name}={level}" for level in levels]
        else:
            unused[name] = f"no value has {LEAST_SAMPLES_A_LEVEL} samples"
    # A stored table keeps the name `time` for the times of a sequence.
    return ["Time" if name == "time" else name for name in features], unused


def _refuse_many_levels(name: str, levels: int) -> None:
    if levels > MOST_NAMED_LEVELS:
        raise FairReFuseError(
            f"`reading.categories` lists `{name}`, which has {levels:,} values. "
            f"A category has {MOST_NAMED_LEVELS} at most."
        )


def _why_no_category(name: str, filled: pd.Series, levels: int) -> str | None:
    if are_dates(filled) or (
        len(filled) and filled[:200].str.contains(_OTHER_DATES, case=False).mean() > 0.5
    ):
        return DATES
    if is_remarks(name):
        return FREE_TEXT
    if levels <= min(MOST_LEVELS, len(filled) / 2):
        return None
    return WITH_UNITS if filled.str.match(r"\W{0,2}[0-9]").mean() > 0.3 else FREE_TEXT


def once_a_sample(text: pd.DataFrame, samples: np.ndarray) -> dict[str, pd.Series]:
    """Each column's values, with those that repeat within a sample given once."""
    return {
        name: text[name][~pd.DataFrame({"cell": text[name], "sample": samples}).duplicated()] for name in text
    }


@dataclass(frozen=True)
class Encoding:
    """Which columns of one table give a plan's features.

    Args:
        columns: Those that give any, in the table's order.
        levels: The levels of each category among them. The others are numbers, or Yes and No.
    """

    columns: Sequence[str]
    levels: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, features: Sequence[str], columns: Sequence[str]) -> Self:
        """Letter case is ignored, unless the table also has the feature's exact name."""
        exact = set(features) & set(columns)
        direct = {name.casefold() for name in columns}
        respelled = {name.casefold() for name in features if name not in exact}
        encoded = [name for name in features if "=" in name and name.casefold() not in direct]
        used, levels = [], {}
        for name in columns:
            start = f"{name}=".casefold()
            if name in exact or name.casefold() in respelled:
                used.append(name)
            elif own := [
                feature[len(start) :] for feature in encoded if feature.casefold().startswith(start)
            ]:
                used.append(name)
                levels[name] = own
        return cls(used, levels)

    def apply(self, table: Columns, where: str) -> tuple[tuple[str, ...], np.ndarray]:
        """The features' names, and their values as [row, feature]."""
        place = {name: index for index, name in enumerate(table.numeric)}
        if all(name in place for name in self.columns):
            names, values = list(self.columns), table.values
            if names != list(table.numeric):
                values = values[:, [place[name] for name in names]]
        else:
            features: dict[str, np.ndarray] = {}
            for name in self.columns:
                if name in place:
                    features[name] = table.values[:, place[name]]
                elif name in self.levels:
                    features |= _indicators(table.text[name], self.levels[name])
                else:
                    features[name] = _yes_or_no(table.text[name], where)
            names, values = list(features), np.array(list(features.values())).T
        return tuple("Time" if name == "time" else name for name in names), values

    def with_other_values(self, table: Columns) -> list[str]:
        """The categories that hold a value which is none of their levels."""
        return [
            name
            for name, levels in self.levels.items()
            if {level for cell in table.text[name].unique() for level in _levels_in(cell, levels)}
            - MISSING
            - set(map(_level, levels))
        ]


def _indicators(cells: pd.Series, levels: Sequence[str]) -> dict[str, np.ndarray]:
    codes, spellings = pd.factorize(cells)
    given = [_levels_in(cell, levels) for cell in spellings]
    absent = np.array([own <= MISSING for own in given], dtype=bool)
    return {
        f"{cells.name}={level}": np.where(absent, np.nan, [_level(level) in own for own in given])[codes]
        for level in levels
    }


def _levels_in(cell: str, levels: Sequence[str]) -> set[str]:
    """A cell's level or, if `levels` are those of a multiple choice, one for each of its answers."""
    if all(level.startswith(INCLUDES) for level in levels) and _level(cell) not in MISSING:
        return {INCLUDES + _level(choice) for choice in choices_in(cell)}
    return {_level(cell)}


def _level(cell: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", cell).split())
    return loose_id(words if words.lower() in MISSING else words.removesuffix("."))


def _yes_or_no(cells: pd.Series, where: str) -> np.ndarray:
    values = cells.str.lower().map(YES_NO)
    if len(faulty := cells[values.isna() & ~is_missing(cells)]):
        raise FairReFuseError(f"{where}, column `{cells.name}`: {faulty.iloc[0][:40]!r} {NOT_A_NUMBER}")
    return values.to_numpy(dtype=np.float64)
