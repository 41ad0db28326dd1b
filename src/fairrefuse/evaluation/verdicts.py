"""Whether ratios of rates are within the fair band, outside it, or undecided."""

import math
from collections.abc import Sequence
from typing import Literal

from fairrefuse.evaluation.intervals import Z, critical_z, ratio_score
from fairrefuse.evaluation.rates import Rate

BAND = (0.8, 1.2)
MOST_GROWTH = 1000.0

Verdict = Literal["within", "outside", "undecided", "undefined"]
Pair = tuple[Rate, Rate]  # a group's rate, then the reference group's


def decide(pairs: Sequence[Pair], growth: float = 1.0) -> Verdict:
    """`within` if every pair's 95% interval is; `outside` if any is, with the 5% shared among the pairs.

    An interval excludes an edge of the band just when the score test rejects it. `growth`
    multiplies every cell's people.
    """
    cells = [
        (rate.value, rate.size.grown(growth).effective, base.value, base.size.grown(growth).effective)
        for rate, base in pairs
        if rate.size.people and base.size.people
    ]
    scores = [[ratio_score(edge, *cell) for edge in BAND] for cell in cells]
    if any(max(-lower, upper) > critical_z(len(pairs)) for lower, upper in scores):
        return "outside"
    if len(scores) == len(pairs) and all(min(lower, -upper) >= Z for lower, upper in scores):
        return "within"
    return "undecided"


def growth_to_decide(pairs: Sequence[Pair]) -> float | None:
    """How many times as many people, at the same rates, would decide it; None if a thousandfold would not."""
    enough, too_few = MOST_GROWTH, 1.0
    if decide(pairs, enough) == "undecided":
        return None
    while enough / too_few > 1.002:
        middle = math.sqrt(enough * too_few)
        enough, too_few = (enough, middle) if decide(pairs, middle) == "undecided" else (middle, too_few)
    return enough
