"""A user's table in any format, as delimited UTF-8 text, so that one reader parses them all."""

import codecs
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, matching, name_key, named
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.reading.columns import is_qualtrics
from fairrefuse.reading.delimited import (
    SEPARATORS,
    Delimited,
    find_header,
    header_names,
    leading_lines,
    split_line,
)
from fairrefuse.reading.files import File
from fairrefuse.reading.opensmile import is_arff, open_arff
from fairrefuse.reading.package_dates import as_dates
from fairrefuse.reading.value_labels import means_missing
from fairrefuse.reading.workbook import read_sheets

TEXT = (".csv", ".tsv", ".txt", ".arff")
PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_LABELLED = {".sav": "SPSS", ".zsav": "SPSS", ".dta": "Stata", ".xpt": "SAS", ".sas7bdat": "SAS"}
_SUFFIXES = (*TEXT, *(f"{suffix}.gz" for suffix in TEXT), *PARQUET, *_WORKBOOKS, *_LABELLED)
FORMATS = "CSV, TSV, Excel, SPSS, Stata, SAS, Parquet or gzipped text"


def table_suffix(name: str) -> str:
    """In lower case; empty if the file is not a table."""
    return next((suffix for suffix in _SUFFIXES if name.lower().endswith(suffix)), "")


def open_table(
    file: File,
    anchors: Sequence[str],
    usual: Sequence[str] = (),
    *,
    encoding: str = "utf-8",
    account: Account | None = None,
    keep_codes: Collection[str] | None = None,
    ignore: Collection[str] = (),
) -> Delimited:
    """The header names one of the `anchors`, or else one of the `usual` names, or is the first full line.

    In SPSS and Stata files, codes become their labels in all columns but `keep_codes`. None keeps them all.
    """
    account = account or Account()
    sheets = _sheets(file, encoding, keep_codes, account)
    if ignored := named(list(sheets), ignore)[: len(sheets) - 1]:
        account.set_aside("sheet", ignored, "as you asked", "reading.ignore")
        sheets = {name: data for name, data in sheets.items() if name not in ignored}
    sheet, table = _locate_header(sheets, file.where, anchors, usual)
    others = [name for name in sheets if name != sheet]
    # A sheet may be named for a person, so only the terminal shows the names.
    account.set_aside("sheet", len(others), "only the first with ids or times is read")
    if rivals := [name for name in others if _is_a_rival(sheets[name], table)]:
        account.stop(
            "rival_sheets",
            f"Several sheets of {account.source} have the same columns and different rows.",
            [sheet, *rivals],
            detail="Join them in one sheet, or list the unwanted ones in `reading.ignore` (--ignore).",
            ignore=rivals,
        )
    elif others:
        account.warn(
            "unused_sheets",
            f"Some sheets in {account.source} are not read. Save each that holds data as a file of its own.",
            others,
        )
    converted = table_suffix(file.name) in (*PARQUET, *_WORKBOOKS, *_LABELLED)
    extra = _question_rows(table)
    account.set_aside("row", extra, "Qualtrics's further headers")
    return replace(table.without_rows(extra) if extra else table, converted=converted)


def _is_a_rival(sheet: bytes, chosen: Delimited) -> bool:
    """Whether another sheet continues the chosen table, or is another version of it."""
    other = find_header(sheet, chosen.where, chosen.columns[:1], repeats=True)
    return bool(other and other.columns == chosen.columns and other.body != chosen.body)


def _locate_header(
    sheets: dict[str, bytes], where: str, anchors: Sequence[str], usual: Sequence[str]
) -> tuple[str, Delimited]:
    for sheet, data in sheets.items():
        if is_arff(data):
            return sheet, open_arff(data, where)
        if table := find_header(data, where, anchors, repeats=True):
            return sheet, table
    first = None
    for sheet, data in sheets.items():
        if lines := list(_split_lines(data, where)):
            widest = max(names for names, _ in lines)
            # A title, such as `Subject: sleep`, fills fewer cells than the header.
            if table := find_header(data, where, usual, repeats=True, least_names=widest // 2 + 1):
                return sheet, table
            first = first or (sheet, next(table for names, table in lines if names > 0.75 * widest - 0.5))
    if first is None:
        raise FairReFuseError(f"{where} is empty. Save or download it again.")
    return first


def _split_lines(data: bytes, where: str) -> Iterator[tuple[int, Delimited]]:
    """Each leading line as a header, with the number of its names."""
    head = data[: 2**20]
    separator = max(SEPARATORS[::-1], key=lambda mark: head.count(mark.encode()) * (1 if mark == "," else 2))
    for number, line, end in leading_lines(data, where):
        cells = split_line(line, separator)
        names = header_names(cells, where, repeats=True)
        yield sum(map(bool, cells)), Delimited(where, separator, names, data, end, number + 1)


def _question_rows(table: Delimited) -> int:
    """Qualtrics follows the header with the questions' text and, in CSV, a row of their ids."""
    if not is_qualtrics(table.header) and table.data.find(b"ImportId", table.start, table.start + 2**20) < 0:
        return 0
    rows = [cells for _, cells in islice(table.rows(pad=True), 2)]
    for number, cells in enumerate(rows, 1):
        if any(re.match(r"\{\W*ImportId", cell) for cell in cells):
            return number
    date = find_column(table.header, "StartDate", "RecordedDate")
    return int(bool(rows and date and re.fullmatch("[^0-9]+", rows[0][table.header.index(date)])))


def _sheets(
    file: File, encoding: str, keep_codes: Collection[str] | None, account: Account
) -> dict[str, bytes]:
    suffix = table_suffix(file.name)
    if suffix in _WORKBOOKS:
        return _workbook(file, account)
    if suffix in PARQUET:
        frame = read_parquet(file).to_pandas(ignore_metadata=True, integer_object_nulls=True)
        for name in frame.select_dtypes("timedelta"):
            frame[name] = frame[name].dt.total_seconds()
    elif suffix in _LABELLED:
        frame = _labelled(file, suffix, keep_codes, account)
    else:
        return {"": read_text(file, encoding)}
    return {"": _as_csv(frame, header=True)}


def read_text(file: File, encoding: str) -> bytes:
    """Unpacked, and in UTF-8."""
    data = file.read()
    if file.name.lower().endswith(".gz"):
        most = min(limits.FILE_BYTES, max(limits.EXPANSION_FREE_BYTES, limits.EXPANSION * len(data)))
        with _damaged(file, "gzip", OSError, EOFError, zlib.error):
            packed, data = len(data), gzip.GzipFile(fileobj=io.BytesIO(data)).read(most + 1)
        limits.check_expansion(packed, len(data), file.where)
        limits.check_size(len(data), file.where)
    try:
        return data if name_key(encoding) == "utf8" and data.isascii() else data.decode(encoding).encode()
    except (UnicodeError, LookupError):
        raise ChoiceNeededError(
            f"{file.where} is not {encoding.upper()} text. Name its encoding in `reading.encoding` "
            "(--encoding), such as cp1252 for Excel on Windows or utf-16, or save it as 'CSV UTF-8'.",
            encoding="utf-16" if data.startswith(codecs.BOM_UTF16_LE) else "cp1252",
        ) from None


def read_parquet(file: File) -> pa.Table:
    with _damaged(file, "Parquet", pa.ArrowException, OSError):
        parquet = pq.ParquetFile(pa.BufferReader(file.read()))
        limits.check_table(parquet.metadata.num_rows, parquet.metadata.num_columns, file.where)
        table = parquet.read()
    names = header_names(table.column_names, file.where, repeats=True)
    kept = [index for index, name in enumerate(names) if name and not name.startswith("__index_level_")]
    return table.rename_columns(names).select(kept)


def _workbook(file: File, account: Account) -> dict[str, bytes]:
    from python_calamine import CalamineError

    with _damaged(file, "Excel", CalamineError, zipfile.BadZipFile):
        sheets = read_sheets(file.read(), file.where, account)
    return {name: _as_csv(sheet, header=False) for name, sheet in sheets.items()}


def value_labels(file: File, column: str) -> Mapping[Any, str]:
    """What an SPSS or Stata file calls each code of a column. Other formats have no such labels."""
    if (suffix := table_suffix(file.name)) not in _LABELLED:
        return {}
    labels = _read_labelled(file, suffix, metadataonly=True)[1].variable_value_labels
    return dict(labels.get(find_column(labels, column), {}))


def _read_labelled(file: File, suffix: str, **options: Any) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    readers = {".dta": "read_dta", ".xpt": "read_xport", ".sas7bdat": "read_sas7bdat"}
    read = getattr(pyreadstat, readers.get(suffix, "read_sav"))
    with _damaged(
        file, _LABELLED[suffix], pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError
    ):
        return read(io.BytesIO(file.read()), **options)


def _labelled(file: File, suffix: str, keep_codes: Collection[str] | None, account: Account) -> pd.DataFrame:
    """Values that the file declares missing, or labels as refused or unknown, are read as missing."""
    frame, details = _read_labelled(file, suffix)
    kept = matching(frame.columns, keep_codes or ())
    for name, labels in details.variable_value_labels.items():
        unanswered = frame[name].isin([code for code, label in labels.items() if means_missing(label)])
        account.set_aside("cell", int(unanswered.sum()), "the file labels its code as no answer")
        frame[name] = frame[name].mask(unanswered)
        if keep_codes is not None and name not in kept and frame[name].dropna().isin(labels).all():
            frame[name] = frame[name].map(labels)
    for name, display_format in details.original_variable_types.items():
        frame[name] = as_dates(frame[name], display_format or "")
    return frame


def _as_csv(frame: pd.DataFrame, *, header: bool) -> bytes:
    """One line a row, so that a message's line is the sheet's row. These formats store the id 7 as 7.0."""
    frame = frame.replace(r"\s*[\r\n]\s*", " ", regex=True)
    for name in frame.select_dtypes("floating"):
        if ((frame[name].dropna() % 1 == 0) & (frame[name].dropna().abs() < 2**53)).all():
            frame[name] = frame[name].astype("Int64")
    return frame.to_csv(index=False, header=header).encode()


@contextmanager
def _damaged(file: File, kind: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise FairReFuseError(f"{file.where} is not a whole {kind} file ({error}). Save it again.") from None
