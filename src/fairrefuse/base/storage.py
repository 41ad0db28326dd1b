"""Stored formats. Every file is stamped with a version, and appears whole or not at all."""

import json
import shutil
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors
import safetensors.numpy

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.migrations import NEWEST_FORMAT

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

# Tables, findings and results are in format 1. Checkpoints and models are in the newest.
FORMAT_VERSION = 1
STAMP_KEY = "fairrefuse"

Arrays = dict[str, np.ndarray]


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a draft path, for a file or a folder, that becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield draft
        if draft.is_dir() and path.is_dir():
            shutil.rmtree(path)
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def stamp(details: Mapping[str, Any] | None = None) -> dict[str, str]:
    """File metadata under one key: safetensors writes several keys in a random order."""
    return {STAMP_KEY: json.dumps({"format": FORMAT_VERSION, **(details or {})})}


def check_format(details: Mapping[str, Any], path: Path) -> dict[str, Any]:
    """The details that were stored at `path`, if this version can read their format."""
    version = details.get("format")
    if not isinstance(version, int):
        raise FairReFuseError(f"{path} was not written by fairrefuse: it has no format version.")
    if version > NEWEST_FORMAT:
        raise FairReFuseError(
            f"{path} has format version {version}, and this fairrefuse reads up to {NEWEST_FORMAT}. "
            "Install a newer fairrefuse."
        )
    return dict(details)


def parquet_details(schema: "pa.Schema", path: Path) -> dict[str, Any]:
    """The details in a Parquet file's stamp."""
    return check_format(json.loads((schema.metadata or {}).get(STAMP_KEY.encode(), "{}")), path)


def write_table(table: "pd.DataFrame", path: Path) -> None:
    """Store a table as stamped Parquet, without its index."""
    write_parts([table], path)


def write_parts(parts: Iterable["pd.DataFrame"], path: Path) -> None:
    """Store one or more tables with the same columns as one, holding one at a time."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (pa.Table.from_pandas(part, preserve_index=False) for part in parts)
    first = next(tables)
    schema = first.schema.with_metadata({**first.schema.metadata, **stamp()})
    with atomically(path) as draft, pq.ParquetWriter(draft, schema) as file:
        for table in chain([first], tables):
            file.write_table(table)


def read_table(
    path: Path, columns: list[str] | None = None, *, where: Mapping[str, Collection[str]] | None = None
) -> "pd.DataFrame":
    """A table that `write_table` stored, or some of its columns. `where` has the values to keep."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        parquet_details(file.schema_arrow, path)
        if not where:
            return file.read(columns).to_pandas()
    filters = [(column, "in", list(values)) for column, values in where.items()]
    return pq.read_table(path, columns=columns, filters=filters).to_pandas()


def write_arrays(arrays: Arrays, path: Path, details: Mapping[str, Any] | None = None) -> None:
    """Store named arrays, with `details` as JSON, in a safetensors file."""
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomically(path) as draft:
        draft.write_bytes(safetensors.numpy.save(contiguous, stamp(details)))


def read_arrays(path: Path) -> tuple[Arrays, dict[str, Any]]:
    """The arrays and details that `write_arrays` stored."""
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            details = check_format(json.loads((file.metadata() or {}).get(STAMP_KEY, "{}")), path)
            return {name: file.get_tensor(name) for name in file.keys()}, details  # noqa: SIM118
    except safetensors.SafetensorError as error:
        raise FairReFuseError(f"{path} is truncated or damaged ({error}). Fetch or make it again.") from None


def nest(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays, named `prefix/name`, so that several sets can share a file."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def unnest(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays that `nest` put under `prefix`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): array for name, array in arrays.items() if name.startswith(start)}


def write_text(text: str, path: Path) -> None:
    """Write UTF-8 text, whole or not at all."""
    with atomically(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_json(content: Any, path: Path) -> None:
    """NaN is refused: it is not JSON, and DVC shows it as changed in every diff."""
    write_text(json.dumps(content, indent=2, allow_nan=False, ensure_ascii=False) + "\n", path)


def read_json(path: Path) -> Any:
    """A JSON file's content. A damaged file is refused by name."""
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise FairReFuseError(f"{path} is truncated or damaged ({error}). Fetch or make it again.") from None
