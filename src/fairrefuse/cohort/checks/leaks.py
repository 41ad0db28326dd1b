"""Features that give the answer away: the label's copies and items, other symptom scales, the attribute."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairrefuse.base.wording import abridge
from fairrefuse.cohort.checks import Observations
from fairrefuse.cohort.checks.item_sums import MOST_SUBSCALE_SCORES, find_items
from fairrefuse.cohort.checks.scales import family_of, is_symptom_scale, names_a_scale, with_symptom_answers
from fairrefuse.cohort.checks.separation import by_person, separation
from fairrefuse.cohort.checks.timestamps import is_timestamp
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.ids import match_ids
from fairrefuse.cohort.scan import Scan
from fairrefuse.cohort.windows import VERSUS_USUAL

REASONS = {
    "label_items": "part of the questionnaire that gives the label",
    "label_copy": "a copy of the label or its score",
    "symptom_scale": "a symptom questionnaire, which measures much the same as the label",
    "interviewer_talk": "a measure of the interviewer's talk too, which itself predicts the label here",
    "attribute_copy": "a copy of the attribute",
    "timestamp": "a date or a time, from which a model would learn when people enrolled",
}
# Each pair is for a code or a score, and for a measurement, which may simply be a strong feature.
COPY_AUC, COPY_CORRELATION = (0.98, 0.995), (0.95, 0.98)
INTERVIEWER_SIGNIFICANCE = 0.01
STRONG_AUC = 0.95
SIGNIFICANCE, FEWEST_FOR_MEASUREMENTS = 0.001, 30
# Knowing the group leaves at most this share of the errors of guessing a copy's commonest value.
COPY_ERRORS = 0.1
_MOST_SCORES, _FEWEST_IN_A_LEVEL = 80, 5


class Leak(NamedTuple):
    kind: str
    modality: str
    column: str


def column_of(feature: str) -> str:
    """The levels of a category, as in `smokes=daily`, are one column. So is a feature derived from it."""
    return feature.partition("=")[0].removesuffix(VERSUS_USUAL)


def find_leaks(scan: Scan) -> list[Leak]:
    """Each leaking column, under the first kind that fits. A single split's test people are not seen."""
    samples = scan.samples[scan.sides != "test"]
    labels = samples["label"].astype(float)
    target = samples["severity"] if "severity" in samples and samples["severity"].nunique() > 2 else labels
    tables, found = {}, []
    for name, pooled in scan.pooled.items():
        means = pd.DataFrame(pooled.means, columns=pooled.features).loc[samples.index]
        tables[name] = _as_columns(means, target)
        steady = {column_of(feature) for feature in _steady_features(name, scan)}
        copies = _label_copies(tables[name], steady, samples, target)
        found += [Leak("label_copy", name, column) for column in copies]
        found += [Leak("attribute_copy", name, column) for column in _group_copies(means, samples["group"])]
        found += _named_scales(name, tables[name], scan)
        found += _share_of_talk(name, samples, scan)
        found += [Leak("symptom_scale", name, column) for column in with_symptom_answers(pooled.features)]
        found += [
            Leak("timestamp", name, column)
            for column in means
            if is_timestamp(column, means[column].to_numpy())
        ]
    # A total beside its items would be the best sum by itself.
    totals = {(leak.modality, leak.column) for leak in found if leak.kind == "label_copy"}
    found += _items(tables, totals, target)
    found.sort(key=lambda leak: list(REASONS).index(leak.kind))
    first: dict[tuple[str, str], Leak] = {}
    for leak in found:
        first.setdefault(
            (leak.modality, column_of(leak.column)), leak._replace(column=column_of(leak.column))
        )
    return list(first.values())


def _share_of_talk(name: str, samples: pd.DataFrame, scan: Scan) -> list[Leak]:
    """An interviewer who asks cases more questions lowers their share, whatever they say themselves."""
    extraction = scan.cohort.extractions.get(name)
    if extraction is None or "others_seconds" not in extraction.files:
        return []
    seconds = extraction.files["others_seconds"]
    by_sample = seconds.rename(match_ids(seconds.index, samples["sample_id"]))
    table = pd.DataFrame(
        {"seconds": samples["sample_id"].map(by_sample), "label": samples["label"].astype(float)}
    )
    people = by_person(table, samples["person_id"])
    predicts = (separation(people[["seconds"]], people["label"] >= 0.5)["p"] < INTERVIEWER_SIGNIFICANCE).any()
    return [Leak("interviewer_talk", name, "talk_share")] if predicts else []


def warn_of_leaks(scan: Scan) -> Observations:
    """What is left to say: a trained model's inputs cannot be set aside, and a strong feature may be real."""
    if scan.training:
        yield from _strong_features(scan)
        return
    modalities = scan.cohort.plan["modalities"]
    used = {(name, column_of(feature)) for name, plan in modalities.items() for feature in plan["features"]}
    leaks = [leak for leak in find_leaks(scan) if (leak.modality, leak.column) in used]
    for kind, reason in REASONS.items():
        if columns := [leak.column for leak in leaks if leak.kind == kind]:
            yield Finding(kind, f"The model reads what is, in this cohort, {reason}: {abridge(columns, 12)}.")


def _strong_features(scan: Scan) -> Iterator[Finding]:
    seen = scan.sides != "test"
    for name, pooled in scan.pooled.items():
        means = pd.DataFrame(pooled.means, columns=pooled.features)[seen]
        tests = separation(means, scan.samples["label"][seen].astype(float) == 1)
        strong = tests.index[(tests["strength"] >= STRONG_AUC) & (tests["p"] * len(tests) < SIGNIFICANCE)]
        if columns := list(dict.fromkeys(map(column_of, strong))):
            message = (
                f"These {name} features each predict the label with an AUC of {STRONG_AUC} or more, which is "
                f"rare for depression: {abridge(columns, 8)}. Check that they do not derive from it."
            )
            yield Finding("strong_feature", message)


def _steady_features(name: str, scan: Scan) -> list[str]:
    """Those that do not change within a recording, as a column that was merged into every row."""
    pooled = scan.pooled[name]
    if not pooled.sequence:
        return list(pooled.features)
    spread = np.nan_to_num(pooled.summaries[:, : len(pooled.features)])
    return np.array(pooled.features)[
        (spread <= 1e-6 * np.nan_to_num(np.abs(pooled.means))).all(axis=0)
    ].tolist()


def _as_columns(means: pd.DataFrame, target: pd.Series) -> pd.DataFrame:
    """A category becomes one column of its levels' places, in the order of their mean `target`."""
    levels: dict[str, list[str]] = {}
    for feature in means.columns[means.columns.str.contains("=")]:
        levels.setdefault(column_of(feature), []).append(feature)
    columns = {}
    for column, features in levels.items():
        own = means[features].fillna(0)
        # A rare level would be placed by its own people's labels.
        own = own.loc[:, own.sum() >= _FEWEST_IN_A_LEVEL]
        places = (own.T @ target.fillna(target.mean()) / own.sum()).rank(method="first") - 1
        columns[column] = (own @ places).where(own.sum(axis=1) > 0)
    plain = means.loc[:, ~means.columns.str.contains("=")].drop(columns=list(columns), errors="ignore")
    return pd.concat([plain, pd.DataFrame(columns, index=means.index)], axis=1)


def _label_copies(
    table: pd.DataFrame, steady: set[str], samples: pd.DataFrame, target: pd.Series
) -> list[str]:
    labels, people = samples["label"].astype(float), samples["person_id"]
    if people.nunique() < len(people) and labels.groupby(people).nunique().max() == 1:
        table, labels, target = (
            by_person(table, people),
            labels.groupby(people).mean(),
            target.groupby(people).mean(),
        )
    tests = separation(table, labels == 1)
    copies = []
    for column in tests.index[(tests["p"] < SIGNIFICANCE) & (tests["strength"] >= 0.9)]:
        values = table[column].dropna()
        measured = values.nunique() > 2 and (values.nunique() > _MOST_SCORES or bool((values % 1).any()))
        # An unnamed measurement that separates the classes is how scikit-learn's tools try an estimator.
        if measured and column.isdecimal():
            continue
        # A column that few people have is judged on too few of them.
        if len(values) < (FEWEST_FOR_MEASUREMENTS if measured else 0):
            continue
        scored = target.nunique() > 2 or values.nunique() == 2
        follows = (
            scored and abs(values.rank().corr(target[values.index].rank())) >= COPY_CORRELATION[measured]
        )
        if follows or (column in steady and tests["strength"][column] >= COPY_AUC[measured]):
            copies.append(column)
    return copies


def _items(tables: dict[str, pd.DataFrame], totals: set[tuple[str, str]], target: pd.Series) -> list[Leak]:
    """Searched in all modalities together, as a questionnaire may be spread over several tables."""
    parts = [
        table.drop(columns=[column for modality, column in totals if modality == name]).add_prefix(f"{name}/")
        for name, table in tables.items()
    ]
    columns = pd.concat(
        [part.loc[:, part.head(200).nunique() <= MOST_SUBSCALE_SCORES] for part in parts], axis=1
    )
    found: list[str] = []
    # Once more, for the same answers in a second table or coding.
    while items := find_items(columns.drop(columns=found), target):
        found += items
    return [Leak("label_items", *name.split("/", 1)) for name in found]


def _named_scales(name: str, table: pd.DataFrame, scan: Scan) -> Iterator[Leak]:
    severity = scan.cohort.severity
    own = family_of(severity.instrument) if severity and severity.instrument else None
    for column in table:
        if names_a_scale(name) or is_symptom_scale(column, table[column].to_numpy()):
            kind = "label_items" if own in (family_of(column), family_of(name)) else "symptom_scale"
            yield Leak(kind, name, column)


def _group_copies(means: pd.DataFrame, groups: pd.Series) -> list[str]:
    """A code that stands for one group, as pitch or height never quite does."""
    copies = []
    codes, names = pd.factorize(groups)
    for name in means.columns[means.nunique().between(2, len(names) + 1)]:
        values, distinct = pd.factorize(means[name])
        cells = (values * len(names) + codes)[(values >= 0) & (codes >= 0)]
        pairs = np.bincount(cells, minlength=len(distinct) * len(names)).reshape(len(distinct), -1)
        total = pairs.sum()
        if total < 10:
            continue
        errors = total - pairs.sum(axis=1).max()
        if errors >= 3 and total - pairs.max(axis=0).sum() <= COPY_ERRORS * errors:
            copies.append(column_of(name))
    return list(dict.fromkeys(copies))
