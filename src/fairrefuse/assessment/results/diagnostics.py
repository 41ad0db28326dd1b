"""Diagnostics: group information in the embeddings, and the effect of withholding each modality."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from fairrefuse.assessment.calibration import SCORE_MARGIN
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.intervals import Z
from fairrefuse.assessment.metrics import Metrics, metrics_of
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc
from fairrefuse.assessment.rates import rates_of
from fairrefuse.assessment.results.artifacts import Study
from fairrefuse.base import paths
from fairrefuse.base.storage import read_table


def probe(study: Study) -> list[Metrics]:
    """How well a linear probe tells each group from the rest. An AUC of 0.5 means that it finds nothing."""
    grouping = study.reported.grouping
    rows = _with_samples(study, "probe", study.reported.samples)
    if rows.empty or len(grouping.names) < 2:
        return []
    rows = rows[rows["group"].isin(grouping.names) & rows["target"].isin(grouping.names)]
    rows = rows.assign(label=rows["group"] == rows["target"], prediction=False)
    return [
        {"variant": variant, "modality": modality, "target": target, "auc": vars(auc(Predictions.of(table)))}
        for (variant, modality, target), table in rows.groupby(["variant", "modality", "target"], sort=False)
    ]


def without_modality(study: Study) -> list[Metrics]:
    split = study.reported
    rows = _with_samples(study, "without_modality", split.samples)
    if rows.empty or split.name != "test" or not split.grouping.may_show(None):
        return []
    found = []
    for (method, modality), table in rows.groupby(["method", "modality"], sort=False):
        whole, partial = split.methods[str(method)], Predictions.of(table)
        metrics = metrics_of(partial, split.grouping)
        changed = replace(whole, prediction=whole.prediction != partial.prediction)
        found.append(
            {
                "method": method,
                "without": modality,
                **{name: metrics["performance"][name] for name in ("auc", "balanced_accuracy")},
                "equalised_odds": metrics["equalised_odds"],
                "decisions_changed": vars(rates_of(changed)["positive_rate"].estimate()),
                "logit_shift": vars(_logit_shift(whole, partial)),
            }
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


def _with_samples(study: Study, name: str, samples: pd.DataFrame) -> pd.DataFrame:
    path = study.root / paths.EVALUATION / f"{name}.parquet"
    if not path.is_file() or (rows := read_table(path)).empty:
        return pd.DataFrame()
    return rows.merge(samples[["sample_id", "person_id", "label", "group"]], on="sample_id")
