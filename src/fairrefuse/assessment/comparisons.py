"""Differences between methods. Only comparisons named beforehand can be called better or worse."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np
from scipy.special import stdtr, stdtrit

from fairrefuse.assessment.bootstrap import Totals, draw_counts, totals_of
from fairrefuse.assessment.effective_size import Size
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.folds import REPEATED_IN_A_RATE, noise_share_of_scores
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.intervals import ALPHA
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ratios import RATIOS

# A claim needs this many people in each group and label, or samples worth as many from FEWEST_PEOPLE.
FEWEST_IN_A_CELL, FEWEST_PEOPLE = 10, 5
# Differences this small are rounding, as between two copies of one method.
NEGLIGIBLE = 1e-12
AREAS = ("auc", "auc_within_groups")
BY_GROUP = (*RATIOS, "worst_group_recall", "auc_within_groups")

# What every method is compared on, without a claim.
EXPLORED = ("auc", "auc_within_groups", "balanced_accuracy", "worst_group_recall", "equalised_odds")

Comparison = tuple[str, str, str]  # the method, the one it is compared with, and the metric
Outcome = Literal["better", "worse", "undecided", "withheld", "undefined", "exploratory"]


@dataclass(frozen=True)
class Difference(Estimate):
    """`method`'s metric minus `against`'s. Higher is better: a ratio is compared by its closeness to 1."""

    method: str = ""
    against: str = ""
    figure: str = ""
    primary: bool = False
    p: float | None = None
    adjusted_p: float | None = None
    outcome: Outcome = "undefined"


def compare(
    methods: Mapping[str, Predictions],
    grouping: Grouping,
    primary: Sequence[Comparison],
    exploratory: Sequence[Comparison] = (),
) -> list[Difference]:
    """The methods must hold the same people."""
    first = next(iter(methods.values()))
    person_counts = draw_counts(first.size().people)

    @cache
    def totals(name: str) -> tuple[Totals, Totals]:
        everyone = np.ones_like(person_counts[:1])
        return totals_of(methods[name], grouping, everyone), totals_of(methods[name], grouping, person_counts)

    @cache
    def cells(name: str, by_group: bool) -> dict[tuple[str, str], Size]:
        """A metric that ignores the groups needs enough people only in the cohort as a whole."""
        groups = grouping.split(methods[name]) if by_group else {}
        return _cell_sizes(
            {group: rows for group, rows in groups.items() if len(rows.label)}
            or {"the cohort": methods[name]}
        )

    def small_cell(comparison: Comparison) -> str | None:
        method, against, metric = comparison
        return _small_cell(cells(method, metric in BY_GROUP)) or _small_cell(
            cells(against, metric in BY_GROUP)
        )

    def difference_of(comparison: Comparison) -> Difference:
        method, against, metric = comparison
        seeds = methods[method].seeds, methods[against].seeds
        fewest = min(size.people for size in cells(method, metric in BY_GROUP).values())
        few_people = fewest if fewest < FEWEST_IN_A_CELL and not small_cell(comparison) else None
        noise = [_noise_share(methods[name], totals(name)[0], metric) for name in (method, against)]
        found = _difference(totals(method), totals(against), metric, seeds, few_people, noise)
        if found.value is not None and min(map(len, seeds)) < 2:
            found = replace(found, reason="one seed cannot show how much training varies")
        return replace(found, method=method, against=against, figure=metric)

    differences = [difference_of(comparison) for comparison in primary]
    adjusted = holm([1.0 if found.p is None else found.p for found in differences])
    extra = (difference_of(each) for each in dict.fromkeys(exploratory) if each not in primary)
    return [*map(_claim, differences, adjusted, map(small_cell, primary)), *extra]


def holm(p_values: Sequence[float]) -> list[float]:
    """Not statsmodels' `multipletests`, which runs the garbage collector: 0.1 s a call."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return stepped.clip(max=1)[np.argsort(order)].tolist()


def _claim(found: Difference, adjusted_p: float, small_cell: str | None) -> Difference:
    found = replace(found, primary=True)
    if found.value is None:
        return found
    if reason := found.reason or small_cell:
        return replace(found, outcome="withheld", reason=reason)
    direction: Outcome = "better" if found.value > 0 else "worse"
    return replace(found, adjusted_p=adjusted_p, outcome=direction if adjusted_p < ALPHA else "undecided")


def _cell_sizes(groups: Mapping[str, Predictions]) -> dict[tuple[str, str], Size]:
    return {
        (name, kind): rows.size(members, rows.prediction)
        for name, rows in groups.items()
        for kind, members in (("positive", rows.label), ("negative", ~rows.label))
    }


def _small_cell(cells: Mapping[tuple[str, str], Size]) -> str | None:
    for (name, kind), size in cells.items():
        if size.people < FEWEST_PEOPLE or max(size.people, size.independent) < FEWEST_IN_A_CELL:
            return (
                f"{name} has {size.people} with a {kind} label, and a claim needs {FEWEST_IN_A_CELL} people"
            )
    return None


def _noise_share(predictions: Predictions, observed: Totals, metric: str) -> float:
    if not predictions.noise_share or metric not in AREAS:
        return predictions.noise_share
    area = float(observed.metric(metric, np.ones((1, len(predictions.seeds))))[0])
    if math.isnan(area):
        return predictions.noise_share
    sizes = (
        size.independent for size in predictions.class_sizes(predictions.prediction == predictions.label)
    )
    return noise_share_of_scores(area, *sizes)


def _people_variance(resampled: Sequence[np.ndarray], noise_shares: Sequence[float], metric: str) -> float:
    """The variance of a difference between two resampled metrics. Under folds, its noise counts again.

    Two good models may differ by noise alone, so all of the variance may be noise, but no more than
    the two models have between them.
    """
    variance = float(np.nanvar(resampled[0] - resampled[1]))
    most_noise = float(np.sqrt(np.nanvar(resampled, axis=1) * noise_shares).sum()) ** 2
    repeated = 1.0 if metric in (*AREAS, "balanced_accuracy") else REPEATED_IN_A_RATE
    return variance + repeated * min(variance, most_noise)


def _difference(
    first: tuple[Totals, Totals],
    second: tuple[Totals, Totals],
    metric: str,
    seeds: Sequence[Sequence[object]],
    few_people: int | None,
    noise_shares: Sequence[float],
) -> Difference:
    """The variances from resampling people and from resampling seeds are added.

    A bootstrap over a few seeds understates theirs, so it is rescaled, and a t distribution allows
    for the small number of seeds. Its degrees of freedom are (seeds - 1) / the seeds' share of the
    variance. Satterthwaite's, which square that share, make too many claims from three seeds.
    `few_people`, the people in a cell that is large enough only through their samples, are treated alike.
    """
    (observed, resampled), (other, other_resampled) = first, second
    all_seeds, other_all_seeds = (np.ones((1, len(runs))) for runs in seeds)
    value = float((observed.metric(metric, all_seeds) - other.metric(metric, other_all_seeds))[0])
    over_people = resampled.metric(metric, all_seeds), other_resampled.metric(metric, other_all_seeds)
    if math.isnan(value) or np.isnan(over_people).any(axis=0).mean() > 0.5:
        return Difference(reason="the metric is undefined for one of the methods")

    over_seeds = [
        totals.metric(metric, draw_counts(len(runs))) * math.sqrt(len(runs) / max(len(runs) - 1, 1))
        for totals, runs in zip((observed, other), seeds, strict=True)
    ]
    paired = seeds[0] == seeds[1]
    seed_variance = (
        np.nanvar(over_seeds[0] - over_seeds[1]) if paired else np.nanvar(over_seeds, axis=1).sum()
    )
    people_variance = _people_variance(over_people, noise_shares, metric)
    people_variance *= few_people / (few_people - 1) if few_people else 1
    error = math.sqrt(people_variance + seed_variance)
    if error < NEGLIGIBLE:
        return Difference(value, value, value, p=float(abs(value) < NEGLIGIBLE), outcome="exploratory")
    fewest = min((len(runs) for runs in seeds if len(runs) > 1), default=2)
    seed_share = max(seed_variance / error**2, 1e-6)
    degrees_of_freedom = 1 / (
        seed_share / (fewest - 1) + ((1 - seed_share) / (few_people - 1) if few_people else 0)
    )
    margin = float(stdtrit(degrees_of_freedom, 1 - ALPHA / 2)) * error
    p = float(2 * stdtr(degrees_of_freedom, -abs(value) / error))
    return Difference(value, max(value - margin, -1.0), min(value + margin, 1.0), p=p, outcome="exploratory")
