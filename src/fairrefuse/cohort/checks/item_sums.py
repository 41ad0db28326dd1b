"""Columns whose sum is the label's score: the questionnaire's items, whatever they are called."""

import math
import re

import numpy as np
import pandas as pd

from fairrefuse.cohort.checks.separation import auc_of

_MOST_CANDIDATES, _MOST_ROWS, _FEWEST_ROWS = 80, 3000, 20
_MOST_ANSWERS, MOST_SUBSCALE_SCORES = 11, 40
# For a correlation with the score, and for an AUC where there is only a label. The first of each is for
# three or more short answers, which may be most of the items. Other sums must give the label exactly.
_LEAST_CORRELATION, _LEAST_AUC = (0.9, 0.99), (0.975, 0.995)
_FALSE_ALARMS = 0.001
_WORTH_SEARCHING, _LEAST_GAIN = 0.85, 0.0001
_USUAL_LENGTHS = (4, 7, 9, 10, 15, 20)


def find_items(columns: pd.DataFrame, target: pd.Series) -> list[str]:
    """The columns that add up to `target`, which is the score or else the label. Some may be reversed."""
    answers = _answers(columns[target.notna()][:_MOST_ROWS])
    if answers.shape[1] < 2 or len(answers) < _FEWEST_ROWS or target[answers.index].nunique() < 2:
        return []
    target = target[answers.index]
    filled = answers.fillna(answers.mean())
    related = filled.corrwith(target).abs().nlargest(min(_MOST_CANDIDATES, len(answers) // 2)).index
    signs = _best_sum(filled.loc[:, filled.columns.isin(related)], target.to_numpy())
    items = [name for name in answers if name in signs]
    if len(items) < 2:
        return []
    total = answers[items].dropna() @ signs[items]
    if len(total) < max(_FEWEST_ROWS, len(answers) / 5):
        total = filled[items] @ signs[items]
    match = _match(total.to_numpy(), target[total.index].to_numpy())
    short = len(items) >= 3 and answers[items].nunique().max() <= _MOST_ANSWERS
    least = (_LEAST_AUC if target.nunique() == 2 else _LEAST_CORRELATION)[not short]
    span = np.ptp(answers.columns.get_indexer(pd.Index(items))) + 1
    # As many as there are sums of this size among columns that lie this close together.
    sums_tried = answers.shape[1] * math.comb(span, len(items)) * 2 ** len(items)
    if match < least or _evidence(match, target[total.index]) < math.log(sums_tried / _FALSE_ALARMS):
        return []
    if target.nunique() > 2 and match > 0.999:
        return items
    # An inexact sum may have missed an item, which is then named like the others and rises with them.
    stems = {_stem(name) for name in items}
    alike = filled.corrwith(filled[items] @ signs[items]).abs() > max(0.2, 3 / math.sqrt(len(filled)))
    return [name for name in answers if name in items or (_stem(name) in stems and alike[name])]


def _stem(name: str) -> str:
    return re.sub(r"(\d+|(?<=\d)[a-z])$", "", name.casefold())


def _answers(columns: pd.DataFrame) -> pd.DataFrame:
    """The columns that hold a few values, in steps of 1. Refusal codes, such as 7 and 99, become NaN."""
    answers = {}
    for name, values in columns.items():
        distinct = np.unique(values.dropna())
        if (distinct % 1).any():  # answers that were standardised, or had their gaps filled with a mean
            if 2 <= len(distinct) <= min(_MOST_ANSWERS, values.count() / 4):
                answers[name] = values / np.quantile(np.diff(distinct), 0.75)
        elif 2 <= len(distinct) <= MOST_SUBSCALE_SCORES:
            usual = values.where(values.between(0, 6))
            coded = usual.max() <= 5 and usual.count() >= 0.8 * values.count() and usual.nunique() > 1
            answers[name] = usual if coded else values
    return pd.DataFrame(answers, index=columns.index)


def _best_sum(answers: pd.DataFrame, target: np.ndarray) -> pd.Series:
    """+1 or -1 for each column of the best sum that a local search finds.

    One search starts from the largest weights of least squares. With few people those are noisy,
    so another starts from the best run of adjacent columns, as a questionnaire's items usually are.
    """
    values, centred = (answers - answers.mean()).to_numpy(dtype=np.float64), target - target.mean()
    weights = np.linalg.lstsq(values, centred)[0]
    if _match(values @ weights, target) < _WORTH_SEARCHING:
        return pd.Series(dtype=float)
    places = np.arange(len(weights))
    largest = np.argsort(-np.abs(weights), kind="stable")
    runs = [places[start : start + size] for size in _USUAL_LENGTHS for start in places[: 1 - size]]
    searches = [
        (np.sign(weights), [largest[: size + 1] for size in places]),
        (np.sign(centred @ values), runs),
    ]
    found = []
    for signs, starts in searches:
        if starts:
            terms = values * signs
            start = starts[np.argmax([_match(terms[:, columns].sum(axis=1), target) for columns in starts])]
            match, chosen = _improved(terms, np.isin(places, start), target)
            found.append((match, pd.Series(signs, index=answers.columns)[chosen]))
    return max(reversed(found), key=lambda result: result[0])[1]


def _improved(terms: np.ndarray, chosen: np.ndarray, target: np.ndarray) -> tuple[float, np.ndarray]:
    """Add or drop one term at a time while that helps. A term must help by more than a trifle to be added."""
    best = _match(terms @ chosen, target)
    for _ in chosen:
        changed = (terms @ chosen)[:, None] + terms * np.where(chosen, -1, 1)
        matches = np.array([_match(total, target) for total in changed.T])
        gains = matches - best - np.where(chosen, 1e-9, _LEAST_GAIN)
        if gains.max() <= 0:
            break
        chosen[gains.argmax()] ^= True
        best = matches[gains.argmax()]
    return best - _LEAST_GAIN * chosen.sum(), chosen


def _match(total: np.ndarray, target: np.ndarray) -> float:
    if np.ptp(total) < 1e-9 or np.ptp(target) == 0:
        return 0.0
    if np.isin(target, (target.min(), target.max())).all():
        return auc_of(total.round(6), target == target.max())
    return float(np.corrcoef(total, target)[0, 1])


def _evidence(match: float, target: pd.Series) -> float:
    """About minus the log of the chance that one unrelated sum matches this well."""
    if target.nunique() > 2:
        return -(len(target) - 2) / 2 * math.log(max(1 - match**2, 1e-12))
    positive = int((target == target.max()).sum())
    swapped = round(math.sqrt((1 - match) * positive * (len(target) - positive)))
    return math.log(math.comb(len(target), positive)) - math.pi * math.sqrt(2 / 3) * swapped
