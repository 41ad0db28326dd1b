"""How many people a study needs, before any data are collected.

Scores are taken to be normal with one spread in both classes, so an AUC fixes every rate.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import entr, expit, logit, ndtr, ndtri

from fairrefuse.assessment.folds import REPEATED_IN_A_RATE, noise_share_of_scores
from fairrefuse.assessment.intervals import Z
from fairrefuse.assessment.power import POWER, Cells, least_size
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, FEWEST_IN_A_RATE

# Riley and colleagues' limits (BMJ 2020; 368:m441).
LEAST_SHRINKAGE, MOST_OPTIMISM, PREVALENCE_MARGIN = 0.9, 0.05, 0.05
MOST_PEOPLE = 10_000_000


@dataclass(frozen=True)
class StudyPlan:
    """The people that a study needs, with one sample each.

    Args:
        to_fit: By each of Riley and colleagues' criteria. A model needs the largest.
        to_decide: By fairness ratio, if everyone is tested through folds. None where no study would do.
        reference: The largest group, which the others are measured against.
        recall: The recall that the AUC implies, at the threshold of best balanced accuracy.
        false_positive_rate: The same for that rate.
    """

    to_fit: dict[str, int]
    to_decide: dict[str, int | None]
    reference: str
    recall: float
    false_positive_rate: float


def plan_study(
    prevalence: float,
    shares: Mapping[str, float],
    auc: float,
    *,
    predictors: int,
    ratio: float = 1.0,
    power: float = POWER,
) -> StudyPlan:
    """The people needed to fit a model, and to decide each fairness ratio.

    Args:
        prevalence: The share of people who are positive, in every group.
        shares: Each group's share of the people. They are scaled to sum to 1.
        auc: The AUC that the model is expected to have.
        predictors: The number of features.
        ratio: The true ratio of each other group's rate to the reference group's.
        power: The wanted chance of a verdict.
    """
    _require_sense(prevalence, shares, auc, predictors, ratio, power)
    largest, *others = sorted(shares, key=lambda group: -shares[group])
    fractions = [shares[group] / sum(shares.values()) for group in (largest, *others)]
    rates = expected_rates(prevalence, auc)
    return StudyPlan(
        people_to_fit(prevalence, cox_snell(prevalence, auc), predictors),
        {
            name: _people_to_decide([rates[rate] for rate in used], fractions, prevalence, auc, ratio, power)
            for name, used in RATIOS.items()
        },
        largest,
        rates["recall"][0],
        rates["false_positive_rate"][0],
    )


def people_to_fit(prevalence: float, r_squared: float, predictors: int) -> dict[str, int]:
    """The people that each of Riley and colleagues' criteria asks for, given Cox and Snell's R squared."""

    def for_shrinkage(shrinkage: float) -> int:
        return math.ceil(predictors / ((shrinkage - 1) * math.log(1 - r_squared / shrinkage)))

    highest = 1 - math.exp(-2 * _entropy(prevalence))
    return {
        "shrinkage": for_shrinkage(LEAST_SHRINKAGE),
        "optimism": for_shrinkage(r_squared / (r_squared + MOST_OPTIMISM * highest)),
        "prevalence": math.ceil((Z / PREVALENCE_MARGIN) ** 2 * prevalence * (1 - prevalence)),
    }


def cox_snell(prevalence: float, auc: float) -> float:
    """The R squared of a calibrated model with that AUC, from the information that its score gives."""
    separation = _separation(auc)
    nodes, weights = np.polynomial.hermite_e.hermegauss(80)
    scores = nodes + np.array([[-separation / 2], [separation / 2]])
    risks = expit(logit(prevalence) + separation * scores)
    remaining = np.array([1 - prevalence, prevalence]) @ _entropy(risks) @ (weights / weights.sum())
    return 1 - math.exp(-2 * (_entropy(prevalence) - remaining))


def expected_rates(prevalence: float, auc: float) -> dict[str, tuple[float, float]]:
    """Each rate at the threshold of best balanced accuracy, with the share of people that it is among."""
    recall = float(ndtr(_separation(auc) / 2))
    return {
        "recall": (recall, prevalence),
        "false_positive_rate": (1 - recall, 1 - prevalence),
        "positive_rate": (prevalence * recall + (1 - prevalence) * (1 - recall), 1.0),
        "accuracy": (recall, 1.0),
    }


def _people_to_decide(
    rates: Sequence[tuple[float, float]],
    fractions: Sequence[float],
    prevalence: float,
    auc: float,
    ratio: float,
    power: float,
) -> int | None:
    def ratios_at(people: float) -> list[Cells]:
        noise = noise_share_of_scores(auc, people * prevalence, people * (1 - prevalence))
        effective = people / (1 + REPEATED_IN_A_RATE * noise)
        return [
            Cells(rate * ratio, effective * fraction * among, rate, effective * fractions[0] * among)
            for rate, among in rates
            for fraction in fractions[1:]
        ]

    if any(rate * ratio >= 1 for rate, _ in rates):
        return None
    # With fewer, the report would withhold the smallest group's rate.
    shown = max(FEWEST_IN_A_GROUP, *(FEWEST_IN_A_RATE / among for _, among in rates)) / min(fractions)
    people = least_size(ratios_at, shown, MOST_PEOPLE, power) if shown < MOST_PEOPLE else None
    return None if people is None else math.ceil(people)


def _separation(auc: float) -> float:
    return math.sqrt(2) * float(ndtri(auc))


def _entropy(risk: float | np.ndarray) -> np.ndarray:
    return entr(risk) + entr(1 - risk)


def _require_sense(
    prevalence: float, shares: Mapping[str, float], auc: float, predictors: int, ratio: float, power: float
) -> None:
    checks = {
        "--prevalence should be a share between 0 and 1, such as 0.1": 0 < prevalence < 1,
        "--auc should lie between 0.51 and 0.999": 0.51 <= auc <= 0.999,
        "--groups needs two or more groups, each with a share above 0": len(shares) > 1
        and all(0 < share < math.inf for share in shares.values()),
        "--predictors should be 1 or more": predictors >= 1,
        "--ratio should be above 0": 0 < ratio < math.inf,
        "--power should lie between 0.5 and 0.999": 0.5 <= power <= 0.999,
    }
    if faults := [fault for fault, holds in checks.items() if not holds]:
        raise FairReFuseError("; ".join(faults) + ".")
