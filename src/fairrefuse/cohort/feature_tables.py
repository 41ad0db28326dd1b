"""A modality's Parquet table: `sample_id`, `time` if it is a sequence, then float32 features.

A sample's rows are adjacent and lie in one row group, so the table streams in bounded memory.
A sample that lacks the modality has no rows.
"""

from collections.abc import Iterator
from pathlib import Path
from types import TracebackType
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fairrefuse.base.storage import parquet_details, stamp
from fairrefuse.cohort.recording import Recording

ROW_GROUP_CELLS = 500_000


class FeatureWriter:
    """Appends recordings that all have the given features, in that order."""

    def __init__(self, path: Path, features: tuple[str, ...], *, sequence: bool) -> None:
        lead = [("sample_id", pa.string())] + [("time", pa.float64())] * sequence
        columns = lead + [(name, pa.float32()) for name in features]
        self._schema = pa.schema(columns, metadata=stamp({"sequence": sequence}))
        self._sequence = sequence
        self._file = pq.ParquetWriter(
            path, self._schema, use_dictionary=["sample_id"], write_statistics=False
        )
        self._pending: list[tuple[str, Recording]] = []
        self._cells = 0

    def append(self, sample_id: str, recording: Recording) -> None:
        self._pending.append((sample_id, recording))
        self._cells += recording.values.size
        if self._cells >= ROW_GROUP_CELLS:
            self._flush()

    def _flush(self) -> None:
        if not self._pending:
            return
        sample_ids, recordings = zip(*self._pending, strict=True)
        lengths = [len(recording.values) for recording in recordings]
        columns = [pa.array(sample_ids, pa.string()).take(np.repeat(np.arange(len(lengths)), lengths))]
        if self._sequence:
            columns.append(np.concatenate([recording.times for recording in recordings], dtype=np.float64))
        values = np.concatenate([recording.values for recording in recordings], dtype=np.float32)
        self._file.write_table(pa.table([*columns, *values.T], schema=self._schema), sum(lengths))
        self._pending, self._cells = [], 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        with self._file:
            if error is None:
                self._flush()


def holds_sequences(path: Path) -> bool:
    """Whether the table has frames with times, rather than one row a sample."""
    return bool(parquet_details(pq.read_schema(path), path)["sequence"])


def read_recordings(path: Path) -> Iterator[tuple[str, Recording]]:
    """Each sample's id and recording, with one row group in memory at a time."""
    with pq.ParquetFile(path) as file:
        sequence = parquet_details(file.schema_arrow, path)["sequence"]
        lead = 1 + sequence
        features = tuple(file.schema_arrow.names[lead:])
        for index in range(file.num_row_groups):
            group = file.read_row_group(index, use_threads=False)
            values = np.stack([column.to_numpy() for column in group.columns[lead:]]).T
            times = group.column(1).to_numpy() if sequence else None
            samples = group.column(0).combine_chunks().dictionary_encode()
            stops = np.cumsum(np.bincount(samples.indices.to_numpy()))
            for sample_id, start, stop in zip(
                samples.dictionary.to_pylist(), [0, *stops], stops, strict=False
            ):
                rows = slice(start, stop)
                yield sample_id, Recording(features, values[rows], None if times is None else times[rows])
