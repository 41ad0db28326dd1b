"""The fairness ratios: a group's rate over the reference group's. 1 is parity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fairrefuse.assessment.estimate import Estimate, seed_range
from fairrefuse.assessment.groups import WITHHELD, Grouping
from fairrefuse.assessment.intervals import miettinen_nurminen
from fairrefuse.assessment.power import growth_to_decide
from fairrefuse.assessment.rates import Rates
from fairrefuse.assessment.verdicts import Pair, Verdict, decide, verdict_of_each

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
    more_people: int | None = None  # about how many would decide an undecided verdict, with 80% power
    more_people_for: str | None = None  # the group that needs them
    groups_not_judged: int = 0  # those that the verdict does not cover, as they lack a rate


def ratio_by_group(
    table: Mapping[str, Rates], reference: str | None, rates: Sequence[str]
) -> dict[str, Ratio]:
    if reference is None or reference not in table:
        return {}
    return {group: _of_group(table, group, reference, rates) for group in table if group != reference}


def deciding_ratio(
    by_group: Mapping[str, Ratio],
    table: Mapping[str, Rates],
    grouping: Grouping,
    rates: Sequence[str],
    people: int,
) -> Ratio:
    """The verdict on all the groups that have the `rates`, beside the farthest group that causes it."""
    reference = grouping.reference
    if reference is None or not by_group:
        not_judged = grouping.groups_withheld + len(table) * bool(grouping.groups_withheld)
        return Ratio(reason=_why_no_pair(grouping), reference=reference, groups_not_judged=not_judged)
    own = {group: [(table[group][rate], table[reference][rate]) for rate in rates] for group in by_group}
    complete = [group for group in own if all(map(_is_measured, own[group]))]
    measured = [(group, pair) for group in own for pair in own[group] if _is_measured(pair)]
    if decide([pair for _, pair in measured]) != "outside":  # only for that is one of two rates enough
        measured = [(group, pair) for group, pair in measured if group in complete]
    pairs = [pair for _, pair in measured]

    def farthest_cause(verdict: Verdict) -> Ratio:
        each = zip(measured, verdict_of_each(pairs), strict=True)
        causes = [by_group[group] for (group, _), own_verdict in each if own_verdict == verdict]
        return max(causes or by_group.values(), key=_distance)

    verdict = decide(pairs)
    shown = farthest_cause(verdict)
    if verdict != "outside" and all(ratio.value is None for ratio in by_group.values()):
        verdict = "undefined"
    not_judged = grouping.groups_withheld + len(own) - len(complete)
    shown = replace(shown, verdict=verdict, groups_not_judged=not_judged)
    if verdict != "undecided" or (needed := growth_to_decide(pairs)) is None:
        return shown
    growth, needy = needed
    more = int(float(f"{math.ceil(people * (growth - 1)):.2g}"))
    return replace(shown, more_people=more, more_people_for=measured[needy][0])


def _why_no_pair(grouping: Grouping) -> str:
    if grouping.reference is not None and grouping.reference not in grouping.names:
        return f"nobody is in the reference group, {grouping.reference}"
    if grouping.reference is None and len(grouping.names) > 1:
        return "the reference group is too small to judge"
    return "there are fewer than two groups" + (" large enough to judge" if grouping.groups_withheld else "")


def _is_measured(pair: Pair) -> bool:
    return all(rate.size.people for rate in pair)


def _of_group(table: Mapping[str, Rates], group: str, reference: str, rates: Sequence[str]) -> Ratio:
    pairs = [(table[group][rate], table[reference][rate]) for rate in rates]
    parts = [_of_pair(pair, group, reference) for pair in pairs]
    measured = [part for part, pair in zip(parts, pairs, strict=True) if _is_measured(pair)]
    if decide(pairs) == "outside":  # one rate is enough for that
        parts = measured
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
    if rate.withheld or base.withheld:
        return replace(unknown, reason=WITHHELD)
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
