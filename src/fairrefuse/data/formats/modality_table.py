"""One CSV or Parquet table that holds a modality for every sample."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording
from fairrefuse.data.formats import limits
from fairrefuse.data.formats.delimited import abridge, find_column, header_names, name_key, open_delimited
from fairrefuse.data.formats.files import on_disk
from fairrefuse.data.formats.numbers import parse_numbers
from fairrefuse.data.formats.numeric_table import read_columns
from fairrefuse.data.formats.subjects import ID_ADVICE
from fairrefuse.params.ingest import ReadingSettings

_ADVICE = f"{ID_ADVICE} If the file is not a modality, move it away."


@dataclass(frozen=True)
class ModalityTable:
    recordings: dict[str, Recording]
    ignored: list[str]  # columns that describe the person, and would leak the answer


@dataclass(frozen=True)
class _Columns:
    id: str
    time: str | None
    features: list[str]
    ignored: list[str]

    @property
    def numeric(self) -> list[str]:
        return self.features + ([self.time] if self.time else [])


def read_modality_table(
    path: Path, settings: ReadingSettings, not_features: Collection[str]
) -> ModalityTable:
    if path.suffix.lower() == ".parquet":
        columns, values, ids = _read_parquet(path, settings, not_features)
    else:
        table = open_delimited(on_disk(path), [settings.id_column, "sample_id"], _ADVICE)
        columns = _choose_columns(table.columns, path, settings, not_features)
        # An unnamed first column is a program's row numbers. Any other should have been a feature.
        if "" in table.header[1:]:
            _refuse_unnamed_values(table.header, [cells for _, cells in table.rows()], path)
        values, words = read_columns(table, columns.numeric, [columns.id], decimal=settings.decimal)
        ids = words[columns.id]
    return ModalityTable(_by_sample(ids, values, columns, path), columns.ignored)


def _choose_columns(
    names: Sequence[str], path: Path, settings: ReadingSettings, not_features: Collection[str]
) -> _Columns:
    id_column = find_column(names, settings.id_column, "sample_id")
    if id_column is None:
        raise FairReFuseError(
            f"{path} has no column `{settings.id_column}`, only {abridge(names)}. {_ADVICE}"
        )
    time = find_column(names, "time")
    rest = [name for name in names if name not in (id_column, time)]
    barred = {name_key(name) for name in not_features}
    features = [name for name in rest if name_key(name) not in barred]
    if not features:
        raise FairReFuseError(
            f"{path} has no feature columns beside {abridge(names)}. Add some, or move it away."
        )
    return _Columns(id_column, time, features, [name for name in rest if name_key(name) in barred])


def _refuse_unnamed_values(header: Sequence[str], rows: list[list[str]], path: Path) -> None:
    for index, name in enumerate(header):
        if index and not name and any(cells[index] for cells in rows):
            raise FairReFuseError(f"{path} has values but no name in column {index + 1}. Name or delete it.")


def _read_parquet(
    path: Path, settings: ReadingSettings, not_features: Collection[str]
) -> tuple[_Columns, np.ndarray, pd.Series]:
    limits.check_size(path.stat().st_size, str(path))
    try:
        with pq.ParquetFile(path) as file:
            limits.check_table(file.metadata.num_rows, file.metadata.num_columns, str(path))
            names = header_names(file.schema_arrow.names, str(path))
            table = file.read().rename_columns(names)
    except (pa.ArrowException, OSError) as error:
        raise FairReFuseError(f"{path} is not a whole Parquet file ({error}). Save it again.") from None
    named = [name for name in names if name and not name.startswith("__index_level_")]
    columns = _choose_columns(named, path, settings, not_features)
    values = np.column_stack([_numbers(table[name], f"{path}, column `{name}`") for name in columns.numeric])
    return columns, values, table[columns.id].cast(pa.string()).to_pandas().fillna("").str.strip()


def _numbers(column: pa.ChunkedArray, where: str) -> np.ndarray:
    if pa.types.is_duration(column.type):
        return column.to_pandas().dt.total_seconds().to_numpy()
    if pa.types.is_float32(column.type):
        return column.to_numpy()
    try:
        return column.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowInvalid:
        return parse_numbers(column.cast(pa.string()).to_pandas(), lambda row: f"{where}, row {row + 1}")
    except pa.ArrowNotImplementedError:
        raise FairReFuseError(f"{where} holds {column.type}. Save it as plain numbers, or drop it.") from None


def _by_sample(ids: pd.Series, values: np.ndarray, columns: _Columns, path: Path) -> dict[str, Recording]:
    if (ids == "").any():
        raise FairReFuseError(
            f"{path} has no `{columns.id}` in data row {(ids == '').argmax() + 1}. Give every row its id."
        )
    codes, sample_ids = pd.factorize(ids)
    times = values[:, -1].astype(np.float64) if columns.time else np.zeros(len(ids))
    if not np.isfinite(times).all():
        sample_id = ids.iloc[np.isfinite(times).argmin()]
        raise FairReFuseError(
            f"{path} has a row of {sample_id!r} with no time. Fill it in, or delete the row."
        )
    order = np.lexsort((times, codes))
    codes, times, values = codes[order], times[order], values[order, : len(columns.features)]
    if len(repeats := np.flatnonzero((np.diff(codes) == 0) & (np.diff(times) == 0))):
        start = f"{path} has more than one row of {sample_ids[codes[repeats[0]]]!r}"
        raise FairReFuseError(
            f"{start} at time {times[repeats[0]]:g}. Delete the repeat, or save the times with more digits."
            if columns.time
            else f"{start}. Delete the repeat or, for a sequence, add a column `time` in seconds."
        )
    bounds = np.searchsorted(codes, np.arange(len(sample_ids) + 1))
    features = tuple(columns.features)
    return {
        sample_id: Recording(features, values[start:stop], times[start:stop] if columns.time else None)
        for sample_id, start, stop in zip(sample_ids, bounds, bounds[1:], strict=False)
    }
