"""The people whom some predictions are judged on, once those who must not be described are left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.assessment.consistency import input_neighbours
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.screening import Screened, screen
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.ids import among

UNNAMED_METHOD = "the model"
_FROM_SAMPLES = ("person_id", "label", "severity")


@dataclass(frozen=True)
class Inputs:
    """The space in which consistency finds each sample's `k` neighbours."""

    means: Sequence[np.ndarray]  # each modality's mean features, row for row with the samples
    k: int


@dataclass(frozen=True)
class Evaluated:
    screened: Screened
    methods: dict[str, Predictions]
    neighbours: pd.DataFrame | None

    @classmethod
    def of(
        cls,
        predictions: pd.DataFrame,
        samples: pd.DataFrame,
        attributes: Mapping[str, Grouping],
        inputs: Inputs | None,
    ) -> Self:
        judged = among(samples["sample_id"], predictions["sample_id"]) & samples["label"].notna()
        if not judged.any():
            raise FairReFuseError("no prediction has a label, so there is nothing to evaluate.")
        screened = screen(samples[judged], attributes)
        rows = with_labels(predictions, screened.samples)
        by_method = rows.groupby("method", sort=False) if "method" in rows else [(UNNAMED_METHOD, rows)]
        methods = {str(name): Predictions.of(table) for name, table in by_method}
        if inputs is None:
            return cls(screened, methods, None)
        kept = among(samples["sample_id"], screened.samples["sample_id"])
        return cls(
            screened,
            methods,
            input_neighbours(samples[kept], [means[kept] for means in inputs.means], inputs.k),
        )

    @property
    def grouping(self) -> Grouping:
        """The main attribute's groups."""
        return next(iter(self.screened.attributes.values()))


def with_labels(predictions: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    """The predictions for these samples, each with its person, label and any true severity."""
    columns = [name for name in _FROM_SAMPLES if name in samples]
    return predictions.drop(columns=columns, errors="ignore").merge(
        samples[["sample_id", *columns]], on="sample_id"
    )
