"""Whether ratios of rates are within the fair band, outside it, or undecided."""

from collections.abc import Sequence
from typing import Literal

from fairrefuse.assessment.intervals import Z, critical_z, ratio_score
from fairrefuse.assessment.rates import Rate

BAND = (0.8, 1.2)

Verdict = Literal["within", "outside", "undecided", "undefined"]
Pair = tuple[Rate, Rate]  # a group's rate, then the reference group's


def decide(pairs: Sequence[Pair]) -> Verdict:
    """`within` if every pair's 95% interval is; `outside` if any is, with the 5% shared among the pairs."""
    verdicts = set(verdict_of_each(pairs))
    if "outside" in verdicts:
        return "outside"
    return "within" if verdicts == {"within"} else "undecided"


def verdict_of_each(pairs: Sequence[Pair]) -> list[Verdict]:
    """Each pair's part in `decide`. An interval excludes an edge just when the score test rejects it."""

    def verdict(rate: Rate, base: Rate) -> Verdict:
        if not (rate.size.people and base.size.people):
            return "undecided"
        cell = rate.value, rate.size.effective, base.value, base.size.effective
        lower, upper = (ratio_score(edge, *cell) for edge in BAND)
        if max(-lower, upper) > critical_z(len(pairs)):
            return "outside"
        return "within" if min(lower, -upper) >= Z else "undecided"

    return [verdict(*pair) for pair in pairs]
