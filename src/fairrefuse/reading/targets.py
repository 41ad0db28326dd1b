"""The forms of `y`, groups, people and weights that the classifier takes, as a samples table."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import column_or_1d

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.fold import SAMPLE_WEIGHT
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.attributes import too_varied_to_train_on, without_unknown_codes
from fairrefuse.reading.groups import normalise_groups
from fairrefuse.reading.labels import parse_labels
from fairrefuse.reading.samples import person_ids

NAME_THE_POSITIVE = (
    'Make `y` 0 or 1, or name the depressed class in `settings={"reading": {"positive_label": ...}}`.'
)


def positive_class(classes: list[Any], named: str | None) -> int | None:
    """Which of two classes means depressed: the one `named`, or by their words. None if nothing tells."""
    words = pd.Series(map(str, classes), name="y", dtype="str")
    if named is not None:
        return int(parse_labels(words, "the classifier", named).idxmax())
    if not any(isinstance(value, str) for value in classes):
        return int(np.argmax(classes)) if min(classes) <= 0 < max(classes) else None
    votes = set()
    for index in range(2):
        with suppress(FairReFuseError, IndexError):  # one known word is enough, as in control and patient
            label = parse_labels(words[[index]], "the classifier").iloc[0]
            votes.add(index if label else 1 - index)
    return votes.pop() if len(votes) == 1 and set(words) != {"1", "2"} else None


def binary_labels(y: Any, positive_label: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The negative and the positive class, and each sample's index among them."""
    if y is None:
        raise FairReFuseError("`fit` requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if pd.isna(y).any():
        raise FairReFuseError("`y` has a NaN or None. Leave out the unlabelled samples.")
    y = np.array(y.tolist()) if y.dtype == object else y
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) == 1:
        raise FairReFuseError("`y` holds one class, and a classifier needs two.")
    if len(classes) > 2:
        raise FairReFuseError(
            f"Only binary classification is supported, and `y` has {len(classes)} values"
            f"{' (it is continuous)' * (y.dtype.kind == 'f')}. `y` should be 0 or 1."
        )
    positive = positive_class(classes.tolist(), positive_label)
    if positive is None:  # scikit-learn requires a fit, and its predictions are right either way
        message = f"{classes[1].item()!r} is taken as the positive class. {NAME_THE_POSITIVE}"
        warnings.warn(message, stacklevel=4)
    return (classes[::-1], 1 - labels) if positive == 0 else (classes, labels)


def check_groups(subjects: pd.DataFrame) -> None:
    groups = subjects["group"].nunique()
    if too_varied_to_train_on(subjects["group"]):
        raise FairReFuseError(f"`sensitive_features` has {groups} values. Put them in a few bands.")
    if groups < 2:
        warnings.warn("`sensitive_features` has fewer than two groups, so nothing is debiased.", stacklevel=3)


def as_subjects(
    count: int,
    labels: ArrayLike,
    groups: ArrayLike,
    people: ArrayLike | None,
    settings: ReadingSettings,
    account: Account,
) -> pd.DataFrame:
    """The samples table of `count` samples, matched by position."""
    given = {
        "y": labels,
        "sensitive_features": groups,
        "person_ids": np.arange(count) if people is None else people,
    }
    arrays = {name: np.asarray(values, dtype=object) for name, values in given.items()}
    for name, array in arrays.items():
        if array.shape != (count,):
            raise FairReFuseError(
                f"`{name}` has the shape {array.shape}. Give one value for each of {count} samples. "
                "If `X` is several modalities, make it a dict."
            )
    label, group, person = (pd.Series(array) for array in arrays.values())
    if not label.isin([0, 1]).all():
        raise FairReFuseError(
            "`y` should be 0 or 1 for every sample. Convert words, and leave out the unlabelled."
        )
    if person.isna().any():
        raise FairReFuseError("`person_ids` has a gap. Give every sample its person.")
    group = without_unknown_codes(group.astype("str"), "sensitive_features", settings, account)
    subjects = pd.DataFrame(
        {
            "sample_id": map(str, range(count)),
            "person_id": person.astype("str"),
            "label": label.astype(int),
            "group": normalise_groups(group, "sensitive_features"),
        }
    )
    return subjects.assign(person_id=person_ids(subjects))


def with_severity(subjects: pd.DataFrame, severity: ArrayLike | None) -> pd.DataFrame:
    """The samples table with the scores behind its labels, if any are given."""
    if severity is None:
        return subjects
    scores = pd.to_numeric(pd.Series(np.ravel(np.asarray(severity, dtype=object))), errors="coerce").astype(
        float
    )
    means = scores.groupby(subjects["label"]).mean()
    if (
        len(scores) != len(subjects)
        or np.isinf(scores).any()
        or not means.get(1, np.nan) > means.get(0, np.nan)
    ):
        raise FairReFuseError(
            f"`severity` should be {len(subjects)} scores, which are higher for the depressed class."
        )
    return subjects.assign(severity=scores)


def with_weights(subjects: pd.DataFrame, sample_weight: ArrayLike | None) -> pd.DataFrame:
    if sample_weight is None:
        return subjects
    weights = np.asarray(sample_weight, dtype=float)
    if weights.shape != (len(subjects),) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise FairReFuseError(f"`sample_weight` should be {len(subjects)} numbers, none of them negative.")
    if subjects["label"][weights > 0].nunique() < 2:
        raise FairReFuseError("`sample_weight` is zero for a whole class. Give both classes some weight.")
    # Penalties and priors are set for a mean weight of 1.
    weighted = subjects.assign(**{SAMPLE_WEIGHT: weights / weights[weights > 0].mean()})
    return weighted[weights > 0].reset_index(drop=True)
