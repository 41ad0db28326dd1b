"""A finished study's artifacts, cut into the splits that are reported on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from fairrefuse import layout
from fairrefuse.fairness.consistency import input_neighbours
from fairrefuse.fairness.groups import Grouping
from fairrefuse.fairness.predictions import Predictions
from fairrefuse.features.pooled import Pooled
from fairrefuse.params.report import ReportParams
from fairrefuse.storage import check_format, read_json, read_table


@dataclass(frozen=True)
class Split:
    """The labelled people of one split, with each method's predictions for them."""

    name: str
    methods: dict[str, Predictions]
    grouping: Grouping
    neighbours: pd.DataFrame | None  # None if the split is empty


@dataclass(frozen=True)
class Study:
    samples: pd.DataFrame
    details: dict[str, dict[str, Any]]  # what each method is
    validation: Split
    reported: Split  # the test people; the validation people where test labels are withheld

    @classmethod
    def load(cls, params: ReportParams, root: Path) -> Self:
        samples, splits = read_table(root / layout.SAMPLES), read_table(root / layout.SPLITS)
        predictions = read_table(root / layout.PREDICTIONS)
        means = [
            Pooled.load(root / layout.modality_table(layout.POOLED, name)).means for name in params.modalities
        ]
        reference, k = params.data.reference, params.consistency.k
        cohort = Grouping.of(samples, reference=reference).require_reference("params.yaml: `data.reference`")
        # Test people must not reach a validation figure, even through which group is the largest.
        seen = samples["sample_id"].isin(splits.loc[splits["split"] != "test", "sample_id"])
        validation = _split(
            "validation", predictions, samples, Grouping.of(samples[seen], reference=reference), means, k
        )
        test = _split("test", predictions, samples, cohort, means, k)
        details = _read_stamped(root / layout.EVALUATION / "methods.json")["methods"]
        return cls(samples, details, validation, test if test.methods else validation)


def _split(
    name: str,
    predictions: pd.DataFrame,
    samples: pd.DataFrame,
    grouping: Grouping,
    means: list[np.ndarray],
    k: int,
) -> Split:
    rows = predictions[(predictions["split"] == name) & predictions["label"].notna()]
    if rows.empty:
        return Split(name, {}, grouping, None)
    methods = {str(method): Predictions.of(table) for method, table in rows.groupby("method", sort=False)}
    members = samples["sample_id"].isin(rows["sample_id"].unique()).to_numpy()
    return Split(
        name, methods, grouping, input_neighbours(samples[members], [part[members] for part in means], k)
    )


def _read_stamped(path: Path) -> dict[str, Any]:
    return check_format(read_json(path), path)
