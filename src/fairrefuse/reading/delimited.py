"""Delimited text as people save it: any common separator, a title above the header, empty rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pandas as pd

from fairrefuse.errors import FairReFuseError
from fairrefuse.reading import limits
from fairrefuse.reading.files import File

SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 50
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# What pandas and R call the row numbers that they save.
_ROW_NUMBERS = re.compile(r"Unnamed: \d+|\.\.\.1")


def name_key(name: str) -> str:
    """`Sample ID`, `sample-id` and `SampleId` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_column(columns: Collection[str], *names: str) -> str | None:
    for name in names:
        if name in columns:
            return name
        for column in columns:
            if name_key(column) == name_key(name):
                return column
    return None


def abridge(names: Collection[str], most: int = 12) -> str:
    shown = ", ".join(islice(names, most))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


@dataclass(frozen=True)
class Delimited:
    """A table whose header is known. An unnamed column is "" in `header`."""

    where: str
    separator: str
    header: Sequence[str]
    body: memoryview
    first_line: int = 1

    @property
    def columns(self) -> list[str]:
        return [name for name in self.header if name]

    def rows(self, *, pad: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Line numbers and trimmed cells, without empty rows and repeats of the header."""
        text = io.StringIO(decode(self.body, self.where), newline="")
        reader = csv.reader(text, delimiter=self.separator, skipinitialspace=True, strict=True)
        header = list(self.header)
        while len(header) > 1 and not header[-1]:
            header.pop()
        width, line = len(header), self.first_line
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells) and cells[:width] != header:
                    if any(cells[width:]) or (len(cells) < width and not pad):
                        raise FairReFuseError(
                            f"{self.where}, line {line}, has {len(cells)} cells where {width} were expected. "
                            f"Complete or delete that line, and quote any cell that holds {self.separator!r}."
                        )
                    yield line, cells[:width] + [""] * (len(self.header) - min(width, len(cells)))
                line = self.first_line + reader.line_num
        except csv.Error as error:
            raise FairReFuseError(f"{self.where}, line {line}: {error}. Check its quotation marks.") from None

    def text(self) -> pd.DataFrame:
        """Every named column as text, indexed by line number."""
        rows = dict(self.rows(pad=True))
        table = pd.DataFrame(list(rows.values()), index=list(rows), columns=self.header, dtype="str")
        return table[self.columns]


def decode(data: bytes | memoryview, where: str) -> str:
    try:
        return str(data, "utf-8-sig")
    except UnicodeDecodeError:
        raise FairReFuseError(f"{where} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None


def leading_lines(data: bytes, where: str) -> Iterator[tuple[int, str, int]]:
    """The first lines that hold anything: number, text, and the offset of the next line."""
    lines = ((number, line) for number, line in enumerate(_LINE.finditer(data), 1) if line[0].strip())
    for number, line in islice(lines, HEADER_SEARCH_LINES):
        yield number, decode(line[0], where).strip("\r\n"), line.end()


def split_line(line: str, separator: str) -> list[str]:
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:  # one huge cell: this is not the separator
        return [line]


def likeliest_separator(line: str) -> str:
    return max(SEPARATORS, key=line.count)


def open_delimited(file: File, anchors: Sequence[str], advice: str = "") -> Delimited:
    """The header is the first line that names one of the `anchors`."""
    data = file.read()
    if table := find_header(data, file.where, anchors):
        return table
    lines = [line for _, line, _ in leading_lines(data, file.where)]
    if not lines:
        raise FairReFuseError(f"{file.where} is empty. Save or download it again.")
    if "\0" in lines[0]:
        raise FairReFuseError(f"{file.where} is not UTF-8 text. Save it as 'CSV UTF-8'.")
    raise FairReFuseError(
        f"{file.where} has no header with the column `{anchors[0]}`, between commas, semicolons or tabs: "
        f"it starts with {lines[0][:80]!r}. {advice or 'Add that header.'}"
    )


def find_header(data: bytes, where: str, anchors: Sequence[str]) -> Delimited | None:
    keys = {name_key(anchor) for anchor in anchors}
    for number, line, end in leading_lines(data, where):
        if "\0" in line:
            return None
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            limits.check_table(0, line.count(separator) + 1, where)
            cells = split_line(line, separator)
            if any(name_key(cell) in keys for cell in cells):
                return Delimited(
                    where, separator, header_names(cells, where), memoryview(data)[end:], number + 1
                )
    return None


def header_names(cells: Sequence[str], where: str) -> list[str]:
    names = ["" if _ROW_NUMBERS.fullmatch(cell) else cell.strip() for cell in cells]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise FairReFuseError(
            f"{where} has more than one column named {abridge(repeated)}. Rename or delete one."
        )
    return names
