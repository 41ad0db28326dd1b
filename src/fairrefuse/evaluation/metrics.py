"""Every metric of one method, as plain data."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from fairrefuse.evaluation.calibration import calibration_curve, calibration_gap
from fairrefuse.evaluation.consistency import consistency
from fairrefuse.evaluation.groups import Grouping
from fairrefuse.evaluation.performance import performance
from fairrefuse.evaluation.predictions import Predictions
from fairrefuse.evaluation.ranking import auc, auc_within_groups, roc_curve
from fairrefuse.evaluation.rates import Rates, rates_of, worst_recall
from fairrefuse.evaluation.ratios import RATIOS, farthest_ratio, ratio_by_group

Metrics = dict[str, Any]


def measure(
    table: pd.DataFrame, *, reference: str | None = None, neighbours: pd.DataFrame | None = None
) -> Metrics:
    """The metrics of one method's rows of the predictions table, on one split.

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
        "performance": {name: vars(estimate) for name, estimate in performance(predictions).items()},
        **_group_metrics(predictions, grouping),
    }
    if neighbours is not None:
        metrics["consistency"] = vars(consistency(predictions, neighbours))
    return metrics


def breakdowns(predictions: Predictions, grouping: Grouping, others: Mapping[str, Grouping]) -> Metrics:
    """The curves by group, and the group metrics again for each other attribute."""
    curves = {
        name: {"roc": roc_curve(rows), "calibration": calibration_curve(rows)}
        for name, rows in grouping.split(predictions).items()
    }
    attributes = {name: _group_metrics(predictions, other) for name, other in others.items()}
    return {"curves": curves, "attributes": attributes}


def _group_metrics(predictions: Predictions, grouping: Grouping) -> Metrics:
    members, reference = grouping.split(predictions), grouping.reference
    table = {name: rates_of(rows) for name, rows in members.items()}
    ratios, groups = {}, {name: _of_group(members[name], table[name]) for name in table}
    for name, rates in {**RATIOS, "base_rate_ratio": ("base_rate",)}.items():
        by_group = ratio_by_group(table, reference, rates)
        ratios[name] = vars(farthest_ratio(by_group, table, reference, rates))
        for group, ratio in by_group.items():
            groups[group][name] = vars(ratio)
    worst, recall = worst_recall(table)
    return {
        "reference": reference,
        **ratios,
        "auc_within_groups": vars(auc_within_groups(predictions, grouping)),
        "worst_group_recall": {**vars(recall), "group": worst},
        "groups": groups,
    }


def _of_group(rows: Predictions, rates: Rates) -> Metrics:
    return {
        "people": rates["base_rate"].size.people,
        "samples": rates["base_rate"].size.samples,
        "positive_people": rates["recall"].size.people,
        "negative_people": rates["false_positive_rate"].size.people,
        **{name: vars(rate.estimate()) for name, rate in rates.items()},
        "auc": vars(auc(rows)),
        "calibration_gap": vars(calibration_gap(rows)),
    }
