"""The forms of `X` that the classifier takes, as the tables that a plan reads."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import named
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.config import Params
from fairrefuse.reading.columns import ID_COLUMNS, person_column
from fairrefuse.reading.in_memory import Tables, open_frames
from fairrefuse.reading.plan import ReadPlan

Table: TypeAlias = np.ndarray | pd.DataFrame
# A table with a row per sample, or a [frame, feature] table per sample, with None for a sample that lacks it.
Modality: TypeAlias = Table | Sequence[Table | None]
Features: TypeAlias = Mapping[str, Modality] | Table

ONLY_MODALITY = "features"


def by_modality(features: Features) -> Mapping[str, Modality]:
    return features if isinstance(features, Mapping) else {ONLY_MODALITY: features}


def holds_recordings(given: Any) -> bool:
    """Whether `given` has a table for each sample, rather than a row."""
    if isinstance(given, np.ndarray):
        return given.ndim == 3 or (given.ndim == 1 and given.dtype == object)
    return isinstance(given, list | tuple | pd.Series) and any(
        entry is None or np.ndim(entry) == 2 for entry in given
    )


def shared_index(features: Features, *columns: object) -> pd.Index | None:
    """The first pandas index given. Rows are matched by position, so one in another order is a slip."""
    inputs = (*by_modality(features).values(), *columns)
    indexes = [given.index for given in inputs if isinstance(given, pd.DataFrame | pd.Series)]
    for one, other in combinations(indexes, 2):
        if len(one) == len(other) and not one.equals(other) and set(one) == set(other):
            raise FairReFuseError(
                "Two inputs have the same index in different orders, and rows are matched by position. "
                "Put them in one order, with `.loc`."
            )
    return indexes[0] if indexes else None


def people_in(features: Features) -> np.ndarray | None:
    """Each sample's person, if a column such as `participant_id` names them all."""
    for modality in by_modality(features).values():
        if not isinstance(modality, pd.DataFrame):
            firsts = [table[:1] for table in modality if isinstance(table, pd.DataFrame) and len(table)]
            if len(firsts) < len(modality):
                continue
            modality = pd.concat(firsts, ignore_index=True)
        names = named([name for name in modality if isinstance(name, str)], ID_COLUMNS)
        if (column := person_column(modality[names].astype("str"))) and modality[column].notna().all():
            return modality[column].to_numpy()
    return None


def open_arrays(
    features: Features,
    params: Params,
    trained: ReadPlan | None = None,
    columns: Mapping[str, Sequence[str]] | None = None,
) -> Cohort:
    """The cohort of `X`, with its samples numbered from 0.

    Args:
        features: `X`.
        params: Its `reading` holds the user's options.
        trained: A model's plan, for new people.
        columns: The names that each of that model's modalities gives to the columns of an array.
    """
    modalities = by_modality(features)
    sizes = {name: len(modality) for name, modality in modalities.items()}
    if len(set(sizes.values())) != 1 or not all(sizes.values()):
        raise FairReFuseError(f"Every modality needs one entry per sample, but their lengths are {sizes}.")
    if columns and (unknown := sorted(set(modalities) - set(columns))):
        raise FairReFuseError(f"The model has no modality {unknown}. Its modalities are {list(columns)}.")
    sample_ids = [str(row) for row in range(max(sizes.values()))]
    tables: dict[str, Tables] = {}
    for name, modality in modalities.items():
        known = columns[name] if columns else ()
        if holds_recordings(modality):
            tables[name] = {
                sample_id: _as_frame(name, table, known)
                for sample_id, table in zip(sample_ids, modality, strict=True)
                if table is not None
            }
        else:
            tables[name] = _as_frame(name, modality, known).assign(sample_id=sample_ids)
    return open_frames(tables, sample_ids, params, trained)


def _as_frame(name: str, table: Any, known: Sequence[str]) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        table = table.rename(columns=str).reset_index(drop=True)
        return table.drop(columns=named(list(table), ["sample_id"]))
    try:
        values = np.asarray(table, float)
    except (TypeError, ValueError) as error:
        raise FairReFuseError(
            f"`{name}` holds something that is not a number ({error}). Encode it, or give a DataFrame."
        ) from None
    if values.ndim != 2:
        raise FairReFuseError(
            f"`{name}` should be a [sample, feature] table, or a list of [frame, feature] tables."
        )
    if known and len(known) != values.shape[1]:
        raise FairReFuseError(
            f"`{name}` has {values.shape[1]} columns, and the model was fitted on {len(known)}."
        )
    return pd.DataFrame(values, columns=list(known or map(str, range(values.shape[1]))))
