"""Drawing at a journal column's width, to SVG and PDF. Series differ in shape and dash as well as colour.

Margins are computed rather than fitted: matplotlib's layout engines draw everything twice.
"""

import io
import math
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.base.errors import printable
from fairrefuse.report.table import Row

INK, SOFT, FAINT, BAND_FILL = "#1c2430", "#566070", "#9aa3af", "#e4efe6"
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#1c2430", "#e69f00", "#56b4e9")
MARKERS = "os^DvP<X>h"
DASHES = ("-", "--", ":", "-.")
# In inches. 84 mm fits one column of a two-column paper.
WIDTH, LINE = 3.3, 0.15
LONGEST_NAME = 26
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fairrefuse",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
    "font.size": 7,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Helvetica", "Arial"],
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "legend.frameon": False,
}
_UNDATED: dict[str, Any] = {
    "svg": dict.fromkeys(["Date", "Creator", "Format", "Type"]),
    "pdf": dict.fromkeys(["CreationDate", "Creator", "Producer"]),
}


@dataclass(frozen=True)
class Chart:
    """`rows` are the data that `draw` shows, and `description` says what that is."""

    description: str
    rows: list[Row]
    draw: Callable[[Figure], None]


def render(chart: Chart, formats: Sequence[str], *, simulated: bool) -> dict[str, bytes]:
    """The chart in `svg`, and after it in `pdf` if that is asked for. The bytes are the same every time."""
    with _style():
        figure = Figure()
        chart.draw(figure)
        if simulated:
            figure.text(
                0.99, 1 - 0.02 / figure.get_figheight(), "Simulated data", ha="right", va="top", size=6
            )
        files = {}
        for name in formats:
            if name == "pdf":
                for text in figure.findobj(Text):
                    text.set_text(_spelled(text.get_text()))
            figure.savefig(content := io.BytesIO(), format=name, metadata=_UNDATED[name])
            files[name] = content.getvalue()
    return files


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(matplotlib.rcParamsDefault | STYLE), warnings.catch_warnings():
        # The viewer of an SVG draws its text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        yield


def _spelled(text: str) -> str:
    """A character that the font lacks becomes its code. Two groups named in Chinese would both be boxes."""
    if text.isascii():
        return text
    font = get_font(findfont("DejaVu Sans"))
    return "".join(char if font.get_char_index(ord(char)) else f"U+{ord(char):X} " for char in text)


def _inches(text: str) -> float:
    points, *_ = text_to_path.get_text_width_height_descent(_spelled(text), FontProperties(), ismath=False)
    return points / 72


def short(name: str, longest: int = LONGEST_NAME) -> str:
    """Both ends stay, as long names often differ only in the last."""
    name = printable(name)
    return name if len(name) <= longest else f"{name[: longest // 2]}…{name[-(longest - 1) // 2 + 1 :]}"


def values_and_limits(estimates: Sequence[Estimate]) -> np.ndarray:
    """The values, the lows and the highs, with NaN for what is undefined."""
    return np.array([(each.value, each.low, each.high) for each in estimates], float).reshape(-1, 3).T


def series_style(index: int) -> dict[str, Any]:
    """Each round of the shapes is filled in its own way, for a grey print."""
    fill = "none" if (index + index // len(MARKERS)) % 2 else "full"
    return {
        "color": COLOURS[index % len(COLOURS)],
        "marker": MARKERS[index % len(MARKERS)],
        "fillstyle": fill,
    }


@contextmanager
def axes_with_legend(
    figure: Figure, height: float, *, left: float = 0.58
) -> Iterator[tuple[Axes, dict[str, Any]]]:
    """Yield axes of that height, and a dict to fill with the legend's artists. The legend goes underneath."""
    axes, entries = figure.add_axes((0, 0, 1, 1)), dict[str, Any]()
    yield axes, entries
    names = [short(name, 44) for name in entries]
    columns = max(1, min(3, int(WIDTH / (max(map(_inches, names), default=0) + 0.42))))
    bottom = 0.42 + LINE * math.ceil(len(names) / columns)
    total = bottom + height + 0.16
    figure.set_size_inches(WIDTH, total)
    axes.set_position((left / WIDTH, bottom / total, 1 - (left + 0.14) / WIDTH, height / total))
    if entries:
        figure.legend(
            list(entries.values()),
            names,
            loc="lower center",
            ncols=columns,
            borderaxespad=0,
            columnspacing=1.2,
        )


@contextmanager
def dot_plot(
    figure: Figure, labels: Sequence[tuple[str, str]], series: Mapping[str, Sequence[Estimate]]
) -> Iterator[Axes]:
    """A row for each (heading, name), with each series' estimate. Yields the axes, to label and scale."""
    lines: list[str] = []
    rows = []
    for heading, members in groupby(labels, key=lambda label: label[0]):
        # Not in bold: embedding a second font takes as long as drawing the figure.
        lines += [short(heading.upper(), LONGEST_NAME - 4)] * bool(heading)
        for _, name in members:
            rows.append(len(lines))
            lines.append(short(name))
    left = min(0.12 + max(map(_inches, lines)), WIDTH * 0.6)
    with axes_with_legend(figure, 0.19 * len(lines), left=left) as (axes, legend):
        for index, (name, estimates) in enumerate(series.items()):
            style, places = series_style(index), np.add(rows, 0.34 * (index - (len(series) - 1) / 2))
            values, lows, highs = values_and_limits(estimates)
            axes.hlines(places, lows, highs, color=style["color"], linewidth=0.9)
            [legend[name]] = axes.plot(values, places, linestyle="", **style)
        axes.set(yticks=[], ylim=(len(lines) - 0.5, -0.5))
        across = axes.get_yaxis_transform()
        for row, text in enumerate(lines):
            axes.text(
                -0.03,
                row,
                text,
                ha="right",
                va="center",
                color=INK if row in rows else SOFT,
                transform=across,
            )
        axes.hlines(np.subtract(rows, 0.5), 0, 1, "#e3e6ea", linewidth=0.5, transform=across)
        yield axes
