"""How a second cohort differs from the one that a model was trained on."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrefuse.assessment.composition import PEOPLE, POSITIVE
from fairrefuse.assessment.intervals import critical_z
from fairrefuse.cohort.scaling import Scaler

# A feature is shifted from Cohen's medium effect. Shares matter sooner, as they move predictive values.
LARGE_FOR_A_FEATURE, LARGE_FOR_A_SHARE = 0.5, 0.2


@dataclass(frozen=True)
class Shift:
    """`training` and `cohort` are a feature's medians, or shares. None where it is not known."""

    modality: str | None  # None for a share of people
    name: str
    training: float | None
    cohort: float | None
    standardised_difference: float | None
    shifted: bool  # large, and more than chance gives among so many comparisons


def feature_shifts(
    modality: str,
    features: Sequence[str],
    means: np.ndarray,
    people: pd.Series,
    training: Scaler,
    training_people: int,
) -> list[Shift]:
    """`means` is the cohort's [sample, feature], and `training` was fitted on the training samples'.

    The difference is of means after that scaling, which tames heavy tails and gives the training samples
    a standard deviation of 1. It is not defined for a feature that did not vary in training.
    """
    scaled = np.where(np.isnan(means), np.nan, training.transform(means))
    by_person = pd.DataFrame(scaled).groupby(people.to_numpy()).mean()
    differences = by_person.mean().where(training.gain > 0)
    errors = np.sqrt(1 / training_people + by_person.var().fillna(1).clip(lower=1) / by_person.count())
    shifted = differences.abs() >= np.maximum(LARGE_FOR_A_FEATURE, critical_z(len(features)) * errors)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # empty features
        medians = np.nanmedian(means, axis=0)
    columns = zip(features, training.median, medians, differences, shifted, strict=True)
    return [
        Shift(modality, name, _number(before), _number(now), _number(difference), bool(large))
        for name, before, now, difference, large in columns
    ]


def share_shifts(
    training: Mapping[str, float], cohort: Mapping[str, float], training_people: int, people: int
) -> list[Shift]:
    """From each cohort's `composition.shares_of`. The difference is Cohen's h."""
    found = []
    for name in {**cohort, **training}:
        before, now = training.get(name), cohort.get(name)
        if before is None or now is None:
            found.append(Shift(None, name, before, now, None, shifted=False))
            continue
        group = name.replace(POSITIVE, PEOPLE, 1) if name.startswith(POSITIVE) else ""
        sizes = training_people * training.get(group, 1), people * cohort.get(group, 1)
        error = math.sqrt(sum(1 / max(size, 1) for size in sizes))
        difference = 2 * (math.asin(math.sqrt(now)) - math.asin(math.sqrt(before)))
        large = abs(difference) >= max(LARGE_FOR_A_SHARE, critical_z(len(cohort)) * error)
        found.append(Shift(None, name, before, now, difference, large))
    return found


def _number(value: float) -> float | None:
    return None if math.isnan(value) else float(value)
