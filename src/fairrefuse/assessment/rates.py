"""The table of rates by group, from which every ratio derives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairrefuse.assessment.effective_size import Size
from fairrefuse.assessment.estimate import Estimate, seed_range
from fairrefuse.assessment.groups import WITHHELD
from fairrefuse.assessment.intervals import critical_z, wilson
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.cohort.disclosure import FEWEST_IN_A_RATE, too_few


@dataclass(frozen=True)
class Definition:
    """A rate is the share of the rows with a label in `labels` for which `event(label, prediction)` holds."""

    title: str
    among: str
    labels: tuple[bool, ...]
    event: Callable[[np.ndarray, np.ndarray], np.ndarray]


BOTH = (False, True)
RATES = {
    "base_rate": Definition("base rate", "people", BOTH, lambda label, _: label[None]),
    "positive_rate": Definition("positive rate", "people", BOTH, lambda _, predicted: predicted),
    "recall": Definition("recall", "people with a positive label", (True,), lambda _, predicted: predicted),
    "false_positive_rate": Definition(
        "false-positive rate", "people with a negative label", (False,), lambda _, predicted: predicted
    ),
    "accuracy": Definition("accuracy", "people", BOTH, lambda label, predicted: label == predicted),
}


@dataclass(frozen=True)
class Rate:
    definition: Definition
    size: Size
    by_seed: np.ndarray
    value: float  # the mean over seeds; NaN over nobody
    withheld: bool = False

    def withhold(self) -> "Rate":
        """The same as a rate over nobody, so that nothing can be computed from it."""
        return Rate(self.definition, replace(self.size, people=0), self.by_seed * np.nan, np.nan, True)

    def counts(self) -> str:
        return (
            f"{round(self.value * self.size.samples, 1):g}/{self.size.samples}" if self.size.people else "0/0"
        )

    def estimate(self) -> Estimate:
        if not self.size.people:
            return Estimate(reason=WITHHELD if self.withheld else f"there are no {self.definition.among}")
        return Estimate(self.value, *wilson(self.value, self.size.effective), *seed_range(self.by_seed))


Rates = dict[str, Rate]


@dataclass(frozen=True)
class WorstRecall(Estimate):
    group: str | None = None


def rates_of(predictions: Predictions) -> Rates:
    return {name: _rate(predictions, definition) for name, definition in RATES.items()}


def worst_recall(table: Mapping[str, Rates]) -> WorstRecall:
    """The lowest recall of any group, and that group. It reveals parity that comes from levelling down."""
    recalls = {group: rates["recall"] for group, rates in table.items() if rates["recall"].size.people}
    if not recalls:
        return WorstRecall(reason="no group has enough people with a positive label")
    worst = min(recalls, key=lambda group: recalls[group].value)
    low = min(wilson(rate.value, rate.size.effective)[0] for rate in recalls.values())
    # Any group could pull the upper limit too low, so it has a Bonferroni correction.
    z = critical_z(len(recalls))
    high = min(wilson(rate.value, rate.size.effective, z)[1] for rate in recalls.values())
    return WorstRecall(**vars(replace(recalls[worst].estimate(), low=low, high=high)), group=worst)


def _rate(predictions: Predictions, definition: Definition) -> Rate:
    rows = np.isin(predictions.label, definition.labels)
    events = definition.event(predictions.label, predictions.prediction)
    by_seed = weighted_share(events[:, rows], predictions.weight[rows])
    return Rate(definition, predictions.size(rows, events), by_seed, float(by_seed.mean()))


def decided_for_few(predictions: Predictions, decision: bool) -> bool:
    """Whether a share of the people with that decision would rest on too few."""
    given = (predictions.prediction == decision).any(axis=0)
    return too_few(predictions.person[given], FEWEST_IN_A_RATE)


def share(predictions: Predictions, among: np.ndarray, event: np.ndarray) -> Estimate:
    """The share of the rows `among` that have the `event`, over seeds. Each is [row] or [seed, row]."""
    shape = predictions.prediction.shape
    seeds = zip(np.broadcast_to(among, shape), np.broadcast_to(event, shape), strict=True)
    by_seed = [share_with_limits(predictions, *of_seed) for of_seed in seeds]
    return Estimate.over_seeds(by_seed, "there are no such people, for one seed at least")


def share_with_limits(predictions: Predictions, among: np.ndarray, event: np.ndarray) -> np.ndarray:
    """One seed's share of the rows `among` that have the `event`, as (value, low, high); NaN over nobody."""
    if not among.any():
        return np.full(3, np.nan)
    rate = float(weighted_share(event[among], predictions.weight[among]))
    return np.array([rate, *wilson(rate, predictions.size(among, event).effective)])


def balanced_accuracy_with_limits(predictions: Predictions, predicted: np.ndarray) -> np.ndarray:
    """One seed's (value, low, high), by Newcombe's square-and-add rule; NaN without both labels."""
    label, right = predictions.label, predicted == predictions.label
    if label.all() or not label.any():
        return np.full(3, np.nan)
    rates = np.array([weighted_share(right[rows], predictions.weight[rows]) for rows in (label, ~label)])
    sizes = predictions.class_sizes(right)
    limits = np.array([wilson(rate, size.effective) for rate, size in zip(rates, sizes, strict=True)])
    below, above = np.hypot(*(limits - rates[:, None]))
    return (rates.sum() + np.array([0, -below, above])) / 2


def weighted_share(events: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Along the last axis; exactly 0 or 1 when the events all agree, and NaN when there are none."""
    hits, misses = events @ weight, ~events @ weight
    with np.errstate(invalid="ignore"):
        return hits / (hits + misses)
