"""A label's score as the sum of a questionnaire's items."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, matching, name_key, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.answers import PHQ_ANSWERS, as_points, locate, scale_of
from fairrefuse.reading.codes import Verdict, is_usual_code, judge_values, record_verdicts
from fairrefuse.reading.instruments import PHQ_8, PHQ_9, Instrument, instrument_of_items

# What a pattern such as `phq*` also matches.
_NO_ITEM = re.compile(
    r"(^|[\W_\d])(tot(al)?|sum|score|severity|complete|timestamp|date|diff(icult[a-z]*)?|impair[a-z]*)($|[\W_\d])",
    re.IGNORECASE,
)
_LONGEST_SCALE = 6  # after which 7, 8 and 9 are codes
_REVERSED_Z = 3.0


def item_columns(columns: Sequence[str], patterns: Collection[str]) -> list[str]:
    """The items that `patterns` lists. A total or a follow-up question counts only if it is named exactly."""
    found = matching(columns, patterns)
    exact = set(map(name_key, patterns))
    items = [name for name in found if name_key(name) in exact or not _NO_ITEM.search(name)]
    # The PHQ-9's tenth question, on how difficult the problems have made life, is not scored.
    return items[:9] if len(items) == 10 and instrument_of_items(items[:9]) == PHQ_9 else items


def label_columns(columns: Sequence[str], settings: ReadingSettings) -> list[str]:
    """Those of a table's columns that give the label: its column, or its items and their follow-ups."""
    if not settings.label_items:
        return named(columns, [settings.label_column])
    if not (items := item_columns(columns, settings.label_items)):
        return []
    stems = {_stem(name) for name in items}
    siblings = [name for name in columns if name not in items and _stem(name) in stems]
    # Many siblings under a meaningless name, as in q1 to q50, are other questionnaires.
    follow_ups = siblings if instrument_of_items(items) or len(siblings) == 1 else []
    chosen = {*items, *follow_ups, *matching(columns, settings.label_items)}
    return [name for name in columns if name in chosen]


def _stem(column: str) -> str:
    """A column's name without its last number."""
    return re.sub(r"\d+[a-z]?$", "", column.casefold())


def proposed_items(table: pd.DataFrame) -> dict[str, Any]:
    """The options that sum a depression questionnaire in this table of text. Empty if it has none."""
    families: dict[str, list[str]] = {}
    for column in table.columns:
        if not _NO_ITEM.search(column) and (stem := re.match(r"(.*?)\d+[a-z]?($|[\W_]+[^\W\d].*)", column)):
            families.setdefault(stem[1].casefold(), []).append(column)
    worded = [column for column in table.columns if scale_of(table[[column]].head(200)) == PHQ_ANSWERS]
    for family in [*families.values(), worded]:
        items = family[:9] if len(family) == 10 and instrument_of_items(family[:9]) == PHQ_9 else family
        if instrument := _instrument(table[items]):
            return {"label_items": _as_patterns(items), "cutoff": instrument.cutoff}
    return {}


def _as_patterns(items: list[str]) -> list[str]:
    """One shell pattern if the names differ only in a digit that counts up, as in `DPQ0[1-9]0`."""
    if len(set(map(len, items))) == 1 and not set("".join(items)) & set("*?[,"):
        letters = ["".join(dict.fromkeys(place)) for place in zip(*items, strict=True)]
        if [len(place) > 1 and place in "0123456789" for place in letters if len(place) > 1] == [True]:
            return ["".join(place if len(place) == 1 else f"[{place[0]}-{place[-1]}]" for place in letters)]
    return [re.sub(r"[,\[*]", "?", name) for name in items]  # an option's names lie between commas


def _instrument(answers: pd.DataFrame) -> Instrument | None:
    """By the items' names, or else by their number and the PHQ's own answers. Seven would be the GAD-7."""
    if instrument := instrument_of_items(list(answers.columns)):
        return instrument
    by_number = {8: PHQ_8, 9: PHQ_9}.get(answers.shape[1])
    return by_number if by_number and scale_of(answers) == PHQ_ANSWERS else None


def with_item_total(
    table: pd.DataFrame, settings: ReadingSettings, where: str, account: Account
) -> tuple[pd.DataFrame, ReadingSettings]:
    """The table with one column of scores in place of `reading.label_items`, and settings that name it.

    `table` is text, indexed by line. Without `label_items`, both are returned as they are.
    """
    if not settings.label_items:
        return table, settings
    items = _require_items(table, settings, where)
    instrument = _instrument(table[items])
    points = _without_refusals(as_points(table[items], where), settings, account)
    if scale_of(table[items]) is None:
        points -= _lowest_answer(points, instrument, settings, account)
    if instrument and not settings.score_range:
        _require_in_range(points, instrument, where)
    points = _with_reversals(points, instrument, settings, account)
    scores = _totals(points, settings.prorate, account)

    column = f"{instrument.name} sum" if instrument else "sum of items"
    own = label_columns(list(table.columns), settings)
    account.use("column", items, f"items, added up as the {column}", "reading.label_items")
    account.set_aside(
        "column", [name for name in own if name not in items], "the questionnaire's, but no item"
    )
    table = table.drop(columns=[*own, *filter(None, [find_column(table.columns.difference(own), column)])])
    cells = scores.map("{:g}".format, na_action="ignore").astype("str").fillna("")
    return table.assign(**{column: cells}), settings.model_copy(
        update={"label_column": column, "decimal": "point"}
    )


def _require_items(table: pd.DataFrame, settings: ReadingSettings, where: str) -> list[str]:
    columns = list(table.columns)
    items = item_columns(columns, settings.label_items)
    absent = [pattern for pattern in settings.label_items if not matching(columns, [pattern])]
    if absent or len(items) < 2:
        fault = f"names {abridge(absent)}, which {where} lacks" if absent else f"names one column of {where}"
        raise FairReFuseError(
            f"`reading.label_items` (--label-items) {fault}. List every item, by name or as a pattern such "
            f"as 'phq[1-9]'. The columns are: {abridge(columns, 30)}."
        )
    return items


def _without_refusals(points: pd.DataFrame, settings: ReadingSettings, account: Account) -> pd.DataFrame:
    """The items share one scale, so a code is told from all their answers together."""
    values = points.to_numpy().ravel()
    distinct = np.unique(values[np.isfinite(values)]).tolist()
    codes = [value for value in distinct if is_usual_code(value) and not 0 <= value <= _LONGEST_SCALE]
    answers = [value for value in distinct if value not in codes]
    # An answer of 6 may be on its way to 7, 8 and 9.
    short = answers and min(answers) >= 0 and (max(answers) < _LONGEST_SCALE or 7 not in codes)
    verdicts = (
        dict.fromkeys(codes, Verdict.CODE)
        if short and max(answers) <= _LONGEST_SCALE
        else judge_values(values)
    )
    cleaned = {}
    for item, own in points.items():
        found = {code: verdict for code, verdict in verdicts.items() if (own == code).any()}
        cleaned[item] = own.mask(own.isin(record_verdicts(item, found, settings.not_missing, account)))
    return pd.DataFrame(cleaned)


def _lowest_answer(
    points: pd.DataFrame, instrument: Instrument | None, settings: ReadingSettings, account: Account
) -> int:
    """1 where a survey tool has numbered the answers from 1, though they score from 0."""
    lowest, highest, items = points.min(axis=None), points.max(axis=None), points.shape[1]
    if lowest != 1:
        return 0
    if settings.score_range:
        shifted = settings.score_range[0] < items and highest * items > settings.score_range[1]
    elif instrument:
        shifted = highest == instrument.item_high + 1
    else:
        from_zero = [0.0, float((highest - 1) * items)]
        raise ChoiceNeededError(
            f"The answers to {abridge(points.columns, 4)} run from 1 to {highest:g}, and may score from 0, "
            f"as the PHQ-9's do. Give the sum's `reading.score_range` (--score-range): 0,{from_zero[1]:g} if "
            f"so, and {items},{highest * items:g} if not.",
            score_range=from_zero,
        )
    if shifted:
        account.use(
            "column", list(points.columns), "numbered from 1, and scored from 0", "reading.score_range"
        )
    return int(shifted)


def _require_in_range(points: pd.DataFrame, instrument: Instrument, where: str) -> None:
    if (outside := (points < 0) | (points > instrument.item_high)).any(axis=None):
        raise FairReFuseError(
            f"{locate(outside, where)} is not an answer, as the {instrument.name}'s score from 0 to "
            f"{instrument.item_high}. Correct it, list it in `reading.missing` (--missing), or give the "
            f"sum's `reading.score_range` (--score-range)."
        )


def _with_reversals(
    points: pd.DataFrame, instrument: Instrument | None, settings: ReadingSettings, account: Account
) -> pd.DataFrame:
    """Turn the items of `reading.reversed_items`. Any other that falls as the rest rise stops the run."""
    listed = matching(points.columns, settings.reversed_items)
    ends = instrument.item_high if instrument else points.min(axis=None) + points.max(axis=None)
    points = points.assign(**{item: ends - points[item] for item in listed})
    account.use("column", listed, "scored in reverse", "reading.reversed_items")
    whole = points.dropna()
    varied = whole.loc[:, whole.nunique() > 1]
    rest = varied.rsub(whole.sum(axis=1), axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = varied.corrwith(rest) if len(whole) > 2 else pd.Series(dtype=float)
    if against := correlations.index[correlations * np.sqrt(len(whole)) < -_REVERSED_Z].tolist():
        account.stop(
            "reversed_items",
            f"These items fall as the others rise, as those do that ask about feeling well: "
            f"{abridge(against)}.",
            detail="If they score in reverse, list them in `reading.reversed_items` (--reversed-items).",
            reversed_items=against,
        )
    return points


def _totals(points: pd.DataFrame, most_unanswered: int, account: Account) -> pd.Series:
    unanswered = points.isna().sum(axis=1)
    partial = unanswered.between(1, points.shape[1] - 1)
    prorated = partial & (unanswered <= most_unanswered)
    account.set_aside(
        "row", int((partial & ~prorated).sum()), "no score, as an item is unanswered", "reading.prorate"
    )
    if prorated.any():
        message = (
            f"Scores with up to {most_unanswered} of {points.shape[1]} items unanswered are prorated from "
            f"the mean of the others, and rounded."
        )
        account.overridden("prorated", message, "reading.prorate")
        account.use("row", int(prorated.sum()), "the score is prorated", "reading.prorate")
    estimates = np.floor(points.mean(axis=1) * points.shape[1] + 0.5)
    return points.sum(axis=1, skipna=False).mask(prorated, estimates)
