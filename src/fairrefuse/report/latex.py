"""Tables and text for LaTeX. They need only booktabs, and compile with pdfLaTeX, XeLaTeX or LuaLaTeX.

A table is never scaled down. It is set in 8 points, and wraps or splits until it fits a page.
"""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile, zip_longest

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.base.errors import printable
from fairrefuse.report.table import Table
from fairrefuse.report.wording import heading, interval, number, plain

# In points: the text of the standard article class, which is narrower than most journals'.
PAGE_WIDTH, COLUMN_GAP = 345, 6
PAGE_LINES = 44
# Text wraps at the first of these numbers of characters that lets its table fit.
TEXT_WIDTHS = (60, 44, 32, 26, 20, 16)

_MATH = {"≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "±": "pm", "·": "cdot", "→": "to"}
_SYMBOLS = (
    {char: "\\" + char for char in "&%$#_{}"}
    | {char: f"$\\{command}$" for char, command in _MATH.items()}
    | {"\N{MINUS SIGN}": "$-$", "\N{MULTIPLICATION SIGN}": r"$\times$", "\N{DIVISION SIGN}": r"$\div$"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': "''"}
    # At the start of a row, these would be read as part of the `\\` before it.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)
# What pdfLaTeX sets from UTF-8 with no further package: these, and Latin-1's accented letters.
_NATIVE = "ßæÆœŒøØłŁıčČćĆšŠśŚşŞžŽźŻżğĞřŘěńňőűů–—‘’“”…°£€µ"  # noqa: RUF001
# Widths in 8-point Computer Modern, rounded up. Any other character counts as the widest.
_POINTS = {
    char: points
    for points, chars in {
        2.4: ".,:;'[]il",
        2.9: " -fj",
        3.4: "()_rst",
        4.3: "0123456789/acegoz",
        4.8: "bdhknpquvxy",
        6.7: "ABCDEFGHIJKLNOPQRSTUVXYZw&+",
        7.1: "%m",
    }.items()
    for char in chars
}
_VERDICT_MARKS = {"within": r"$^\circ$", "outside": r"$^\dagger$"}


def escape(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(char: str) -> str:
    if _is_native(char):
        return _SYMBOLS.get(char, char)
    # pdfLaTeX would stop at this character, so it gets the code point.
    return rf"\ifdefined\Umathcode {char}\else(U+{ord(char):04X})\fi{{}}"


def _is_native(char: str) -> bool:
    return (
        char.isascii() or char in _SYMBOLS or char in _NATIVE or ("À" <= char <= "ÿ" and char not in "ÐðÞþ")
    )


def _width(text: str) -> float:
    return sum(_POINTS.get(char, 8.8 if _is_native(char) else 48) for char in text)


@dataclass(frozen=True)
class _Column:
    """Each cell is a list of lines of LaTeX. The first cell is the heading."""

    cells: list[list[str]]
    width: float


def tabulars(table: Table, *, simulated: bool) -> str:
    """One tabular, or several that repeat the heading and the leading columns of names."""
    layouts = [(TEXT_WIDTHS[0], False), *((characters, True) for characters in TEXT_WIDTHS)]
    for characters, stacked in layouts:
        columns = [_column(table, name, characters, stacked) for name in table.columns]
        if sum(column.width for column in columns) <= PAGE_WIDTH:
            break
    names = len(list(takewhile(lambda cell: isinstance(cell, str), table.rows[0].values())))
    parts = [part for panel in _panels(columns, min(names, len(columns) - 1)) for part in _pages(panel)]
    lines = [
        f"% {printable(table.title)}{', on simulated data' * simulated}. Needs \\usepackage{{booktabs}}.",
        "% Brackets: 95% intervals. Circle: a ratio within the fair band. Dagger: outside it.",
        rf"\begingroup\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{COLUMN_GAP // 2}pt}}%",
        "\n\\par\\medskip\n".join(parts) + "%",
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def _column(table: Table, name: str, characters: int, stacked: bool) -> _Column:
    """`stacked` puts each interval under its value."""
    places = table.places(name)
    cells: list[list[str]] = []
    widths = [0.0]
    for cell in (row[name] for row in table.rows):
        if isinstance(cell, Estimate):
            value, limits = number(cell.value, places), interval(cell, places)
            mark = _VERDICT_MARKS.get(getattr(cell, "verdict", ""), "")
            sizes = [_width(part) + 3.8 * part.count("-") for part in (value + "0" * bool(mark), limits)]
            parts = [_numeric(value) + mark, *([f"{{{_numeric(limits)}}}"] if limits else [])]
            cells.append(parts if stacked else [" ".join(parts)])
            widths.append(max(sizes) if stacked else sum(sizes) + _width(" "))
        else:
            lines = _wrapped(plain(cell, places), characters)
            cells.append([escape(line) if isinstance(cell, str) else _numeric(line) for line in lines])
            widths += (_width(line) + 3.8 * line.startswith("-") for line in lines)
    title = textwrap.wrap(heading(name), max(round(max(widths) / 4.5), 9), break_long_words=False)
    return _Column([[*map(escape, title)], *cells], max(*widths, *map(_width, title)) + COLUMN_GAP)


def _numeric(text: str) -> str:
    return text.replace("-", "$-$").replace("inf", r"$\infty$")


def _wrapped(text: str, characters: int) -> list[str]:
    """Wide characters make for shorter lines. A name with no spaces breaks after an underscore, if it can."""
    for length in range(characters, 0, -1):
        spaced = re.sub(rf"\S{{{length + 1},}}", lambda word: word[0].replace("_", "_\0 "), text)
        lines = [line.replace("\0 ", "").replace("\0", "") for line in textwrap.wrap(spaced, length)]
        if all(_width(line) <= 5 * characters for line in lines):
            break
    return lines


def _panels(columns: list[_Column], names: int) -> Iterator[list[_Column]]:
    leading, rest = columns[:names], columns[names:]
    while (
        sum(column.width for column in leading) + max(column.width for column in rest) > PAGE_WIDTH
        and leading
    ):
        rest.insert(0, leading.pop())
    panel = list(leading)
    for column in rest:
        if sum(shown.width for shown in panel) + column.width > PAGE_WIDTH and len(panel) > len(leading):
            yield panel
            panel = list(leading)
        panel.append(column)
    yield panel


def _pages(columns: list[_Column]) -> Iterator[str]:
    header, *rows = (
        [" & ".join(line) + r" \\" for line in zip_longest(*cells, fillvalue="")]
        for cells in zip(*(column.cells for column in columns), strict=True)
    )
    pages: list[list[str]] = [[]]
    for row in rows:
        if pages[-1] and len(pages[-1]) + len(row) > PAGE_LINES:
            pages.append([])
        pages[-1] += row
    for page in pages:
        start = rf"\noindent\begin{{tabular}}{{{'l' * len(columns)}}}"
        yield "\n".join([start, r"\toprule", *header, r"\midrule", *page, r"\bottomrule", r"\end{tabular}"])
