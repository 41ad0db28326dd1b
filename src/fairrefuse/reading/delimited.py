"""Delimited text as people save it: any common separator, a title above the header, empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np
import pandas as pd

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import name_key
from fairrefuse.base.wording import abridge
from fairrefuse.reading.files import File

SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 50
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# What pandas and R call the row numbers that they save.
_ROW_NUMBERS = re.compile(r"Unnamed: \d+|\.\.\.1")


@dataclass(frozen=True)
class Delimited:
    """A table whose header is known. An unnamed column is "" in `header`."""

    where: str
    separator: str
    header: Sequence[str]
    data: bytes
    start: int = 0  # the offset of the first row
    first_line: int = 1
    quote: str = '"'
    positional: bool = False  # a row's place is its time, so a row of empty cells counts
    converted: bool = False  # written here from a format that holds numbers, so with decimal points

    def __post_init__(self) -> None:
        limits.check_table(self.lines, len(self.header), self.where)

    @cached_property
    def lines(self) -> int:
        return sum(int(np.count_nonzero(block == ord("\n"))) for _, block in self._blocks())

    def line_ends(self) -> np.ndarray:
        """The offset in `body` just past each line."""
        ends = [offset + 1 + np.flatnonzero(block == ord("\n")) for offset, block in self._blocks()]
        unended = [] if self.data.endswith(b"\n") else [np.array([len(self.body)])]
        return np.concatenate(ends + unended)

    def _blocks(self) -> Iterator[tuple[int, np.ndarray]]:
        text = np.frombuffer(self.body, np.uint8)
        return ((offset, text[offset : offset + 2**20]) for offset in range(0, len(text), 2**20))

    @property
    def body(self) -> memoryview:
        return memoryview(self.data)[self.start :]

    @property
    def columns(self) -> list[str]:
        return [name for name in self.header if name]

    def rows(self, *, pad: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Line numbers and trimmed cells, without empty rows and repeats of the header."""
        text = io.StringIO(decode(self.body, self.where), newline="")
        reader = csv.reader(
            text, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True, strict=True
        )
        header = list(self.header)
        while len(header) > 1 and not header[-1]:
            header.pop()
        width, line = len(header), self.first_line
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if (any(cells) or (self.positional and len(cells) > 1)) and cells[:width] != header:
                    if any(cells[width:]) or (len(cells) < width and not pad):
                        raise FairReFuseError(
                            f"{self.where}, line {line}, has {len(cells)} cells where {width} were expected. "
                            f"Complete or delete that line, and quote any cell that holds {self.separator!r}."
                        )
                    yield line, cells[:width] + [""] * (len(self.header) - min(width, len(cells)))
                line = self.first_line + reader.line_num
        except csv.Error as error:
            raise FairReFuseError(f"{self.where}, line {line}: {error}. Check its quotation marks.") from None

    def without_rows(self, number: int) -> "Delimited":
        """The table without its first rows, which may each span several lines."""
        following = next(islice(self.rows(pad=True), number, None), None)
        if following is None:
            return replace(self, start=len(self.data))
        line = next(islice(_LINE.finditer(self.data, self.start), following[0] - self.first_line, None))
        return replace(self, start=line.start(), first_line=following[0])

    def first_cells(self) -> list[str]:
        line = _LINE.search(self.data, self.start)
        return split_line(decode(line[0], self.where), self.separator) if line else []

    def text(self) -> pd.DataFrame:
        """Every named column as text, indexed by line number."""
        rows = dict(self.rows(pad=True))
        table = pd.DataFrame(list(rows.values()), index=list(rows), columns=self.header, dtype="str")
        return table[self.columns]


def decode(data: bytes | memoryview, where: str) -> str:
    try:
        return str(data, "utf-8-sig")
    except UnicodeDecodeError:
        raise _not_text(where) from None


def _not_text(where: str) -> FairReFuseError:
    return FairReFuseError(
        f"{where} is not UTF-8 text. Save it as 'CSV UTF-8', or name its encoding in `reading.encoding`."
    )


def leading_lines(data: bytes, where: str) -> Iterator[tuple[int, str, int]]:
    """The first lines that hold anything: number, text, and the offset of the next line."""
    lines = ((number, line) for number, line in enumerate(_LINE.finditer(data), 1) if line[0].strip())
    for number, line in islice(lines, HEADER_SEARCH_LINES):
        if b"\0" in line[0]:
            raise _not_text(where)
        yield number, decode(line[0], where).strip("\r\n"), line.end()


def split_line(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # one huge cell: this is not the separator
        return [line]


def open_delimited(file: File, anchors: Sequence[str], advice: str = "") -> Delimited:
    """The header is the first line that names one of the `anchors`."""
    data = file.read()
    if table := find_header(data, file.where, anchors):
        return table
    lines = [line for _, line, _ in leading_lines(data, file.where)]
    if not lines:
        raise FairReFuseError(f"{file.where} is empty. Save or download it again.")
    raise FairReFuseError(
        f"{file.where} has no header with the column `{anchors[0]}`, between commas, semicolons or tabs: "
        f"it starts with {lines[0][:80]!r}. {advice or 'Add that header.'}"
    )


def find_header(
    data: bytes, where: str, anchors: Sequence[str], *, repeats: bool = False, least_names: int = 0
) -> Delimited | None:
    keys = {name_key(anchor) for anchor in anchors}
    for number, line, end in leading_lines(data, where):
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            limits.check_table(0, line.count(separator) + 1, where)
            cells = split_line(line, separator)
            if any(name_key(cell) in keys for cell in cells) and sum(map(bool, cells)) >= least_names:
                names = header_names(cells, where, repeats=repeats)
                return Delimited(where, separator, names, data, end, number + 1)
    return None


def open_headerless(file: File, least_columns: int = 0) -> Delimited:
    """Columns are named 1, 2, 3 and so on. A comma separates only if nothing else does."""
    data = file.read()
    for _, line, _ in leading_lines(data, file.where):
        separator = next((mark for mark in ";\t|" if mark in line.strip()), ",")
        limits.check_table(0, line.count(separator) + 1, file.where)
        cells = split_line(line, separator)
        header = [str(number + 1) for number in range(len(cells))]
        if len(cells) > max(1, least_columns) and not cells[-1]:
            header[-1] = ""  # each line ends in a separator
        return Delimited(file.where, separator, header, data, positional=True)
    raise FairReFuseError(f"{file.where} is empty. Save or download it again.")


def header_names(cells: Sequence[str], where: str, *, repeats: bool = False) -> list[str]:
    """With `repeats`, a second `notes` becomes `notes #2`, for `refuse_repeats` to find if it matters."""
    names, seen = [], Counter[str]()
    for cell in cells:
        name = "" if _ROW_NUMBERS.fullmatch(cell) else cell.strip()
        seen[name] += 1
        names.append(f"{name} #{seen[name]}" if name and seen[name] > 1 else name)
    if not repeats:
        refuse_repeats(names, [name for name, count in seen.items() if count > 1], where)
    return names


def refuse_repeats(columns: Collection[str], needed: Collection[str], where: str) -> None:
    names = set(columns)
    if repeated := [name for name in needed if f"{name} #2" in names and f"{name} #1" not in names]:
        raise FairReFuseError(
            f"{where} has more than one column named {abridge(repeated)}. Rename or delete one."
        )
