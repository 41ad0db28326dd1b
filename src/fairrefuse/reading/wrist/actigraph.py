"""ActiLife's CSV of an ActiGraph: ten lines of header, then raw acceleration or counts for each epoch."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.recording import Recording
from fairrefuse.reading.files import File
from fairrefuse.reading.wrist.acceleration import enmo_epochs
from fairrefuse.reading.wrist.counts import worn_epochs
from fairrefuse.reading.wrist.export import Export, moment

SIGNATURE = "Data File Created By ActiGraph"
HEADER_LINES = 10
CHUNK_BYTES = 2**23
_BYTES_A_SAMPLE = 20
_RAW_AXES = ["Accelerometer X", "Accelerometer Y", "Accelerometer Z"]
_COUNT_AXES = ("Axis1", "Axis2", "Axis3")
# Without a row of names, the bits of the header's `Mode` say which of these follow Axis1.
_MODE_BITS = {"Axis2": 4, "Axis3": 8, "Steps": 1, "HR": 2, "Lux": 16}
_FEATURES = ("Axis1", *_MODE_BITS)
_CLOCK = re.compile(r"(\d{1,2}):(\d\d):(\d\d)")


@dataclass(frozen=True)
class _Layout:
    start: float
    step: float  # the seconds from row to row
    skipped: int  # the lines before the first row
    columns: list[str]
    delimiter: str
    decimal: str


def open_actigraph(file: File, lines: list[str]) -> Export:
    """`lines` are the file's first."""
    header = "\n".join(lines[:HEADER_LINES])

    def field(pattern: str, name: str) -> str:
        if not (found := re.search(pattern, header)):
            raise FairReFuseError(
                f"{file.where} is ActiGraph's, but its header lacks {name}. Export it again."
            )
        return found[1]

    hours, minutes, seconds = map(int, field(r"Epoch Period.*? (\d+:\d+:\d+)", "the epoch").split(":"))
    epoch = 3600 * hours + 60 * minutes + seconds
    rate = 0 if epoch else int(field(r"at ([1-9]\d*) Hz", "the rate"))
    # Before ActiLife named its format, it wrote the month first.
    order = found[1] if (found := re.search(r"date format (\S+)", header)) else "M/d/yyyy"
    pattern = re.sub(r"d+|M+|y+", lambda part: _directive(part[0]), order)
    written = (
        field(r"Start Date ([^\s,;]+)", "the start date")
        + " "
        + field(r"Start Time ([\d:]+)", "the start time")
    )
    if (start := moment(written, f"{pattern} %H:%M:%S")) is None:
        raise FairReFuseError(
            f"{file.where} starts on {written}, which is no date of the form {order}. Correct it."
        )
    if not (rows := [line for line in lines[HEADER_LINES : HEADER_LINES + 2] if line.strip()]):
        raise FairReFuseError(f"{file.where} has a header and no rows. Export it again.")

    delimiter = next((mark for mark in ";\t" if mark in rows[0]), ",")
    first, *_, last = (
        list(map(str.strip, row)) for row in csv.reader([rows[0], rows[-1]], delimiter=delimiter)
    )
    named = not any(re.fullmatch(r"[\d.,+-]+", cell) for cell in first)
    if named:
        columns = first
    else:
        stamps = next((index + 1 for index, cell in enumerate(first) if _CLOCK.search(cell)), 0)
        mode = int(field(r"Mode = (\d+)", "the mode")) if epoch else 0
        known = ["Axis1", *(name for name, bit in _MODE_BITS.items() if mode & bit)] if epoch else _RAW_AXES
        columns = [f"column {number}" for number in range(len(first))]
        columns[stamps : stamps + len(known)] = known
    decimal = "comma" if any("," in cell for cell in last) else "point"
    layout = _Layout(start, epoch or 1 / rate, HEADER_LINES + named, columns, delimiter, decimal)
    if epoch:
        return Export(epoch, partial(_read_counts, file, layout))
    return Export(None, partial(_read_raw, file, layout), file.size() / _BYTES_A_SAMPLE / rate)


def _directive(part: str) -> str:
    return {"yyyy": "%Y", "yy": "%y", "MMM": "%b"}.get(part, f"%{part[0].lower()}")


def _read_raw(file: File, layout: _Layout, epoch: float) -> Recording:
    return enmo_epochs(
        _chunks(file, layout, _RAW_AXES), round(1 / layout.step), epoch, layout.start, file.where
    )


def _read_counts(file: File, layout: _Layout, epoch: float) -> Recording:
    names = [name for name in _FEATURES if name in layout.columns or name == "Axis1"]
    if not (chunks := list(_chunks(file, layout, names))):
        raise FairReFuseError(f"{file.where} has a header and no epochs. Export it again.")
    rows, axes = (
        pd.DataFrame(np.hstack(chunks).T, columns=names),
        [name for name in names if name in _COUNT_AXES],
    )
    summed = [name for name in names if name in (*_COUNT_AXES, "Steps")]
    found = worn_epochs(
        rows,
        movement=axes,
        summed=summed,
        own_epoch=layout.step,
        epoch=epoch,
        start=layout.start,
        where=file.where,
    )
    if len(axes) < len(_COUNT_AXES):
        return found
    magnitude = np.linalg.norm(found.values[:, : len(axes)], axis=1, keepdims=True)
    return replace(found, features=(*names, "Vector Magnitude"), values=np.hstack([found.values, magnitude]))


def _chunks(file: File, layout: _Layout, names: list[str]) -> Iterator[np.ndarray]:
    """Those columns, as [column, row], for a few megabytes at a time."""
    if absent := [name for name in names if name not in layout.columns]:
        raise FairReFuseError(
            f"{file.where} is ActiGraph's, but has no column `{absent[0]}`. Export it again."
        )
    options = {
        "read_options": pyarrow.csv.ReadOptions(column_names=layout.columns),
        "convert_options": pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.float64()),
            null_values=[""],
            include_columns=names,
            decimal_point="," if layout.decimal == "comma" else ".",
        ),
    }
    rows = 0
    with file.stream() as stream:
        for _ in range(layout.skipped):
            stream.readline()
        while text := stream.read(CHUNK_BYTES) + stream.readline(CHUNK_BYTES):
            if text.isspace():
                continue
            # Looking for quotes takes a quarter of the time.
            parsing = pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter, quote_char='"' if b'"' in text else False
            )
            try:
                table = pyarrow.csv.read_csv(pa.BufferReader(text), parse_options=parsing, **options)
            except pa.ArrowInvalid as error:
                raise FairReFuseError(
                    f"{file.where} has a faulty or unfinished row ({error}). Export it again."
                ) from None
            rows += len(table)
            _require_clock(
                text[-500:].rstrip().rpartition(b"\n")[2], layout.start + (rows - 1) * layout.step, file
            )
            yield np.array([column.to_numpy() for column in table.columns], np.float32)


def _require_clock(row: bytes, expected: float, file: File) -> None:
    """Rows are timed by the header, so a row that has a time of its own must agree."""
    if found := _CLOCK.search(row.decode("latin-1")):
        hours, minutes, seconds = map(int, found.groups())
        half_day = 12 * 3600  # the clock may have 12 hours
        apart = (3600 * hours + 60 * minutes + seconds - expected) % half_day
        if 1.5 < apart < half_day - 1.5:
            raise FairReFuseError(
                f"{file.where} has a row at {found[0]} that its header's start and rate put at another time, "
                "so rows were removed. Export it again, whole."
            )
