"""Columns that repeat as a person's id would, though the split does not keep their rows together."""

import re

import pandas as pd

from fairrefuse.data.account import Account
from fairrefuse.data.attributes import MOST_GROUPS, attribute_columns, is_demographic
from fairrefuse.data.formats.delimited import abridge, find_column
from fairrefuse.data.formats.numbers import is_missing
from fairrefuse.data.formats.times import are_dates

_FEWEST_VALUES = 6
_ID_LIKE = re.compile(r"(^|[\W_])(id|code|name|mrn|family|household)$", re.IGNORECASE)


def repeats_like_people(cells: pd.Series, people: pd.Series, groups: pd.Series) -> bool:
    """Whether `cells` joins rows that `people` keeps apart, as a person's id would.

    The sign is that rows with one value share their group far more often than by chance.
    Where that cannot be told, it is many values that are names, or a column named like an id.
    """
    rows = pd.DataFrame({"value": cells.astype("str"), "person": people, "group": groups})
    rows = rows[~is_missing(rows["value"])].drop_duplicates(["value", "person"])
    values = rows["value"].nunique()
    if values < _FEWEST_VALUES or values == len(rows):
        return False
    known = rows.dropna(subset="group")
    repeats = known["value"].duplicated()
    same = known["group"] == known.groupby("value")["group"].transform("first")
    chance = float((known["group"].value_counts(normalize=True) ** 2).sum())
    if same[repeats].mean() >= 0.95 and chance ** same[repeats].sum() < 0.002:
        return True
    if _ID_LIKE.search(str(cells.name)):
        return values > MOST_GROUPS
    words = rows["value"].str.contains("[^0-9.,-]").mean() > 0.5 and not are_dates(rows["value"])
    return bool(chance > 0.9 and words and MOST_GROUPS < values <= len(rows) / 1.5)


def warn_of_unnamed_people(
    subjects: pd.DataFrame, people: pd.Series, groups: pd.Series, attribute: str, account: Account
) -> None:
    if "person_id" in subjects and not people.is_unique:
        return
    effect = "so one person may be on both sides of a split, which inflates every figure"
    # An age tells its band, and a town its region, though neither is a person.
    others = [
        it for it in attribute_columns(subjects) if not (is_demographic(it) or find_column([it], attribute))
    ]
    columns = [name for name in others if repeats_like_people(subjects[name], people, groups)]
    if columns:
        columns.sort(key=lambda name: not _ID_LIKE.search(name))
        account.warn(
            "repeated_people",
            f"These columns repeat like a person's id, {effect}: {abridge(columns, 4)}. "
            f"Name the person's column in `reading.person_column` (--person-column {columns[0]}).",
        )
    elif repeats_like_people(
        subjects["sample_id"].str.replace(r"[-_./ ][^-_./ ]+$", "", regex=True).rename(""), people, groups
    ):
        account.warn(
            "repeated_people",
            f"The samples' ids start alike, as if with a person's id, {effect}. Add a column `person_id`.",
        )
