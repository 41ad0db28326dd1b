"""Features given in memory, as samples."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording, Sample
from fairrefuse.data.formats.delimited import abridge, find_column, name_key
from fairrefuse.data.formats.frames import at_rate, at_times
from fairrefuse.data.formats.groups import normalise_groups
from fairrefuse.data.samples import person_ids, too_varied_to_train_on
from fairrefuse.data.stream import conform, validated
from fairrefuse.params.ingest import IngestParams

Table: TypeAlias = np.ndarray | pd.DataFrame
# A table with a row per sample, or a [frame, feature] table per sample, with None for a sample that lacks it.
Modality: TypeAlias = Table | Sequence[Table | None]
Features: TypeAlias = Mapping[str, Modality] | Table

ONLY_MODALITY = "features"


def by_modality(features: Features) -> Mapping[str, Modality]:
    return features if isinstance(features, Mapping) else {ONLY_MODALITY: features}


def shared_index(features: Features, *columns: object) -> pd.Index | None:
    """The first pandas index given. Rows are matched by position, so one in another order is a slip."""
    given = (*by_modality(features).values(), *columns)
    indexes = [it.index for it in given if isinstance(it, pd.DataFrame | pd.Series)]
    for one, other in combinations(indexes, 2):
        if len(one) == len(other) and not one.equals(other) and set(one) == set(other):
            raise FairReFuseError(
                "Two inputs have the same index in different orders, and rows are matched by position. "
                "Put them in one order, with `.loc`."
            )
    return indexes[0] if indexes else None


def check_groups(subjects: pd.DataFrame) -> None:
    groups = subjects["group"].nunique()
    if too_varied_to_train_on(subjects["group"]):
        raise FairReFuseError(f"`sensitive_features` has {groups} values. Put them in a few bands.")
    if groups < 2:
        warnings.warn("`sensitive_features` has fewer than two groups, so nothing is debiased.", stacklevel=3)


def as_subjects(count: int, labels: ArrayLike, groups: ArrayLike, people: ArrayLike | None) -> pd.DataFrame:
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
    subjects = pd.DataFrame(
        {
            "sample_id": map(str, range(count)),
            "person_id": person.astype("str"),
            "label": label.astype(int),
            "group": normalise_groups(group.astype("str"), "sensitive_features"),
        }
    )
    return subjects.assign(person_id=person_ids(subjects))


def as_samples(
    features: Features, params: IngestParams, known: Mapping[str, tuple[str, ...]] | None = None
) -> list[Sample]:
    """Samples numbered from 0. Columns without names take those of `known`, if they are as many."""
    modalities = by_modality(features)
    sizes = {name: len(modality) for name, modality in modalities.items()}
    if len(set(sizes.values())) != 1 or not all(sizes.values()):
        raise FairReFuseError(f"Every modality needs one entry per sample, but their lengths are {sizes}.")
    if known is not None and (unknown := sorted(set(modalities) - set(known))):
        raise FairReFuseError(f"The model has no modality {unknown}. Its modalities are {list(known)}.")
    samples: list[dict[str, Recording]] = [{} for _ in range(max(sizes.values()))]
    for name, modality in modalities.items():
        first = None
        for row, given in enumerate(_recordings(name, modality, params, (known or {}).get(name, ()))):
            subject = f"The {name} of sample {row}"
            if given is not None and (recording := validated(given, subject)):
                first = first or (recording, f"sample {row}")
                samples[row][name] = conform(recording, first[0], subject, first[1])
    if empty := [str(row) for row, recordings in enumerate(samples) if not recordings]:
        raise FairReFuseError(f"These rows have no value in any modality: {abridge(empty)}. Leave them out.")
    return [(str(row), recordings) for row, recordings in enumerate(samples)]


def _recordings(
    name: str, modality: Modality, params: IngestParams, known: tuple[str, ...]
) -> list[Recording | None]:
    if isinstance(modality, np.ndarray | pd.DataFrame) and modality.ndim == 2:
        columns, values = _read(name, _feature_columns(name, modality, params, known), known)
        return [Recording(columns, row) for row in values[:, None]]
    return [None if table is None else _sequence(name, table, params, known) for table in modality]


def _sequence(name: str, table: Table, params: IngestParams, known: tuple[str, ...]) -> Recording:
    """As a file is read: a `time` column is kept, and other frames are averaged down to `reading.rate`."""
    columns, values = _read(name, _feature_columns(name, table, params, known), known)
    if (time := find_column([it for it in columns if it not in known], "time", "timestamp")) is None:
        return at_rate(name, columns, values, params.reading.array_rate).slowed_to(params.reading.rate)
    others = [index for index, column in enumerate(columns) if column != time]
    features = [columns[index] for index in others]
    return at_times(name, features, values[:, others], values[:, columns.index(time)]).as_recording()


def _feature_columns(name: str, table: Table, params: IngestParams, known: tuple[str, ...]) -> Table:
    if not isinstance(table, pd.DataFrame):
        return table
    barred = {name_key(column) for column in (*params.not_features, "sample_id", params.reading.id_column)}
    ignored = [column for column in table if name_key(str(column)) in barred and column not in known]
    if ignored and not known:
        message = f"Not used as {name} features, as they describe the person: {abridge(ignored)}."
        warnings.warn(message, stacklevel=2)
    return table.drop(columns=ignored)


def _read(name: str, table: Any, known: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
    if isinstance(table, pd.DataFrame) and (
        dates := [str(it) for it, dtype in table.dtypes.items() if dtype.kind in "mM"]
    ):
        raise FairReFuseError(
            f"`{name}` holds dates or durations, in {abridge(dates)}. Make them numbers first."
        )
    try:
        values = (
            table.to_numpy(float, na_value=np.nan)
            if isinstance(table, pd.DataFrame)
            else np.asarray(table, float)
        )
    except (TypeError, ValueError) as error:
        raise FairReFuseError(
            f"`{name}` holds something that is not a number ({error}). Encode it first."
        ) from None
    if values.ndim != 2:
        raise FairReFuseError(
            f"`{name}` should be a [sample, feature] table, or a list of [frame, feature] tables."
        )
    if isinstance(table, pd.DataFrame):
        return tuple(map(str, table.columns)), values
    if known and len(known) != values.shape[1]:
        raise FairReFuseError(
            f"`{name}` has {values.shape[1]} columns, and the model was fitted on {len(known)}."
        )
    return known or tuple(map(str, range(values.shape[1]))), values
