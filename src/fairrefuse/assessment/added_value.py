"""What a model adds to what was already known: the two together, against the baseline alone."""

import pandas as pd

from fairrefuse.assessment.comparisons import compare
from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.evaluated import with_labels
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc
from fairrefuse.assessment.results import AddedValue
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, FEWEST_IN_A_RATE


def added_values(
    together: pd.DataFrame | None, predictions: pd.DataFrame, samples: pd.DataFrame, method: str
) -> list[AddedValue]:
    """Each baseline's AUC alone and with the model, on the samples that it applies to, strongest first.

    Args:
        together: Held-out rows of `method`, `baseline`, `seed`, `fold`, `sample_id` and their joint `score`.
        predictions: The held-out rows of the methods, among them the baselines.
        samples: The samples that count, with `person_id` and `label`.
        method: The model.
    """
    if together is None:
        return []
    results = []
    for baseline, joint in together[together["method"] == method].groupby("baseline", sort=False):
        judged = samples[samples["sample_id"].isin(joint["sample_id"].unique()) & samples["label"].notna()]
        by_label = judged.groupby("label")["person_id"].nunique()
        if (
            len(by_label) < 2
            or by_label.min() < FEWEST_IN_A_RATE
            or judged["person_id"].nunique() < FEWEST_IN_A_GROUP
        ):
            continue
        tables = {
            "alone": predictions[predictions["method"] == baseline],
            "model": predictions[predictions["method"] == method],
            "together": joint.assign(prediction=joint["score"] >= 0.5),
        }
        scored = {name: Predictions.of(with_labels(table, judged)) for name, table in tables.items()}
        everyone = Grouping.of(judged.assign(group="everyone"))
        (gain,) = compare(scored, everyone, [], [("together", "alone", "auc")])
        results.append(
            AddedValue(
                baseline=str(baseline),
                people=judged["person_id"].nunique(),
                samples=len(judged),
                baseline_auc=auc(scored["alone"]),
                model_auc=auc(scored["model"]),
                together_auc=auc(scored["together"]),
                added=Estimate(gain.value, gain.low, gain.high),
            )
        )
    return sorted(results, key=lambda result: -(result.baseline_auc.value or 0))
