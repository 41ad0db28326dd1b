"""How close a model's estimates of the questionnaire score are, overall and in each group."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import WITHHELD, Grouping
from fairrefuse.assessment.jackknife import jackknife, jackknife_correlation
from fairrefuse.assessment.parts import Part, parts_of
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.rates import share
from fairrefuse.assessment.results import SeverityEstimates
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP

METRICS = ("mae", "mae_of_the_mean", "mae_gain", "ccc", "mean_error", "bias", "coverage", "interval_width")
_NO_SPREAD = "the true scores do not vary enough"


def assess_estimates(
    predictions: Predictions, attributes: Mapping[str, Grouping]
) -> SeverityEstimates | None:
    """One method's estimates for everyone and each group. None without estimates or true scores."""
    if (scored := _with_true_scores(predictions)) is None:
        return None
    mean = float(np.average(_truth(scored), weights=scored.weight))
    rows = []
    for part in parts_of(scored, attributes):
        estimates = dict.fromkeys(METRICS, Estimate(reason=WITHHELD))
        if part.may_describe(scored, FEWEST_IN_A_GROUP):
            found = agreement(part.rows) | _errors(part.rows, mean) | _intervals(part.rows)
            found["bias"] = _bias(scored, part)
            estimates = {name: found[name] for name in METRICS}
        rows.append(part.row_of_group_metrics(estimates))
    return SeverityEstimates(rows)


def agreement(predictions: Predictions) -> dict[str, Estimate]:
    """`mae`, the mean absolute error, and `ccc`, Lin's concordance correlation. Empty without estimates."""
    if (rows := _with_true_scores(predictions)) is None:
        return {}
    if rows.size().people < FEWEST_IN_A_GROUP:
        return dict.fromkeys(["mae", "ccc"], Estimate(reason=WITHHELD))
    truth, ones = _truth(rows), np.ones(len(rows.label))
    concordances = [
        jackknife_correlation(rows, [ones, truth, guess, truth**2 + guess**2, truth * guess], _concordance)
        for guess in _estimates(rows)
    ]
    return {
        "mae": _mean(rows, np.abs(_estimates(rows) - truth), lowest=0),
        "ccc": Estimate.over_seeds(concordances, _NO_SPREAD),
    }


def bias_at_equal_severity(rows: Predictions, member: np.ndarray) -> Estimate:
    """How many points higher a `member`'s estimate is than another's with the same true score.

    Estimates shrink towards the mean, so a group with higher scores is underestimated by any model. This
    removes that: it is the group's coefficient in a regression of the estimate on truth and group.
    """
    truth = _truth(rows)

    def coefficient(*sums: np.ndarray) -> np.ndarray:
        count, true, guess, squares, products = np.reshape(sums, (2, 5, -1)).transpose(1, 0, 2)
        slope = (products - true * guess / count).sum(axis=0) / (squares - true**2 / count).sum(axis=0)
        ours, theirs = (guess - slope * true) / count
        return ours - theirs

    by_seed = [
        jackknife(
            rows,
            [
                side * term
                for side in (member, ~member)
                for term in (1.0, truth, guess, truth**2, truth * guess)
            ],
            coefficient,
        )
        for guess in _estimates(rows)
    ]
    return Estimate.over_seeds(by_seed, _NO_SPREAD)


def _with_true_scores(predictions: Predictions) -> Predictions | None:
    if predictions.severity is None or predictions.severity_estimate is None:
        return None
    known = np.flatnonzero(~np.isnan(predictions.severity))
    return predictions.take(known) if len(known) else None


def _truth(rows: Predictions) -> np.ndarray:
    assert rows.severity is not None
    return rows.severity


def _estimates(rows: Predictions) -> np.ndarray:
    assert rows.severity_estimate is not None
    return rows.severity_estimate


def _concordance(
    count: np.ndarray, true: np.ndarray, guess: np.ndarray, squares: np.ndarray, products: np.ndarray
) -> np.ndarray:
    by_chance = 2 * true * guess / count
    return (2 * products - by_chance) / (squares - by_chance)


def _mean(rows: Predictions, by_seed: np.ndarray, lowest: float = -np.inf) -> Estimate:
    ones = np.ones(len(rows.label))
    return Estimate.over_seeds(
        [jackknife(rows, [values, ones], np.divide).clip(lowest) for values in by_seed], ""
    )


def _errors(rows: Predictions, cohort_mean: float) -> dict[str, Estimate]:
    errors, of_the_mean = _estimates(rows) - _truth(rows), np.abs(cohort_mean - _truth(rows))
    return {
        "mae_of_the_mean": _mean(replace(rows, noise_share=0.0), of_the_mean[None], lowest=0),
        "mae_gain": _mean(rows, of_the_mean - np.abs(errors)),
        "mean_error": _mean(rows, errors),
    }


def _intervals(rows: Predictions) -> dict[str, Estimate]:
    if (low := rows.severity_low) is None or (high := rows.severity_high) is None:
        return dict.fromkeys(
            ["coverage", "interval_width"], Estimate(reason="the estimates have no intervals")
        )
    covered = (low <= _truth(rows)) & (_truth(rows) <= high)
    return {
        "coverage": share(rows, np.ones_like(rows.label), covered),
        "interval_width": _mean(rows, high - low, lowest=0),
    }


def _bias(scored: Predictions, part: Part) -> Estimate:
    grouping = part.grouping
    if part.group is None or part.group == grouping.reference:
        return Estimate(reason="a bias is a group's, over its reference group")
    if grouping.reference is None or not replace(part, group=grouping.reference).may_describe(
        scored, FEWEST_IN_A_GROUP
    ):
        return Estimate(reason="the reference group is too small to judge")
    codes = grouping.of_rows(scored)
    own, reference = (codes == grouping.names.index(name) for name in (part.group, grouping.reference))
    if not reference.any():
        return Estimate(reason="nobody in the reference group has a true score")
    return bias_at_equal_severity(scored.take(np.flatnonzero(own | reference)), own[own | reference])
