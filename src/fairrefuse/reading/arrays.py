"""Features given in memory, as samples."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params, ReadingSettings
from fairrefuse.reading.attributes import too_varied_to_train_on, without_unknown_codes
from fairrefuse.reading.categories import Encoding
from fairrefuse.reading.cleaning import cleaned
from fairrefuse.reading.columns import ID_COLUMNS, ORDER_COLUMNS, TIME_COLUMNS, bookkeeping, person_column
from fairrefuse.reading.feature_table import FeatureReader
from fairrefuse.reading.frames import Frames, at_rate, at_times, without_padding
from fairrefuse.reading.groups import normalise_groups
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.samples import person_ids
from fairrefuse.reading.times import is_date
from fairrefuse.reading.typed_table import typed_frame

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


def people_in(features: Features) -> np.ndarray | None:
    """Each sample's person, if a column such as `participant_id` names them all."""
    for modality in by_modality(features).values():
        if not isinstance(modality, pd.DataFrame):
            if not all(isinstance(table, pd.DataFrame) and len(table) for table in modality):
                continue
            modality = pd.concat([table[:1] for table in modality], ignore_index=True)
        names = named([name for name in modality if isinstance(name, str)], ID_COLUMNS)
        if (column := person_column(modality[names].astype("str"))) and modality[column].notna().all():
            return modality[column].to_numpy()
    return None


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


def as_cohort(
    features: Features, params: Params, known: Mapping[str, tuple[str, ...]] | None = None
) -> Cohort:
    """Samples numbered from 0, cleaned as files are. Unnamed columns take the names in `known`."""
    modalities = by_modality(features)
    sizes = {name: len(modality) for name, modality in modalities.items()}
    if len(set(sizes.values())) != 1 or not all(sizes.values()):
        raise FairReFuseError(f"Every modality needs one entry per sample, but their lengths are {sizes}.")
    if known is not None and (unknown := sorted(set(modalities) - set(known))):
        raise FairReFuseError(f"The model has no modality {unknown}. Its modalities are {list(known)}.")
    samples: list[dict[str, Any]] = [{} for _ in range(max(sizes.values()))]
    for name, modality in modalities.items():
        for row, given in enumerate(_recordings(name, modality, params, (known or {}).get(name, ()))):
            if given is not None and np.isfinite(given.values).any():
                samples[row][name] = given
    if empty := [str(row) for row, recordings in enumerate(samples) if not recordings]:
        raise FairReFuseError(f"These rows have no value in any modality: {abridge(empty)}. Leave them out.")
    subjects = pd.DataFrame({"sample_id": map(str, range(len(samples)))})
    return cleaned(Cohort(subjects, lambda sample_id: samples[int(sample_id)]), params)


def _recordings(
    name: str, modality: Modality, params: Params, known: tuple[str, ...]
) -> Sequence[Recording | Frames | None]:
    if isinstance(modality, np.ndarray | pd.DataFrame) and modality.ndim == 2:
        tables = [modality] if isinstance(modality, pd.DataFrame) else []
        columns, values = _features(
            name, modality, params, known, _encoding(name, tables, params, known, rows=True)
        )
        return [Recording(columns, row) for row in values[:, None]]
    encoding = _encoding(
        name, [it for it in modality if isinstance(it, pd.DataFrame)], params, known, rows=False
    )
    return [None if table is None else _sequence(name, table, params, known, encoding) for table in modality]


def _sequence(
    name: str, table: Table, params: Params, known: tuple[str, ...], encoding: Encoding
) -> Recording | Frames:
    """As a file is read: a `time` column is kept, and other frames are averaged down to `reading.rate`."""
    reader = FeatureReader(params.reading, (), Account())
    times = None
    if isinstance(table, pd.DataFrame) and (time := _time_column(table, params, known)):
        parts = dict.fromkeys([time, *named(list(map(str, table)), ["date"])])
        times = reader.timeline(*reader.times(typed_frame(table[list(parts)]), time, name))
        table = table.drop(columns=time)
    columns, values = _features(name, table, params, known, encoding)
    frames = (
        at_rate(name, columns, values, params.reading.array_rate)
        if times is None
        else at_times(name, columns, values, times)
    )
    frames = without_padding(frames, Account()) if params.reading.trim_padding else frames
    return frames if times is None else frames.as_recording()


def _time_column(table: pd.DataFrame, params: Params, known: tuple[str, ...]) -> str | None:
    """As in a file: the column with a usual name, or the only one of dates."""
    columns = [name for name in table if isinstance(name, str) and name not in known]
    columns = [name for name in columns if name not in named(columns, params.reading.ignore)]
    if column := find_column(columns, *filter(None, [params.reading.time_column]), *TIME_COLUMNS):
        return column
    dated = [name for name in columns if len(table) and is_date(str(table[name].iloc[0]))]
    if len(dated) == 1:
        return dated[0]
    return find_column(dated, "start", "start_time") or find_column(columns, *ORDER_COLUMNS)


def _encoding(
    name: str, tables: list[pd.DataFrame], params: Params, known: tuple[str, ...], *, rows: bool
) -> Encoding:
    """How the modality's columns become features. With `rows`, each row is a sample; otherwise each table."""
    columns = list(dict.fromkeys(str(column) for table in tables for column in table))
    if known:
        found = Encoding.of_features(known, columns)
        return found if len(found.unused) < len(columns) else Encoding()
    barred = named(columns, [*params.not_features, *ID_COLUMNS, params.reading.id_column, "frame"])
    if barred:
        warnings.warn(
            f"Not used as features in `{name}`, as they describe the person: {abridge(barred)}.", stacklevel=2
        )
    unused = dict.fromkeys([*barred, *bookkeeping(columns), *named(columns, params.reading.ignore)], "")
    categories = named(columns, params.reading.categories)
    text: dict[str, list[pd.Series]] = {}
    for table in tables:
        time = None if rows else _time_column(table, params, known)
        for column, cells in typed_frame(table, categories).text.items():
            if column not in unused and column != time:
                text.setdefault(str(column), []).append(cells if rows else cells.drop_duplicates())
    found = Encoding.learn({column: pd.concat(parts) for column, parts in text.items()}, categories)
    if found.unused:
        listed = abridge([f"{reason}, in {column}" for column, reason in found.unused.items()])
        if len(found.unused) + len(unused) >= len(columns):
            raise FairReFuseError(f"`{name}` holds only {listed}. Make them numbers first.")
        warnings.warn(f"Not used as features in `{name}`: {listed}.", stacklevel=2)
    return Encoding(found.levels, {**found.unused, **unused}, found.pooled)


def _features(
    name: str, table: Table, params: Params, known: tuple[str, ...], encoding: Encoding
) -> tuple[tuple[str, ...], np.ndarray]:
    missing = MissingCodes(params.reading.missing, account := Account())
    if not isinstance(table, pd.DataFrame):
        columns, values = _read(name, table, known)
        return columns, missing.in_numbers(values, columns)
    used = [str(column) for column in table if str(column) not in encoding.unused]
    typed = typed_frame(table.rename(columns=str)[used], encoding.levels, missing)
    columns, values = encoding.apply(typed, used, f"`{name}`", account)
    if not columns:
        raise FairReFuseError(f"`{name}` has no column of numbers or categories.")
    for finding in (finding for finding in account.findings if not finding.count):
        warnings.warn(finding.message, stacklevel=2)
    return tuple("Time" if column == "time" else column for column in columns), values


def _read(name: str, table: Any, known: tuple[str, ...]) -> tuple[tuple[str, ...], np.ndarray]:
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
    return known or tuple(map(str, range(values.shape[1]))), values
