"""The numeric columns of a delimited table: Arrow's parser for regular files, cell by cell for the rest."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from fairrefuse.reading.delimited import Delimited
from fairrefuse.reading.numbers import MISSING, Decimal, parse_numbers

_CHUNK_CELLS = 1_000_000
_SPELLINGS = {spell(word) for word in MISSING for spell in (str, str.upper, str.title)} | {"NaN", "None"}
_NULLS = sorted(pad + word for word in _SPELLINGS for pad in ("", " "))
_NULL_SET = pa.array(_NULLS, pa.large_string())
_TOOL_NULLS = [pad + cell for cell in ("", "NA", "?", "-1.#IND", "-nan(ind)") for pad in ("", " ")]
_LONG_COLUMN_BYTES = 2**18
# A point that cannot be a thousands mark.
_DECIMAL_POINT = re.compile(rb"[;\t|] *-?(?:0\.\d|\d+\.(?:\d{1,2}|\d{4,})(?![\d.,]))")


def read_columns(
    table: Delimited, numeric: Sequence[str], text: Sequence[str] = (), *, decimal: Decimal = "auto"
) -> tuple[np.ndarray, pd.DataFrame]:
    """The `numeric` columns as float64 [row, column], NaN where missing; and the `text` columns."""
    if found := read_if_regular(table, numeric, text, decimal):
        return found
    cells = read_cells(table, [*numeric, *text])
    return to_numbers(table, cells[list(numeric)], decimal), cells[list(text)]


def read_if_regular(
    table: Delimited, numeric: Sequence[str], text: Sequence[str], decimal: Decimal
) -> tuple[np.ndarray, pd.DataFrame] | None:
    """As `read_columns`, or None if a cell needs the slower reader, which also names what it cannot read."""
    if _has_points(table, decimal):
        with suppress(pa.ArrowInvalid):
            return _read_regular(table, numeric, text)
    return None


def _has_points(table: Delimited, decimal: Decimal) -> bool:
    if table.converted or decimal == "point":
        return True
    return decimal == "auto" and (table.separator == "," or bool(_DECIMAL_POINT.search(table.body)))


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


def _parse(table: Delimited, numeric: Sequence[str], text: Sequence[str]) -> pa.Table:
    # Arrow would keep quotation marks that follow a space, and let an unclosed one swallow lines.
    quote = table.quote.encode()
    if text and quote in table.data and (table.data.count(quote) % 2 or b" " + quote in table.data):
        raise pa.ArrowInvalid
    # Blocks that fit the processor's cache parse twice as fast as large ones.
    block = max(2**19, 2**11 * len(table.header))
    return csv.read_csv(
        pa.BufferReader(table.body),
        csv.ReadOptions(column_names=list(table.header), use_threads=False, block_size=block),
        csv.ParseOptions(delimiter=table.separator, quote_char=table.quote),
        csv.ConvertOptions(
            column_types=dict.fromkeys(numeric, pa.float64()) | dict.fromkeys(text, pa.large_string()),
            include_columns=[*numeric, *text],
            # Arrow indexes these anew for each column, which pays only if the columns are long.
            null_values=_NULLS if len(table.body) > _LONG_COLUMN_BYTES * len(table.header) else _TOOL_NULLS,
        ),
    )


def _read_regular(
    table: Delimited, numeric: Sequence[str], text: Sequence[str]
) -> tuple[np.ndarray, pd.DataFrame]:
    arrow = _parse(table, numeric, text)
    values = np.empty((arrow.num_rows, len(numeric)), order="F")
    for index in range(len(numeric)):
        values[:, index] = arrow.column(index).to_numpy()
    words = pd.DataFrame(
        {name: arrow[name].to_pandas().str.strip() for name in text}, index=range(len(values))
    )
    if not text:
        return values, words
    filled = (words != "").any(axis=1).to_numpy() | ~np.isnan(values).all(axis=1) | table.positional
    if not numeric:  # otherwise a repeated header is not regular
        filled &= (words != list(text)).any(axis=1).to_numpy()
    return (values, words) if filled.all() else (values[filled], words[filled].reset_index(drop=True))


def read_cells(table: Delimited, columns: Sequence[str]) -> pd.DataFrame:
    """The trimmed text of some columns."""
    with suppress(pa.ArrowInvalid):
        return _read_regular(table, (), columns)[1]
    places = {name: table.header.index(name) for name in columns}
    chunks: dict[str, list[pa.Array]] = {name: [] for name in columns}
    rows = table.rows()
    while chunk := list(islice(rows, max(1, _CHUNK_CELLS // len(table.header)))):
        for name, place in places.items():
            chunks[name].append(pa.array([cells[place] for _, cells in chunk], pa.large_string()))
    return pd.DataFrame(
        {name: pa.chunked_array(own, pa.large_string()).to_pandas() for name, own in chunks.items()}
    )


def plain_numbers(cells: pd.Series) -> np.ndarray | None:
    """The quick way: None unless every cell is missing, or digits with a decimal point."""
    text = pa.array(cells, pa.large_string())
    with suppress(pa.ArrowInvalid):
        present = pc.if_else(pc.is_in(text, _NULL_SET), None, text)
        return present.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return None


def to_numbers(table: Delimited, cells: pd.DataFrame, decimal: Decimal) -> np.ndarray:
    """[row, column]. `cells` are from `read_cells`, and share one decimal mark."""
    if cells.empty:
        return np.empty(cells.shape)
    if _has_points(table, decimal):
        columns = list(
            takewhile(lambda numbers: numbers is not None, (plain_numbers(cells[name]) for name in cells))
        )
        if len(columns) == cells.shape[1]:
            return np.array(columns).T

    def locate(cell: int) -> str:
        column, row = divmod(cell, len(cells))
        line = next(islice(table.rows(), row, None), ("?",))[0]
        return f"{table.where}, line {line}, column `{cells.columns[column]}`"

    values = parse_numbers(
        pd.concat([cells[name] for name in cells], ignore_index=True),
        locate,
        decimal="auto" if table.converted else decimal,
        point_is_usual=table.separator == "," or (table.separator != ";" and not _may_hold_thousands(cells)),
    )
    return values.reshape(cells.shape[::-1]).T


def _may_hold_thousands(cells: pd.DataFrame) -> bool:
    """1.205 beside 850: a program that writes three decimals would have written 850.000."""
    return any(
        column.str.fullmatch(r"-?[1-9][0-9]{0,2}").any() and column.str.contains(".", regex=False).any()
        for _, column in cells.items()
    )
