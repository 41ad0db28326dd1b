"""Group information in the embeddings, and the effect of withholding each modality."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from fairrefuse.assessment.calibration import SCORE_MARGIN
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.evaluated import Evaluated, with_labels
from fairrefuse.assessment.intervals import Z
from fairrefuse.assessment.metrics import assess_method
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc
from fairrefuse.assessment.rates import rates_of
from fairrefuse.assessment.results import Probe, WithoutModality


def probe(scores: pd.DataFrame | None, evaluated: Evaluated) -> list[Probe]:
    """How well the `scores` tell each `target` group from the rest. At an AUC of 0.5 they find nothing."""
    grouping = evaluated.grouping
    if scores is None or scores.empty or len(grouping.names) < 2:
        return []
    rows = with_labels(scores, evaluated.screened.samples)
    group = grouping.of_samples(rows["sample_id"])
    rows = rows.assign(label=group == rows["target"], prediction=False)
    rows = rows[group.notna() & rows["target"].isin(grouping.names)]
    return [
        Probe(str(variant), str(modality), str(target), auc(Predictions.of(table)))
        for (variant, modality, target), table in rows.groupby(["variant", "modality", "target"], sort=False)
    ]


def without_modality(predictions: pd.DataFrame | None, evaluated: Evaluated) -> list[WithoutModality]:
    """What each method loses, from its `predictions` with each `modality` withheld in turn."""
    if predictions is None or predictions.empty or not evaluated.grouping.may_show(None):
        return []
    rows, found = with_labels(predictions, evaluated.screened.samples), []
    for (method, modality), table in rows.groupby(["method", "modality"], sort=False):
        whole, partial = evaluated.methods[str(method)], Predictions.of(table)
        result = assess_method(partial, {"group": evaluated.grouping})
        changed = replace(whole, prediction=whole.prediction != partial.prediction)
        found.append(
            WithoutModality(
                method=str(method),
                without=str(modality),
                auc=result.performance["auc"],
                balanced_accuracy=result.performance["balanced_accuracy"],
                equalised_odds=result.fairness.equalised_odds,
                decisions_changed=rates_of(changed)["positive_rate"].estimate(),
                logit_shift=_logit_shift(whole, partial),
            )
        )
    return found


def _logit_shift(whole: Predictions, partial: Predictions) -> Estimate:
    """The mean absolute change of the logit: how much the rule depends on the modality."""
    if whole.score is None or partial.score is None:
        return Estimate(reason="there are no scores")
    before, after = logit(np.clip([whole.score, partial.score], SCORE_MARGIN, 1 - SCORE_MARGIN))
    by_seed = [whole.mean_and_error(shift) for shift in np.abs(after - before)]
    return Estimate.over_seeds(
        [(mean, max(mean - Z * error, 0), mean + Z * error) for mean, error in by_seed], ""
    )
