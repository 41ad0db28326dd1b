"""What the model was given: each modality's predictors, and what was missing from them."""

from collections.abc import Iterable

import numpy as np

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.summaries import statistics_of


def predictor_names(features: Iterable[str]) -> list[str]:
    """A category's levels, named `column=level`, are one predictor. A rare level could identify someone."""
    return list(dict.fromkeys(name.partition("=")[0] or name for name in features))


def describe_modality(pooled: Pooled) -> Metrics:
    """`summaries` are the statistics that some sequence was long enough for."""
    summaries = []
    if pooled.sequence:
        statistics = statistics_of(len(pooled.features))
        empty = np.isnan(pooled.summaries).all(axis=0).reshape(len(statistics), -1).all(axis=1)
        summaries = [name for name, unused in zip(statistics, empty, strict=True) if not unused]
    return {
        "sequence": pooled.sequence,
        "summaries": summaries,
        "samples_without": int((~pooled.present).sum()),
        "missing_values": int(np.isnan(pooled.means[pooled.present]).sum()),
        "empty_frames": int((pooled.frames - pooled.observed)[pooled.present].sum()),
    }
