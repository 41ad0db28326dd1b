"""Whether ratios of rates are within the fair band, outside it, or undecided."""

import math
from collections.abc import Sequence
from typing import Literal

from fairrefuse.assessment.intervals import Z, critical_z, ratio_score
from fairrefuse.assessment.rates import Rate

BAND = (0.8, 1.2)
MOST_GROWTH = 1000.0

Verdict = Literal["within", "outside", "undecided", "undefined"]
Pair = tuple[Rate, Rate]  # a group's rate, then the reference group's


def decide(pairs: Sequence[Pair], growth: float = 1.0) -> Verdict:
    """`within` if every pair's 95% interval is; `outside` if any is, with the 5% shared among the pairs.

    `growth` multiplies every cell's people.
    """
    verdicts = set(verdict_of_each(pairs, growth))
    if "outside" in verdicts:
        return "outside"
    return "within" if verdicts == {"within"} else "undecided"


def verdict_of_each(pairs: Sequence[Pair], growth: float = 1.0) -> list[Verdict]:
    """Each pair's part in `decide`. An interval excludes an edge just when the score test rejects it."""

    def verdict(rate: Rate, base: Rate) -> Verdict:
        if not (rate.size.people and base.size.people):
            return "undecided"
        cell = rate.value, rate.size.grown(growth).effective, base.value, base.size.grown(growth).effective
        lower, upper = (ratio_score(edge, *cell) for edge in BAND)
        if max(-lower, upper) > critical_z(len(pairs)):
            return "outside"
        return "within" if min(lower, -upper) >= Z else "undecided"

    return [verdict(*pair) for pair in pairs]


def growth_to_decide(pairs: Sequence[Pair]) -> float | None:
    """How many times as many people, at the same rates, would decide it; None if a thousandfold would not."""
    enough, too_few = MOST_GROWTH, 1.0
    if decide(pairs, enough) == "undecided":
        return None
    while enough / too_few > 1.002:
        middle = math.sqrt(enough * too_few)
        enough, too_few = (enough, middle) if decide(pairs, middle) == "undecided" else (middle, too_few)
    return enough
