"""Every metric of one method, overall and by group."""

from collections.abc import Mapping

import pandas as pd

from fairrefuse.assessment.calibration import calibration_gap
from fairrefuse.assessment.consistency import Consistency, consistency
from fairrefuse.assessment.curves import calibration_curve, roc_curve
from fairrefuse.assessment.descriptions import MethodDetails
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import UNKNOWN, WITHHELD, Grouping
from fairrefuse.assessment.performance import performance
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc, auc_within_groups
from fairrefuse.assessment.rates import decided_for_few, rates_of, worst_recall
from fairrefuse.assessment.ratios import RATIOS, deciding_ratio, ratio_by_group
from fairrefuse.assessment.results import AttributeResult, Curves, GroupResult, MethodResult
from fairrefuse.assessment.severity_estimates import agreement

_WITH_BASE_RATES = {**RATIOS, "base_rate_ratio": ("base_rate",)}


def assess_method(
    predictions: Predictions,
    attributes: Mapping[str, Grouping],
    *,
    details: MethodDetails | None = None,
    neighbours: pd.DataFrame | None = None,
    curves: bool = False,
) -> MethodResult:
    """One method's metrics by each attribute, the main one first.

    With `neighbours`, from `consistency.input_neighbours`, it has consistency too. Small groups are withheld
    only if the attributes come from `screening.screen`.
    """
    grouping, size = next(iter(attributes.values())), predictions.size()
    neighbours_agree = None
    if neighbours is not None:
        neighbours_agree = (
            consistency(predictions, neighbours) if grouping.may_show(None) else Consistency(reason=WITHHELD)
        )
    return MethodResult(
        details=details or MethodDetails(),
        people=size.people,
        samples=size.samples,
        positive_people=predictions.size(predictions.label).people,
        seeds=len(predictions.seeds),
        performance=grouping.publishable(None, _performance(predictions)) | agreement(predictions),
        by_attribute={name: _by_attribute(predictions, groups) for name, groups in attributes.items()},
        consistency=neighbours_agree,
        curves=_curves(predictions, grouping) if curves else None,
    )


def _performance(predictions: Predictions) -> dict[str, Estimate]:
    few_flagged, few_cleared = decided_for_few(predictions, True), decided_for_few(predictions, False)
    withheld = {
        "precision": few_flagged,
        "macro_precision": few_flagged or few_cleared,
        "weighted_precision": few_flagged or few_cleared,
    }
    return performance(predictions) | {name: Estimate(reason=WITHHELD) for name in withheld if withheld[name]}


def _curves(predictions: Predictions, grouping: Grouping) -> dict[str, Curves]:
    return {
        name: Curves(roc_curve(rows), calibration_curve(rows))
        if grouping.may_show(name)
        else Curves(None, None)
        for name, rows in grouping.split(predictions).items()
    }


def _by_attribute(predictions: Predictions, grouping: Grouping) -> AttributeResult:
    members = grouping.split(predictions)
    table = {
        group: {
            name: rate if grouping.may_show(group, name) else rate.withhold()
            for name, rate in rates_of(rows).items()
        }
        for group, rows in members.items()
    }
    ratios = {
        name: ratio_by_group(table, grouping.reference, rates) for name, rates in _WITH_BASE_RATES.items()
    }
    groups = {
        group: GroupResult(
            **vars(grouping.headcount(group, rows)),
            rates={name: rate.estimate() for name, rate in table[group].items()},
            auc=auc(rows) if grouping.may_show(group) else Estimate(reason=WITHHELD),
            calibration_gap=calibration_gap(rows) if grouping.may_show(group) else Estimate(reason=WITHHELD),
            ratios={name: by_group[group] for name, by_group in ratios.items() if group in by_group},
        )
        for group, rows in members.items()
    }
    people = predictions.size(grouping.of_rows(predictions) != UNKNOWN).people
    return AttributeResult(
        reference=grouping.reference,
        ratios={
            name: deciding_ratio(ratios[name], table, grouping, rates, people)
            for name, rates in _WITH_BASE_RATES.items()
        },
        auc_within_groups=_auc_within_groups(predictions, grouping),
        worst_group_recall=worst_recall(table),
        groups=groups,
        groups_too_small=grouping.groups_too_small,
        groups_withheld=grouping.groups_withheld,
    )


def _auc_within_groups(predictions: Predictions, grouping: Grouping) -> Estimate:
    if not grouping.may_show(None):
        return Estimate(reason=WITHHELD)
    if grouping.groups_withheld and not grouping.names:
        return Estimate(reason="no group is large enough to judge")
    return auc_within_groups(predictions, grouping.to_average_over())
