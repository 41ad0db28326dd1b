"""Columns of text into features. Yes and No are 1 and 0, and a category is a column `name=level` a level."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.cohort.ids import loose_id
from fairrefuse.reading.columns import is_remarks
from fairrefuse.reading.numbers import MISSING, NOT_A_NUMBER, YES_NO, is_missing
from fairrefuse.reading.times import are_dates
from fairrefuse.reading.typed_table import TypedTable

MOST_LEVELS, MOST_NAMED_LEVELS = 20, 200
# A model lists its features by name, so a value that few people have must not become one.
LEAST_SAMPLES_A_LEVEL = FEWEST_IN_A_GROUP
DATES, FREE_TEXT, WITH_UNITS = "dates or durations", "free text", "numbers mixed with text"


@dataclass(frozen=True)
class Encoding:
    """Any other column is numbers, or Yes and No."""

    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    unused: Mapping[str, str] = field(default_factory=dict)  # each with its reason
    pooled: Collection[str] = ()  # categories whose rare values count as none of the levels

    @classmethod
    def learn(cls, text: Mapping[str, pd.Series], categories: Collection[str]) -> Self:
        """Each column of `text` lists a sample's value once. `categories` are so on the user's word."""
        levels, unused = {}, {}
        for name, cells in text.items():
            filled = cells[~is_missing(cells)]
            found = sorted(set(map(_level, filled.unique())))
            if name in categories and found:
                if len(found) > MOST_NAMED_LEVELS:
                    raise FairReFuseError(
                        f"`reading.categories` lists `{name}`, which has {len(found):,} values. "
                        f"A category has {MOST_NAMED_LEVELS} at most."
                    )
                levels[name] = found
            elif set(found) <= YES_NO.keys() and (len(found) != 1 or not is_remarks(name)):
                continue
            elif are_dates(filled):
                unused[name] = DATES
            elif is_remarks(name):
                unused[name] = FREE_TEXT
            elif len(found) <= min(MOST_LEVELS, len(filled) / 2):
                levels[name] = found
            else:
                unused[name] = WITH_UNITS if filled.str.match(r"\W{0,2}[0-9]").mean() > 0.3 else FREE_TEXT
        pooled = set()
        for name, found in list(levels.items()):
            counts = text[name].map(_level).value_counts()
            levels[name] = [level for level in found if counts[level] >= LEAST_SAMPLES_A_LEVEL]
            if len(levels[name]) < len(found):
                pooled.add(name)
            if not levels[name]:
                del levels[name]
                unused[name] = f"no value has {LEAST_SAMPLES_A_LEVEL} samples"
        return cls(levels, unused, pooled)

    @classmethod
    def of_features(cls, features: Sequence[str], columns: Sequence[str]) -> Self:
        """The encoding that gave a model its `features`, whichever values the new people have."""
        direct = {name.casefold() for name in columns}
        wanted = {name.casefold() for name in features}
        encoded = [name for name in features if "=" in name and name.casefold() not in direct]
        levels, unused = {}, {}
        for name in columns:
            if name.casefold() not in wanted:
                start = f"{name}=".casefold()
                if own := [it[len(name) + 1 :] for it in encoded if it.casefold().startswith(start)]:
                    levels[name] = own
                else:
                    unused[name] = "the model has no such feature"
        return cls(levels, unused)

    def apply(
        self, table: TypedTable, columns: Sequence[str], where: str, account: Account
    ) -> tuple[tuple[str, ...], np.ndarray]:
        """The features that `columns` give, in their order, and their values as [row, feature]."""
        place = {name: index for index, name in enumerate(table.numeric)}
        used = [name for name in columns if name not in self.unused]
        self._record(used, [name for name in columns if name in self.unused], table, account)
        if all(name in place for name in used):
            same = used == list(table.numeric)
            return tuple(used), table.values if same else table.values[:, [place[name] for name in used]]
        features: dict[str, np.ndarray] = {}
        for name in used:
            if name in place:
                features[name] = table.values[:, place[name]]
            elif name in self.levels:
                features |= self._indicators(table.text[name], account)
            else:
                features[name] = _yes_or_no(table.text[name], where)
        return tuple(features), np.array(list(features.values())).T

    def _indicators(self, cells: pd.Series, account: Account) -> dict[str, np.ndarray]:
        name = str(cells.name)
        codes, spellings = pd.factorize(cells)
        given = np.array([_level(cell) for cell in spellings], dtype=object)
        absent = np.array([level in MISSING for level in given], dtype=bool)
        if name in self.pooled:
            role = f"values of under {LEAST_SAMPLES_A_LEVEL} samples count as one other value"
            account.use("column", [name], role)
        elif set(given[~absent]) - set(map(_level, self.levels[name])):
            account.warn(
                "unseen_category",
                f"`{name}` has a new or rare value, which counts as none of the known ones.",
            )
        return {
            f"{name}={level}": np.where(absent, np.nan, given == _level(level))[codes]
            for level in self.levels[name]
        }

    def _record(self, used: list[str], unused: list[str], table: TypedTable, account: Account) -> None:
        worded = set(table.text.columns)
        account.use("column", [name for name in used if name not in worded], "features", "reading.ignore")
        account.use(
            "column", [it for it in used if it in worded and it not in self.levels], "yes is 1, no is 0"
        )
        account.use("column", [it for it in used if it in self.levels], "categories", "reading.categories")
        for name in unused:
            reason = self.unused[name]
            account.set_aside("column", [name], reason, "reading.categories" if reason == FREE_TEXT else "")
        if doubtful := [name for name in unused if self.unused[name] == WITH_UNITS]:
            account.warn(
                "unused_columns",
                f"These columns of {account.source} mix numbers with text, and are not used: "
                f"{abridge(doubtful)}. Remove the units, or list the words in `reading.missing`.",
            )


def _level(cell: str) -> str:
    words = " ".join(unicodedata.normalize("NFKC", cell).split())
    return loose_id(words if words.lower() in MISSING else words.removesuffix("."))


def _yes_or_no(cells: pd.Series, where: str) -> np.ndarray:
    words = cells.str.lower()
    values = words.map(YES_NO)
    if len(faulty := cells[values.isna() & ~is_missing(cells)]):
        raise FairReFuseError(f"{where}, column `{cells.name}`: {faulty.iloc[0][:40]!r} {NOT_A_NUMBER}")
    return values.to_numpy(dtype=np.float64)
