"""Whose each sample is, where no column of the people says so: from the ids, or another column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge, count
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.ids import file_stem, natural_order
from fairrefuse.config import Params
from fairrefuse.reading.attributes import MOST_GROUPS, attribute_columns, is_demographic
from fairrefuse.reading.groups import is_gender
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.times import are_dates

KIND = "repeated_people"
_FEWEST_PEOPLE = 6
# A few typing errors in a person's gender are ordinary. More, and the rows are not one person's.
_LEAST_AGREEMENT = 0.9
_LEAST_KAPPA, _LEAST_Z = 0.8, 3.5
# More samples than this under one key may be a site's, which also share many attributes.
_MOST_VISITS = 8
_LAGS, _MOST_PARTS = 12, 6

_ID_LIKE = re.compile(r"(^|[\W_])(id|code|name|mrn)$", re.IGNORECASE)
_HOUSEHOLD = re.compile(r"family|household", re.IGNORECASE)
_PART = r"(?:\d+|[^\W\d_]+)"
_VISIT = re.compile(
    r"(?<![a-z])(?:(?:visit|session|sess?|wave|timepoint|tp|time|week|wk|month|day|take|run|trial|rep|clip|seg"
    r"|segment|chunk|part|rec|recording|utt|followup|fu)[\W_]?\d+|(?<=.)[vtw]\d{1,2}(?!\d)"
    r"|(?:baseline|bl|pre|post|follow[\W_]?up|fu)(?![a-z]))"
    r"|(?<!\d)(?:(?:19|20)\d\d([-_./]?)[01]\d\1[0-3]\d|[0-3]\d([-_./])[0-3]\d\2(?:19|20)\d\d)"
    r"(?:[t_ ]\d[\d:-]+)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Key:
    """A part of each id that may be the person's own."""

    values: pd.Series
    # `stated`: the rest of the id names a visit. `leading`: whole words and numbers from the id's start.
    stated: bool = False
    leading: bool = False


def find_people(samples: pd.DataFrame, subjects: pd.DataFrame, params: Params, account: Account) -> pd.Series:
    """`person_id`, joined where the ids spell a person and a visit. A column that repeats like one stops."""
    people = samples["person_id"]
    if people.is_unique and _stop_at_person_columns(samples, subjects, params, account):
        return people
    rows = samples.drop_duplicates("person_id")
    rows = rows.set_index("person_id").loc[sorted(rows["person_id"], key=natural_order)]
    traits = rows.drop(columns=["sample_id", "severity", "split"], errors="ignore")
    if (joined := _people_in_ids(traits)) is None:
        return people
    size = f"{count(len(samples), 'sample')} of {joined.nunique():,} people"
    if KIND in params.reading.accept:
        message = f"The ids suggest {size}, but each id counts as a person, at the user's request."
        account.overridden(KIND, message, "reading.accept")
        return people
    account.use("sample", len(samples), "a part of the id tells the person", "reading.accept")
    example = joined[joined == joined[joined.duplicated()].iloc[0]]
    account.note(
        KIND,
        f"The ids spell a person and a visit: {size}. Each person's samples stay on one side of every split. "
        f"If each id is a different person, list {KIND} in `reading.accept` (--accept).",
        example.index,
    )
    return people.map(joined)


def _people_in_ids(traits: pd.DataFrame) -> pd.Series | None:
    """The person of each id in the index: the coarsest part of the ids that behaves like a person."""
    ids = traits.index.to_series().map(file_stem)
    best, tried = None, set()
    for key in _keys(ids):
        codes, names = pd.factorize(_plain(key.values))
        signature = (codes.tobytes(), key.stated)
        if (
            _FEWEST_PEOPLE <= len(names) < (len(ids) if best is None else best.nunique())
            and signature not in tried
        ):
            tried.add(signature)
            if _is_person(key, codes, traits):
                best = key.values.groupby(codes).transform("min")
    return best


def _plain(keys: pd.Series) -> pd.Series:
    """`P-01` and `p1` are one key."""
    apart = keys.str.lower().str.replace(r"(\d+)", r"_\1_", regex=True)
    return (
        apart.str.replace(r"_0+(\d)", r"_\1", regex=True)
        .str.replace(r"[-_./ ]+", "_", regex=True)
        .str.strip("_")
    )


def _keys(ids: pd.Series) -> Iterator[_Key]:
    yield _Key(ids.map(lambda own: _VISIT.sub("_", own).strip("-_./ ") or own), stated=True)
    spans = [[part.span() for part in re.finditer(_PART, own)] or [(0, len(own))] for own in ids]

    def stretch(first: int, last: int) -> pd.Series:
        cut = [
            own[parts[min(first, len(parts) - 1)][0] : parts[min(last, len(parts) - 1)][1]]
            for own, parts in zip(ids, spans, strict=True)
        ]
        return pd.Series(cut, index=ids.index, dtype="str")

    longest = min(_MOST_PARTS, max(map(len, spans)))
    for last in range(longest):
        for first in range(last + 1):
            yield _Key(stretch(first, last), leading=first == 0)
    # The visit may be the last or the first digits of one number, unless those simply count up.
    for pattern, most in ((r"^(.*\d)(\d)$", 9), (r"^(.*\d)(\d\d)$", 30)):
        found = ids.str.extract(pattern)
        if found[0].notna().all() and found[1].nunique() <= most:
            yield _Key(found[0])
    if ids.str.fullmatch(r"\d{3,}").all() and ids.str.len().nunique() == 1:
        yield _Key(ids.str[1:])


def _is_person(key: _Key, codes: np.ndarray, traits: pd.DataFrame) -> bool:
    """A person keeps their gender, and their samples agree in something far more often than chance gives."""
    values = {name: pd.factorize(traits[name])[0] for name in traits}
    genders = [name for name in values if is_gender(name)]
    if any(_agreement(codes, values[name])[0] < _LEAST_AGREEMENT for name in genders):
        return False
    if key.stated:
        return True
    # Cases and their matched controls, as in dep_01 and ctl_01, share a number and a gender.
    if not key.leading and _agreement(codes, values["label"])[0] < 0.05:
        return False
    few_visits = len(codes) <= _MOST_VISITS * (codes.max() + 1)
    for name in [name for name in values if few_visits or name in (*genders, "label")]:
        agreement, pairs = _agreement(codes, values[name])
        chance = _chance(values[name]) if key.leading else _patterned_chance(codes, values[name])
        excess = agreement - chance
        if (
            chance < 1
            and (key.leading or chance <= _LEAST_AGREEMENT)
            and excess >= _LEAST_KAPPA * (1 - chance)
            and excess * np.sqrt(pairs / max(chance * (1 - chance), 1e-9)) >= _LEAST_Z
        ):
            return True
    return False


def _agreement(keys: np.ndarray, values: np.ndarray) -> tuple[float, int]:
    """How often a row has the value of its key's first row, and how many rows could tell. -1 is unknown."""
    keys, values = keys[values >= 0], values[values >= 0]
    _, first, own = np.unique(keys, return_index=True, return_inverse=True)
    pairs = len(keys) - len(first)
    return (((values == values[first][own]).sum() - len(first)) / pairs if pairs else 1.0), pairs


def _chance(values: np.ndarray) -> float:
    known = values[values >= 0]
    return float(((np.bincount(known) / len(known)) ** 2).sum()) if len(known) else 1.0


def _patterned_chance(keys: np.ndarray, values: np.ndarray) -> float:
    """Ids that were given out by group, in blocks or in turn, make neighbouring keys agree as well."""
    first = values[np.unique(keys, return_index=True)[1]]
    lags = range(1, 1 + min(_LAGS, len(first) // 3))
    return max(_chance(values), *(float((first[lag:] == first[:-lag]).mean()) for lag in lags))


def repeats_like_people(cells: pd.Series, people: pd.Series, groups: pd.Series) -> bool:
    """Whether `cells` joins rows that `people` keeps apart, as a person's id would.

    The sign is that rows with one value share their group far more often than by chance.
    Where nearly everyone is in one group, it is many values that are names, or a column named like an id.
    """
    rows = pd.DataFrame({"value": cells.astype("str"), "person": people, "group": groups})
    rows = rows[~is_missing(rows["value"])].drop_duplicates(["value", "person"])
    values = rows["value"].nunique()
    if values < _FEWEST_PEOPLE or values == len(rows):
        return False
    group_codes = pd.factorize(rows["group"])[0]
    agreement, pairs = _agreement(pd.factorize(rows["value"])[0], group_codes)
    chance = _chance(group_codes)
    if agreement >= 0.95 and chance ** (agreement * pairs) < 0.002 and agreement > chance + (1 - chance) / 2:
        return True
    if chance <= 0.9 or values <= MOST_GROUPS:
        return False
    words = rows["value"].str.contains("[^0-9.,-]").mean() > 0.5 and not are_dates(rows["value"])
    return bool(_ID_LIKE.search(str(cells.name)) or (words and values <= len(rows) / 1.5))


def _stop_at_person_columns(
    samples: pd.DataFrame, subjects: pd.DataFrame, params: Params, account: Account
) -> bool:
    # An age tells its band, and a town its region, though neither is a person.
    others = [
        name
        for name in attribute_columns(subjects)
        if not (is_demographic(name) or find_column([name], params.data.attribute))
    ]
    groups = samples[next(filter(is_gender, samples.columns), "group")]
    columns = [name for name in others if repeats_like_people(subjects[name], samples["person_id"], groups)]
    if columns:
        columns.sort(key=lambda name: not _ID_LIKE.search(name))
        account.stop(
            KIND,
            f"These columns repeat like a person's id: {abridge(columns, 4)}. One person on both sides of a "
            "split would inflate every result. Name the person's column in `reading.person_column`.",
            person_column=columns[0],
        )
        return True
    for name in filter(_HOUSEHOLD.search, others):
        cells = subjects[name].astype("str")
        if MOST_GROUPS < cells.nunique() < cells.count() and _ID_LIKE.search(name):
            account.warn(
                "shared_households",
                f"Some people share a `{name}`, and may be on both sides of a split. To keep them together, "
                "name it in `reading.person_column` (--person-column).",
            )
    return False
