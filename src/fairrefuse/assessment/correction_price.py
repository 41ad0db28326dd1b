"""What it would cost to correct the model for a further attribute that is outside the band."""

import pandas as pd

from fairrefuse.assessment.evaluated import Evaluated, with_labels
from fairrefuse.assessment.metrics import assess_method
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.results import CorrectionPrice, MethodResult

_CORRECTED_RATIOS = ("equalised_odds", "equal_opportunity", "false_positive_parity")


def correction_prices(
    predictions: pd.DataFrame | None, evaluated: Evaluated, method: str, result: MethodResult
) -> list[CorrectionPrice]:
    """The method's metrics had each attribute with unequal error rates been corrected too.

    Args:
        predictions: Test rows of a `method` with one more `attribute` corrected, for each such attribute.
        evaluated: The people and their groups.
        method: The method's name.
        result: Its metrics as it is.
    """
    if predictions is None or predictions.empty or not evaluated.grouping.may_show(None):
        return []
    prices, main = [], next(iter(result.by_attribute))
    for attribute, now in result.other_attributes.items():
        rows = predictions[(predictions["method"] == method) & (predictions["attribute"] == attribute)]
        if rows.empty or all(now.ratios[name].verdict != "outside" for name in _CORRECTED_RATIOS):
            continue
        corrected = assess_method(
            Predictions.of(with_labels(rows, evaluated.screened.samples)),
            {name: evaluated.screened.attributes[name] for name in (main, attribute)},
        )
        prices.append(
            CorrectionPrice(
                attribute=attribute,
                auc=corrected.performance["auc"],
                balanced_accuracy=corrected.performance["balanced_accuracy"],
                equalised_odds=corrected.by_attribute[attribute].equalised_odds,
                main_equalised_odds=corrected.fairness.equalised_odds,
            )
        )
    return prices
