"""The fairness ratios: a group's rate over the reference group's. 1 is parity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairrefuse.evaluation.estimate import Estimate, seed_range
from fairrefuse.evaluation.intervals import miettinen_nurminen
from fairrefuse.evaluation.rates import Rates
from fairrefuse.evaluation.verdicts import Pair, Verdict, decide, growth_to_decide

# With two rates, the ratio is whichever is farther from 1 on a log scale.
RATIOS = {
    "statistical_parity": ("positive_rate",),
    "equal_opportunity": ("recall",),
    "false_positive_parity": ("false_positive_rate",),
    "equalised_odds": ("recall", "false_positive_rate"),
    "equal_accuracy": ("accuracy",),
}


@dataclass(frozen=True)
class Ratio(Estimate):
    """Over a reference rate of zero there is no `value` and no `high`, but `low` may still decide it."""

    verdict: Verdict = "undefined"
    group: str | None = None
    reference: str | None = None
    more_people: int | None = None  # about how many would decide an undecided verdict


def ratio_by_group(
    table: Mapping[str, Rates], reference: str | None, rates: Sequence[str]
) -> dict[str, Ratio]:
    if reference is None or reference not in table:
        return {}
    return {group: _of_group(table, group, reference, rates) for group in table if group != reference}


def farthest_ratio(
    by_group: Mapping[str, Ratio], table: Mapping[str, Rates], reference: str | None, rates: Sequence[str]
) -> Ratio:
    """The ratio of the group farthest from 1, with a verdict on all the groups together."""
    if reference is None or not by_group:
        absent = reference is not None and reference not in table
        lack = (
            f"nobody is in the reference group, {reference}" if absent else "there are fewer than two groups"
        )
        return Ratio(reason=lack, reference=reference)
    pairs = [(table[group][rate], table[reference][rate]) for group in by_group for rate in rates]
    farthest = max(by_group.values(), key=lambda ratio: (_distance(ratio), ratio.verdict == "outside"))
    verdict = _verdict(pairs, farthest)
    reason = next((ratio.reason for ratio in (farthest, *by_group.values()) if ratio.reason), None)
    growth = growth_to_decide(pairs) if verdict == "undecided" else None
    people = sum(of_group["base_rate"].size.people for of_group in table.values())
    more = None if growth is None else int(float(f"{math.ceil(people * (growth - 1)):.2g}"))
    return replace(farthest, verdict=verdict, reason=reason, more_people=more)


def _of_group(table: Mapping[str, Rates], group: str, reference: str, rates: Sequence[str]) -> Ratio:
    pairs = [(table[group][rate], table[reference][rate]) for rate in rates]
    parts = [_of_pair(pair, group, reference) for pair in pairs]
    shown = next((part for part in parts if part.value is None), max(parts, key=_distance))
    lows = [part.low for part in parts if part.low is not None]
    highs = [part.high for part in parts if part.high is not None]
    return replace(
        shown,
        low=min(lows) if len(lows) == len(parts) else None,
        high=max(highs) if len(highs) == len(parts) else None,
        verdict=_verdict(pairs, shown),
    )


def _of_pair(pair: Pair, group: str, reference: str) -> Ratio:
    rate, base = pair
    unknown = Ratio(group=group, reference=reference)
    counts = f"{group}: {rate.counts()}, {reference}: {base.counts()}"
    if not (rate.size.people and base.size.people):
        empty = reference if rate.size.people else group
        return replace(unknown, reason=f"{empty} has no {rate.definition.among} ({counts})")
    low, high = miettinen_nurminen(rate.value, rate.size.effective, base.value, base.size.effective)
    if base.value == 0:
        reason = f"the {rate.definition.title} of {reference} is zero ({counts})"
        return replace(unknown, low=low or None, reason=reason)
    with np.errstate(divide="ignore", invalid="ignore"):
        seeds = seed_range(rate.by_seed / base.by_seed)
    return Ratio(rate.value / base.value, low, high, *seeds, group=group, reference=reference)


def _verdict(pairs: Sequence[Pair], shown: Ratio) -> Verdict:
    verdict = decide(pairs)
    return "undefined" if shown.value is None and verdict != "outside" else verdict


def _distance(ratio: Estimate) -> float:
    if ratio.value is None:
        return -1.0
    return round(abs(math.log(ratio.value)), 12) if ratio.value else math.inf
