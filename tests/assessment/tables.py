"""Predictions tables for the tests of the statistics."""

import numpy as np
import pandas as pd

from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.metrics import assess_method
from fairrefuse.assessment.plain import as_json
from fairrefuse.assessment.predictions import Predictions


def measure(table, *, reference=None, neighbours=None):
    """One method's metrics as results.json has them, but unrounded and however small a group."""
    grouping = Grouping.of(table, reference=reference).require_reference("the reference")
    metrics = as_json(assess_method(Predictions.of(table), {"group": grouping}, neighbours=neighbours))
    del metrics["details"]
    return metrics


def from_counts(**groups):
    """Each group is (true positives, false negatives, false positives, true negatives)."""
    cells = [(1, 1), (1, 0), (0, 1), (0, 0)]
    rows = [
        (group, *cell)
        for group, counts in groups.items()
        for cell, count in zip(cells, counts, strict=True)
        for _ in range(count)
    ]
    table = pd.DataFrame(rows, columns=["group", "label", "prediction"])
    ids = [f"s{row:05}" for row in range(len(table))]
    return table.assign(sample_id=ids, person_id=ids, score=0.2 + 0.6 * table["prediction"])


def drawn(people=300, seed=0, groups=("a", "b"), run=0):
    """A noisy classifier with tied scores. `seed` sets the people, and `run` the classifier's noise."""
    rng = np.random.default_rng(seed)
    group = rng.choice(groups, people)
    label = rng.random(people) < 0.4
    logit = (
        1.5 * label
        + 0.5 * (group == groups[0])
        - 1
        + np.random.default_rng([seed, run]).logistic(size=people)
    )
    score = (1 / (1 + np.exp(-logit))).round(2)
    ids = [f"s{row:05}" for row in range(people)]
    columns = {
        "group": group,
        "label": label.astype(int),
        "score": score,
        "prediction": (score >= 0.5).astype(int),
    }
    return pd.DataFrame({"sample_id": ids, "person_id": ids, "seed": run, "fold": 0, **columns})


def leaves(content, path=()):
    if not isinstance(content, dict):
        return {path: content}
    return {key: leaf for name, part in content.items() for key, leaf in leaves(part, (*path, name)).items()}
