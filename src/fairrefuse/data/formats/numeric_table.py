"""The numeric columns of a delimited table: Arrow's parser for regular files, cell by cell for the rest."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from fairrefuse.data.formats.delimited import Delimited
from fairrefuse.data.formats.numbers import Decimal, parse_numbers

_CHUNK_CELLS = 1_000_000
_TOOL_MISSING = [pad + cell for cell in ("", "NA", "?", "-1.#IND", "-nan(ind)") for pad in ("", " ")]
# A point that cannot be a thousands mark.
_DECIMAL_POINT = re.compile(rb"[;\t|] *-?(?:0\.\d|\d+\.(?:\d{1,2}|\d{4,})(?![\d.,]))")


def read_columns(
    table: Delimited, numeric: Sequence[str], text: Sequence[str] = (), *, decimal: Decimal = "auto"
) -> tuple[np.ndarray, pd.DataFrame]:
    """The `numeric` columns as float64 [row, column], NaN where missing; and the `text` columns."""
    if decimal == "point" or (
        decimal == "auto" and (table.separator == "," or _DECIMAL_POINT.search(table.body))
    ):
        try:
            return _read_regular(table, numeric, text)
        except pa.ArrowInvalid:
            pass  # The slower reader accepts more, and names the line of what it cannot.
    return _read_irregular(table, numeric, text, decimal)


def read_some_rows(
    table: Delimited, wanted: Callable[[np.ndarray], np.ndarray], *, decimal: Decimal = "auto"
) -> tuple[np.ndarray, np.ndarray]:
    """Every column of at least the rows whose numbers are `wanted`, and the numbers of the rows given.

    Parsing is the slow part of reading, so where each line is a row the others are skipped unparsed.
    """
    edges = np.append(0, table.line_ends())
    # A line too short for its separators is blank, or broken.
    if table.separator == "," and table.lines and np.diff(edges).min() > max(2, len(table.header) - 1):
        kept = wanted(np.arange(len(edges) - 1))
        kept[[0, -1]] = True  # a title would shift every time, and a cut-off file must be noticed
        runs = edges[np.flatnonzero(np.diff(kept, prepend=False, append=False))].reshape(-1, 2)
        part = replace(table, data=b"".join(table.body[start:stop] for start, stop in runs), start=0)
        with suppress(pa.ArrowInvalid):
            values, _ = _read_regular(part, table.columns, ())
            if len(values) == kept.sum():
                return values, np.flatnonzero(kept)
    values, _ = read_columns(table, table.columns, decimal=decimal)
    return values, np.arange(len(values))


def _read_regular(
    table: Delimited, numeric: Sequence[str], text: Sequence[str]
) -> tuple[np.ndarray, pd.DataFrame]:
    # Blocks that fit the processor's cache parse twice as fast as large ones.
    block = max(2**19, 2**11 * len(table.header))
    arrow = csv.read_csv(
        pa.BufferReader(table.body),
        csv.ReadOptions(column_names=list(table.header), use_threads=False, block_size=block),
        csv.ParseOptions(delimiter=table.separator, quote_char=table.quote),
        csv.ConvertOptions(
            column_types=dict.fromkeys(numeric, pa.float64()) | dict.fromkeys(text, pa.string()),
            include_columns=[*numeric, *text],
            null_values=_TOOL_MISSING,
        ),
    )
    values = np.empty((arrow.num_rows, len(numeric)), order="F")
    for index in range(len(numeric)):
        values[:, index] = arrow.column(index).to_numpy()
    words = pd.DataFrame(
        {name: arrow[name].to_pandas().str.strip() for name in text}, index=range(len(values))
    )
    if not text:
        return values, words
    filled = ~np.isnan(values).all(axis=1) | (words != "").any(axis=1).to_numpy()
    return (values, words) if filled.all() else (values[filled], words[filled].reset_index(drop=True))


def _read_irregular(
    table: Delimited, numeric: Sequence[str], text: Sequence[str], decimal: Decimal
) -> tuple[np.ndarray, pd.DataFrame]:
    position = {name: index for index, name in enumerate(table.header)}
    wanted = [position[name] for name in numeric]
    lines: list[int] = []
    chunks, words = [], []
    rows = table.rows()
    while chunk := list(islice(rows, max(1, _CHUNK_CELLS // len(table.header)))):
        lines += [line for line, _ in chunk]
        chunks.append(pa.array([cells[index] for _, cells in chunk for index in wanted], pa.large_string()))
        words += [[cells[position[name]] for name in text] for _, cells in chunk]

    def locate(cell: int) -> str:
        row, column = divmod(cell, len(numeric))
        return f"{table.where}, line {lines[row]}, column `{numeric[column]}`"

    cells = pa.chunked_array(chunks, pa.large_string()).to_pandas()
    values = parse_numbers(cells, locate, decimal=decimal, point_is_usual=table.separator != ";")
    return values.reshape(len(lines), len(numeric)), pd.DataFrame(words, columns=list(text), dtype="str")
