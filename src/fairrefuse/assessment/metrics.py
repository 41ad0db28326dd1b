"""Every metric of one method, as plain data."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairrefuse.assessment.calibration import calibration_gap
from fairrefuse.assessment.consistency import consistency
from fairrefuse.assessment.curves import calibration_curve, roc_curve
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import UNKNOWN, WITHHELD, Grouping, Headcount
from fairrefuse.assessment.performance import performance
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc, auc_within_groups
from fairrefuse.assessment.rates import Rates, rates_of, worst_recall
from fairrefuse.assessment.ratios import RATIOS, deciding_ratio, ratio_by_group
from fairrefuse.cohort.disclosure import FEWEST_IN_A_RATE, too_few

Metrics = dict[str, Any]


def measure(
    table: pd.DataFrame, *, reference: str | None = None, neighbours: pd.DataFrame | None = None
) -> Metrics:
    """The metrics of one method's rows of the predictions table, on one split, however small a group.

    `metrics["performance"]["auc"]["value"]`, `metrics["equalised_odds"]["verdict"]` and so on.
    With `neighbours`, from `consistency.input_neighbours`, there is `metrics["consistency"]` too.
    """
    grouping = Grouping.of(table, reference=reference).require_reference("the reference")
    return metrics_of(Predictions.of(table), grouping, neighbours)


def metrics_of(
    predictions: Predictions, grouping: Grouping, neighbours: pd.DataFrame | None = None
) -> Metrics:
    size = predictions.size()
    metrics = {
        "people": size.people,
        "samples": size.samples,
        "positive_people": predictions.size(predictions.label).people,
        "seeds": len(predictions.seeds),
        "performance": published(grouping, None, _performance(predictions)),
        **_group_metrics(predictions, grouping),
    }
    if neighbours is not None:
        metrics |= published(grouping, None, {"consistency": consistency(predictions, neighbours)})
    return metrics


def breakdowns(predictions: Predictions, grouping: Grouping, others: Mapping[str, Grouping]) -> Metrics:
    """The curves by group, and the group metrics again for each other attribute."""
    curves = {
        name: {"roc": roc_curve(rows), "calibration": calibration_curve(rows)}
        if grouping.may_show(name)
        else {"roc": None, "calibration": None}
        for name, rows in grouping.split(predictions).items()
    }
    attributes = {name: _group_metrics(predictions, other) for name, other in others.items()}
    return {"curves": curves, "attributes": attributes}


def published(grouping: Grouping, group: str | None, estimates: Mapping[str, Estimate]) -> Metrics:
    """The `estimates` of a group, or of everyone, as plain data and without those that are withheld."""
    return {name: vars(estimate) for name, estimate in grouping.publishable(group, estimates).items()}


def headcount(rows: Predictions, grouping: Grouping, group: str | None) -> Headcount:
    if group in grouping.headcounts:
        return grouping.headcounts[group]
    size = rows.size()
    return Headcount(size.people, size.samples, rows.size(rows.label).people, rows.size(~rows.label).people)


def decided_for_few(predictions: Predictions, decision: bool) -> bool:
    """Whether a share of the people with that decision would rest on too few."""
    given = (predictions.prediction == decision).any(axis=0)
    return too_few(predictions.person[given], FEWEST_IN_A_RATE)


def _performance(predictions: Predictions) -> dict[str, Estimate]:
    few_flagged, few_cleared = decided_for_few(predictions, True), decided_for_few(predictions, False)
    withheld = {
        "precision": few_flagged,
        "macro_precision": few_flagged or few_cleared,
        "weighted_precision": few_flagged or few_cleared,
    }
    return performance(predictions) | {name: Estimate(reason=WITHHELD) for name in withheld if withheld[name]}


def _group_metrics(predictions: Predictions, grouping: Grouping) -> Metrics:
    ratios, groups, table = {}, {}, {}
    for name, rows in grouping.split(predictions).items():
        table[name] = {
            key: rate if grouping.may_show(name, key) else rate.withhold()
            for key, rate in rates_of(rows).items()
        }
        groups[name] = _of_group(rows, table[name], grouping, name)
    people = predictions.size(grouping.of_rows(predictions) != UNKNOWN).people
    for name, rates in {**RATIOS, "base_rate_ratio": ("base_rate",)}.items():
        by_group = ratio_by_group(table, grouping.reference, rates)
        ratios[name] = vars(deciding_ratio(by_group, table, grouping, rates, people))
        for group, ratio in by_group.items():
            groups[group][name] = vars(ratio)
    worst, recall = worst_recall(table)
    within = auc_within_groups(predictions, grouping.to_average_over())
    if within.value is None and grouping.groups_withheld and not grouping.names:
        within = Estimate(reason="no group is large enough to judge")
    return {
        "reference": grouping.reference,
        **ratios,
        **published(grouping, None, {"auc_within_groups": within}),
        "worst_group_recall": {**vars(recall), "group": worst},
        "groups": groups,
        "groups_too_small": grouping.groups_too_small,
        "groups_withheld": grouping.groups_withheld,
    }


def _of_group(rows: Predictions, rates: Rates, grouping: Grouping, name: str) -> Metrics:
    estimates = {key: rate.estimate() for key, rate in rates.items()}
    estimates |= {"auc": auc(rows), "calibration_gap": calibration_gap(rows)}
    return vars(headcount(rows, grouping, name)) | published(grouping, name, estimates)
