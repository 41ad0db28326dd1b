"""Which of the subjects' columns are groups of people, and what each person's group is."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.checks.scales import names_a_scale
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.cohort.samples import AGE, TIME_COLUMNS
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.codes import Verdict, is_usual_code, judge_values, record_verdicts
from fairrefuse.reading.columns import is_remarks
from fairrefuse.reading.groups import is_gender, normalise_groups, unnamed_codes
from fairrefuse.reading.numbers import is_missing

MOST_GROUPS, MOST_TRAINED_GROUPS = 20, 50
NOT_ATTRIBUTES = ("sample_id", "person_id", "label", "split", AGE, *TIME_COLUMNS)
_AGE_EDGES, _OLDEST, _MOST_AGE_CODES = [40.0, 60.0], 120, 8
_AGE = re.compile(r"(^|[\W_])(age|alter|edad|idade)($|[\W_])|^age(years|yrs|at)|ridageyr", re.IGNORECASE)
_SOCIAL = re.compile(
    r"(^|[\W_])(gender|sex|race|ethnic|edu|marital|marri|income|employ|language|country|nation|relig|disab|"
    r"region|site|cent(re|er)|clinic($|_)|hospital($|_)|urban)",
    re.IGNORECASE,
)
Value = TypeVar("Value")


def too_varied_to_train_on(groups: pd.Series) -> bool:
    """Too many values, or under two samples each: names or measurements rather than groups."""
    return groups.nunique() > min(MOST_TRAINED_GROUPS, max(MOST_GROUPS, groups.count() / 2))


def attribute_columns(subjects: pd.DataFrame) -> list[str]:
    return sorted(column for column in subjects if column not in NOT_ATTRIBUTES)


def read_groups(subjects: pd.DataFrame, params: Params, account: Account) -> dict[str, pd.Series]:
    """Each attribute's groups. The trained one has the name that `data.attribute` gives it."""
    columns, settings = attribute_columns(subjects), params.reading
    trained = _trained_column(subjects, params)
    names, bands = _by_column(settings.groups, columns, params), choose_bands(subjects, params)
    attributes = {}
    for column in columns:
        cells = subjects[column]
        if column == trained or column in bands or is_social(cells.mask(cells == ""), column):
            cells = without_unknown_codes(cells, column, settings, account, names.get(column, ()))
        groups = normalise_groups(cells, column, settings.female_code, names.get(column))
        if column in bands:
            groups = _in_bands(groups, bands[column], column, account)
        # A column of names or notes has about one value a person, and must stay out of the report.
        varied = groups.nunique() > min(MOST_GROUPS, max(2, groups.count() / 2))
        if column == trained:
            _require_trainable(groups, column)
            attributes[params.data.attribute] = groups
            account.use("column", [column], "the attribute to debias and audit", "data.attribute")
            _warn_of_codes(groups, column, account, trained=True)
        elif groups.isna().all():
            account.set_aside("column", [column], "empty")
        elif is_remarks(column):
            account.set_aside("column", [column], "free text")
        elif varied and not find_column([column], params.fold_by or ""):
            account.set_aside("column", [column], "too many values for groups", "reading.bands")
        else:
            name = f"{column}_column" if column in ("group", "severity") else column
            attributes[name] = groups
            if is_social(groups, column):
                account.use("column", [name], "further attributes", "report.attributes")
                _warn_of_codes(groups, column, account, trained=False)
            else:
                account.set_aside("column", [column], "numbers, not groups", "report.attributes")
    return attributes


def read_ages(subjects: pd.DataFrame, params: Params) -> pd.Series | None:
    """The numbers behind the bands of age, if the cohort has any."""
    if AGE in subjects:
        return subjects[AGE].astype(float)
    for column in filter(_AGE.search, choose_bands(subjects, params)):
        ages = _numbers(without_unknown_codes(subjects[column], column, params.reading, Account()))
        return ages.where(ages.between(0, _OLDEST)) if ages.median() <= _OLDEST else ages
    return None


def warn_of_absent_columns(subjects: pd.DataFrame, settings: ReadingSettings, account: Account) -> None:
    """A mistyped name would otherwise leave groups unnamed, or numbers uncut, without a word."""
    for key, given in (("groups", settings.groups), ("bands", settings.bands)):
        if absent := [name for name in given if name and not find_column(attribute_columns(subjects), name)]:
            message = f"`reading.{key}` names {abridge(absent)}, which no column is called."
            account.warn("unused_setting", message)


def is_demographic(column: str) -> bool:
    return bool(_SOCIAL.search(column) or _AGE.search(column))


def is_social(groups: pd.Series, column: str) -> bool:
    """Whether to audit it unasked. Numbers are counts or answers, unless their name says otherwise."""
    return is_demographic(column) or _numbers(groups).count() <= groups.count() / 2


def audited_by_default(samples: pd.DataFrame) -> list[str]:
    """The attributes of a samples table that are groups of people, with the usual ones first."""
    columns = [name for name in attribute_columns(samples) if name not in ("group", "severity")]
    social = [name for name in columns if is_social(samples[name], name)]
    return sorted(social, key=lambda name: not is_demographic(name))


def _by_column(given: Mapping[str, Value], columns: Collection[str], params: Params) -> dict[str, Value]:
    """The empty name stands for the trained attribute."""
    return {
        column: value
        for name, value in given.items()
        if (column := find_column(columns, name or params.data.attribute))
    }


def _trained_column(subjects: pd.DataFrame, params: Params) -> str:
    columns = attribute_columns(subjects)
    if trained := find_column(columns, params.data.attribute):
        return trained
    candidates = [
        name for name in columns if 2 <= subjects[name].nunique() <= MOST_GROUPS or _AGE.search(name)
    ]
    candidates.sort(
        key=lambda name: (
            not is_gender(name),
            not is_demographic(name),
            names_a_scale(name),
            subjects[name].nunique(),
        )
    )
    raise ChoiceNeededError(
        f"`data.attribute` is {params.data.attribute!r}, but the attributes in the {params.data.source} "
        f"data are: {abridge(candidates or columns) or 'none'}. "
        "Choose one with `--attribute`, or add that column.",
        attribute=next(iter(candidates), None),
    )


def _require_trainable(groups: pd.Series, column: str) -> None:
    if too_varied_to_train_on(groups):
        raise FairReFuseError(
            f"`data.attribute` names `{column}`, which has {groups.nunique():,} values. There can be "
            f"{MOST_TRAINED_GROUPS} groups at most, of several people each. Merge some in `reading.groups` "
            "(--groups), cut numbers with `reading.bands` (--bands), or choose another `--attribute`."
        )
    if groups.isna().all():
        raise FairReFuseError(f"`data.attribute` names `{column}`, which is empty. Fill it in.")


def without_unknown_codes(
    cells: pd.Series, column: str, settings: ReadingSettings, account: Account, named: Collection[str] = ()
) -> pd.Series:
    """An attribute's cells, without codes such as 9 and -99. A code that the user has `named` is a group."""
    numbers = _numbers(cells)
    numbers = numbers.mask(numbers.isin(_numbers(pd.Series([*named, settings.female_code or ""]))))
    codes = [value for value in numbers.dropna().unique().tolist() if is_usual_code(value)]
    if not codes:
        return cells
    others = cells[~numbers.isin(codes) & ~is_missing(cells.astype("str"))]
    if is_gender(column) or _numbers(others).isna().all():
        # Genders have no scale to continue, and neither have words. Two groups may be coded -1 and 1.
        clear = others.nunique() >= 2 and not _numbers(others).max() >= 6
        verdicts = dict.fromkeys(
            codes if clear else [code for code in codes if abs(code) >= 77], Verdict.CODE
        )
    else:
        verdicts = judge_values(numbers.to_numpy())
    return cells.mask(numbers.isin(record_verdicts(column, verdicts, settings.not_missing, account)))


def _warn_of_codes(groups: pd.Series, column: str, account: Account, *, trained: bool) -> None:
    people = groups.value_counts()
    codes = [code for code in unnamed_codes(groups, column) if people[code] >= FEWEST_IN_A_GROUP]
    if codes and (trained or is_gender(column)):
        example = ",".join(f"{code}=NAME" for code in codes[:3])
        account.warn(
            "coded_groups",
            f"The report will call groups of `{column}` by their codes: {abridge(codes)}. "
            f"Name them in `reading.groups` (--groups {column}:{example}).",
        )


def _numbers(cells: pd.Series) -> pd.Series:
    """Ages are often capped, as in `90+`."""
    plain = cells.astype("str").str.replace(",", ".").str.strip("+<> ")
    return pd.to_numeric(plain, errors="coerce").astype(float)


def choose_bands(subjects: pd.DataFrame, params: Params) -> dict[str, list[float]]:
    """The user's bands, and bands for an age or a trained attribute that has many different numbers."""
    columns = attribute_columns(subjects)
    bands = _by_column(params.reading.bands, columns, params)
    for column in columns:
        age = bool(_AGE.search(column))
        measured = column == find_column(columns, params.data.attribute) and not _SOCIAL.search(column)
        if (
            column in bands
            or column in _by_column(params.reading.groups, columns, params)
            or not (age or measured)
        ):
            continue
        groups = normalise_groups(subjects[column], column)
        numbers = _numbers(without_unknown_codes(groups, column, params.reading, Account())).dropna()
        if len(numbers) > 0.9 * groups.count() and numbers.nunique() > (
            _MOST_AGE_CODES if age else MOST_GROUPS
        ):
            bands[column] = _edges(numbers[numbers.between(0, _OLDEST)] if age else numbers, age=age)
    return {column: edges for column, edges in bands.items() if edges}


def _edges(numbers: pd.Series, *, age: bool) -> list[float]:
    """The usual age bands if each holds a tenth of the cohort, and otherwise thirds."""
    if numbers.empty:
        return []
    if age and np.bincount(np.digitize(numbers, _AGE_EDGES), minlength=3).min() >= len(numbers) / 10:
        return list(_AGE_EDGES)
    thirds = numbers.quantile([1 / 3, 2 / 3], interpolation="higher")
    return sorted({float(round(edge) if age else f"{edge:.3g}") for edge in thirds if edge > numbers.min()})


def _in_bands(groups: pd.Series, edges: Sequence[float], column: str, account: Account) -> pd.Series:
    numbers = _numbers(groups)
    in_years = _AGE.search(column) and numbers.median() <= _OLDEST
    unusable = ~numbers.between(0, _OLDEST) if in_years else numbers.isna()
    if (unusable & groups.notna()).any():
        account.use(
            "column", [column], "unknown where it is no number, or an impossible one", "reading.missing"
        )
    whole = bool(_AGE.search(column)) and all(edge % 1 == 0 for edge in edges)
    middle = [
        f"{low:g}-{high - 1:g}" if whole else f"{low:g} to under {high:g}" for low, high in pairwise(edges)
    ]
    names = np.array([f"under {edges[0]:g}", *middle, f"{edges[-1]:g}+"])
    account.use("column", [column], f"in bands: {', '.join(names)}", "reading.bands")
    return pd.Series(names[np.digitize(numbers, edges)], index=groups.index, dtype="str").mask(unusable)
