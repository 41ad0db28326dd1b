"""How many people it takes to decide a fairness ratio. The report and `fairrefuse plan` share this."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scipy.special import ndtr

from fairrefuse.assessment.intervals import Z, critical_z, ratio_score
from fairrefuse.assessment.verdicts import BAND, Pair

POWER = 0.8
MOST_GROWTH = 1000.0


class Cells(NamedTuple):
    """A group's true rate and the reference group's, each with the effective number of people behind it."""

    rate: float
    people: float
    reference_rate: float
    reference_people: float


class Chances(NamedTuple):
    """The chances that a ratio's interval will lie within the fair band, and outside it."""

    within: float
    outside: float


def chances_of_each(ratios: Sequence[Cells]) -> list[Chances]:
    """Each ratio's chances, if all of `ratios` are judged together.

    The score statistic at each edge of the band is about normal, with unit variance, around its value at
    the true rates. The two statistics move together.
    """
    critical, chances = critical_z(len(ratios)), []
    for cells in ratios:
        above_lower, above_upper = (ratio_score(edge, *cells) for edge in BAND)
        within = ndtr(above_lower - Z) + ndtr(-above_upper - Z) - 1
        outside = ndtr(-above_lower - critical) + ndtr(above_upper - critical)
        chances.append(Chances(max(float(within), 0.0), float(outside)))
    return chances


def chance_of_a_verdict(ratios: Sequence[Cells]) -> float:
    """The chance that all of `ratios` come out within the band, or any outside it.

    They are taken as independent. Ratios that share a reference group are not, so this errs low for them.
    """
    chances = chances_of_each(ratios)
    return math.prod(each.within for each in chances) + 1 - math.prod(1 - each.outside for each in chances)


def least_size(
    ratios_at: Callable[[float], Sequence[Cells]], too_few: float, most: float, power: float = POWER
) -> float | None:
    """The least size above `too_few` whose `ratios_at` get a verdict with that `power`, up to `most`."""
    enough = most
    if chance_of_a_verdict(ratios_at(enough)) < power:
        return None
    while enough / too_few > 1.002:
        middle = math.sqrt(enough * too_few)
        if chance_of_a_verdict(ratios_at(middle)) < power:
            too_few = middle
        else:
            enough = middle
    return enough


def growth_to_decide(pairs: Sequence[Pair]) -> tuple[float, int] | None:
    """How many times as many people would decide the `pairs`, if their measured rates are the true ones.

    Returns:
        That number, and the index of the pair that needs it. None if a thousandfold would not do.
    """

    def grown(times: float) -> list[Cells]:
        return [
            Cells(rate.value, rate.size.grown(times).effective, base.value, base.size.grown(times).effective)
            for rate, base in pairs
        ]

    if not pairs or (growth := least_size(grown, 1.0, MOST_GROWTH)) is None:
        return None
    within, outside = zip(*chances_of_each(grown(growth)), strict=True)
    if max(outside) > math.prod(within):
        return growth, outside.index(max(outside))
    return growth, within.index(min(within))
