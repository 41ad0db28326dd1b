"""Every figure of one method, as plain data."""

from typing import Any

import pandas as pd

from fairrefuse.fairness.consistency import consistency
from fairrefuse.fairness.groups import Grouping
from fairrefuse.fairness.performance import performance
from fairrefuse.fairness.predictions import Predictions
from fairrefuse.fairness.rates import Rates, rates_of
from fairrefuse.fairness.ratios import RATIOS, farthest_ratio

Figures = dict[str, Any]


def measure(
    table: pd.DataFrame, *, reference: str | None = None, neighbours: pd.DataFrame | None = None
) -> Figures:
    """The figures of one method's rows of the predictions table, on one split.

    `figures["performance"]["auc"]["value"]`, `figures["equalised_odds"]["verdict"]` and so on.
    With `neighbours`, from `consistency.input_neighbours`, there is `figures["consistency"]` too.
    """
    grouping = Grouping.of(table, reference=reference).require_reference("the reference")
    return figures_of(Predictions.of(table), grouping, neighbours)


def figures_of(
    predictions: Predictions, grouping: Grouping, neighbours: pd.DataFrame | None = None
) -> Figures:
    size = predictions.size()
    figures = {
        "people": size.people,
        "samples": size.samples,
        "seeds": len(predictions.seeds),
        "performance": {name: vars(estimate) for name, estimate in performance(predictions).items()},
        **group_figures(predictions, grouping),
    }
    if neighbours is not None:
        figures["consistency"] = vars(consistency(predictions, neighbours))
    return figures


def group_figures(predictions: Predictions, grouping: Grouping) -> Figures:
    table = {name: rates_of(rows) for name, rows in grouping.split(predictions).items()}
    return {
        "reference": grouping.reference,
        **{name: vars(farthest_ratio(table, grouping.reference, rates)) for name, rates in RATIOS.items()},
        "base_rate_ratio": vars(farthest_ratio(table, grouping.reference, ["base_rate"])),
        "groups": {name: _of_group(rates) for name, rates in table.items()},
    }


def _of_group(rates: Rates) -> Figures:
    return {
        "people": rates["base_rate"].size.people,
        "samples": rates["base_rate"].size.samples,
        "positive_people": rates["recall"].size.people,
        "negative_people": rates["false_positive_rate"].size.people,
        **{name: vars(rate.estimate()) for name, rate in rates.items()},
    }
