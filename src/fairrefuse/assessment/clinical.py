"""What a model's decisions would mean in a clinic: its errors, predictive values and net benefit."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from fairrefuse.assessment.calibration import calibration_line, probabilities
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import WITHHELD, Grouping
from fairrefuse.assessment.intervals import Z, miettinen_nurminen
from fairrefuse.assessment.parts import Part, parts_of
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import ONE_CLASS
from fairrefuse.assessment.rates import decided_for_few, rates_of, share
from fairrefuse.assessment.results import Clinical, NetBenefit
from fairrefuse.cohort.disclosure import too_few

PER = 1000
DECISION_POINTS = 20
_NOBODY_FLAGGED = "nobody is predicted positive, by one seed at least"
_NOBODY_CLEARED = "nobody is predicted negative, by one seed at least"


def assess_clinical_use(
    predictions: Predictions, attributes: Mapping[str, Grouping], prevalence: float | None = None
) -> Clinical:
    """One method's clinical metrics for everyone and each group, also at a stated `prevalence`."""
    parts, size = list(parts_of(predictions, attributes)), predictions.size()
    thresholds, main = decision_thresholds(predictions).tolist(), next(iter(attributes))
    return Clinical(
        samples=[part.row(_publishable_metrics(part.rows) | calibration_line(part.rows)) for part in parts],
        # Within each part, as a person's group may change between visits.
        people=[
            part.row(_publishable_metrics(by_person(part.rows)))
            for part in parts
            if size.samples > size.people
        ],
        prevalence=prevalence,
        at_prevalence=[
            part.row(at_prevalence(part.rows, prevalence), counted=False) for part in parts if prevalence
        ],
        decision_curve=[
            point
            for part in parts
            if part.attribute in ("", main) and part.is_shown
            for point in _decision_curve(part, thresholds)
        ],
    )


def _publishable_metrics(rows: Predictions) -> dict[str, Estimate]:
    few = [name for name, decision in (("ppv", True), ("npv", False)) if decided_for_few(rows, decision)]
    return clinical_metrics(rows) | dict.fromkeys(few, Estimate(reason=WITHHELD))


def _decision_curve(part: Part, thresholds: list[float]) -> Iterator[NetBenefit]:
    """Two points of the scores' curve differ by the people between them, so these must be enough."""
    rows, last_shown = part.rows, -np.inf
    for threshold in thresholds:
        benefits = net_benefit(rows, threshold)
        if rows.score is not None and benefits["scores"].value is not None:
            above = rows.score >= threshold
            between = (rows.score >= last_shown) & ~above
            few = any(too_few(rows.person[step.any(axis=0)]) for step in (between, above))
            # A group's steps would leave the rest of everyone's to subtraction.
            if few or part.group is not None:
                benefits["scores"] = Estimate(reason=WITHHELD)
            else:
                last_shown = threshold
        yield NetBenefit(part.attribute, part.name, threshold, **benefits)


def clinical_metrics(predictions: Predictions) -> dict[str, Estimate]:
    """At the cohort's own prevalence. Missed cases and false alarms are per 1,000 screened."""
    label, flagged, everyone = predictions.label, predictions.prediction, np.ones_like(predictions.label)
    shares = {
        "sensitivity": (label, flagged, "there are no people with a positive label"),
        "specificity": (~label, ~flagged, "there are no people with a negative label"),
        "ppv": (flagged, label, _NOBODY_FLAGGED),
        "npv": (~flagged, ~label, _NOBODY_CLEARED),
        "missed_per_1000": (everyone, label & ~flagged, "there are no people"),
        "false_alarms_per_1000": (everyone, ~label & flagged, "there are no people"),
    }
    metrics = {}
    for name, (among, event, reason) in shares.items():
        found, scale = share(predictions, among, event), PER if among is everyone else 1
        numbers = {key: scale * number for key, number in vars(found).items() if isinstance(number, float)}
        metrics[name] = Estimate(**numbers) if numbers else Estimate(reason=reason)  # type: ignore[arg-type]
    return metrics


def at_prevalence(predictions: Predictions, prevalence: float) -> dict[str, Estimate]:
    """The same where that share of people is positive, if sensitivity and specificity carry over.

    A predictive value follows from a likelihood ratio by Bayes' rule, and takes that ratio's interval.
    """
    names = ("ppv", "npv", "missed_per_1000", "false_alarms_per_1000")
    if predictions.label.all() or not predictions.label.any():
        return dict.fromkeys(names, Estimate(reason=ONE_CLASS))
    rates = rates_of(predictions)
    recall, alarms = rates["recall"], rates["false_positive_rate"]

    def posterior(prior: float, rate: float, n: float, other: float, other_n: float, reason: str) -> Estimate:
        if not rate and not other:
            return Estimate(reason=reason)
        ratios = (rate / other if other else math.inf, *miettinen_nurminen(rate, n, other, other_n))
        value, low, high = (1 - (1 - prior) / (prior * ratio + 1 - prior) for ratio in ratios)
        return Estimate(value, low, high)

    positives, negatives = recall.size.effective, alarms.size.effective
    found, flagged = (
        np.array([rate.value, rate.low, rate.high]) for rate in (recall.estimate(), alarms.estimate())
    )
    estimates = (
        posterior(prevalence, recall.value, positives, alarms.value, negatives, _NOBODY_FLAGGED),
        posterior(1 - prevalence, 1 - alarms.value, negatives, 1 - recall.value, positives, _NOBODY_CLEARED),
        Estimate(*(PER * prevalence * (1 - found[[0, 2, 1]])).tolist()),
        Estimate(*(PER * (1 - prevalence) * flagged).tolist()),
    )
    return dict(zip(names, estimates, strict=True))


def decision_thresholds(predictions: Predictions) -> np.ndarray:
    """Round risks around the prevalence, where a model can matter."""
    prevalence = np.average(predictions.label, weights=predictions.weight)
    step = np.clip(np.ceil(300 * prevalence / DECISION_POINTS), 1, 4) / 100
    return step * np.arange(1, DECISION_POINTS + 1)


def net_benefit(predictions: Predictions, threshold: float) -> dict[str, Estimate]:
    """Vickers and Elkin's true positives minus weighted false positives, per person screened.

    `threshold` is the risk at which a clinic would act, and its odds are the weight. `decisions` acts on the
    model's own decisions, so it needs no calibration. `scores` acts where the score reaches `threshold`.
    """
    worth = np.where(predictions.label, 1, -threshold / (1 - threshold))

    def benefit(acted: np.ndarray) -> Estimate:
        by_seed = (predictions.mean_and_error(worth * seed) for seed in acted)
        return Estimate.over_seeds(
            [(mean, mean - Z * error, mean + Z * error) for mean, error in by_seed], ""
        )

    scores = probabilities(predictions)
    return {
        "decisions": benefit(predictions.prediction),
        "scores": Estimate(reason="there are no risks") if scores is None else benefit(scores >= threshold),
        "flag_everyone": benefit(np.ones((1, len(worth)))),
    }


def by_person(predictions: Predictions) -> Predictions:
    """One row a person, flagged if at least half of their samples are, with their mean score.

    Someone with samples of both labels has a row for each label, and is still one person in intervals.
    """
    units = 2 * predictions.person + predictions.label
    _, first, unit = np.unique(units, return_index=True, return_inverse=True)
    totals = np.bincount(unit, predictions.weight)

    def means(values: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(unit, predictions.weight * seed) for seed in values]) / totals

    return replace(
        predictions.take(first),
        weight=np.ones(len(first)),
        prediction=means(predictions.prediction).round(9) >= 0.5,
        score=None if predictions.score is None else means(predictions.score),
    )
