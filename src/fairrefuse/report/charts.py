"""The page's charts, as SVG images. Series differ in shape and dash as well as colour."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Mapping
from itertools import cycle
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from fairrefuse.core.errors import printable
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.evaluation.verdicts import BAND

INK, FAINT, BAND_FILL = "#1c2430", "#b9c0ca", "#e4efe6"
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#1c2430", "#e69f00", "#56b4e9")
MARKERS = "os^DvP<X>h"
DASHES = ("-", "--", ":", "-.")
LONGEST_NAME = 28
LEGEND_ROWS = 16
MOST_WITH_INTERVALS = 6
RATIO_TICKS = (0.1, 0.2, 0.33, 0.5, 0.67, 0.8, 1, 1.2, 1.5, 2, 3, 5, 10)
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fairrefuse",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Helvetica", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": FAINT,
    "legend.frameon": False,
}


def _image(size: tuple[float, float], draw: Callable[[Axes], None]) -> str:
    with matplotlib.rc_context(matplotlib.rcParamsDefault | STYLE), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", message="Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=size)
        draw(figure.subplots())
        svg = io.BytesIO()
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata=metadata)
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _legend(axes: Axes, entries: Mapping[str, Any], **place: Any) -> None:
    names = [
        printable(name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…") for name in entries
    ]
    axes.legend(list(entries.values()), names, fontsize=8, **place)


def by_group(curves: Mapping[str, Metrics], kind: str) -> str | None:
    """`kind` is `roc` or `calibration`. None if no group has that curve."""
    drawn = {group: found[kind] for group, found in curves.items() if found[kind]}

    def draw(axes: Axes) -> None:
        axes.plot([0, 1], [0, 1], color=FAINT, linewidth=1)
        lines = {}
        for group, colour, marker, dash in zip(curves, cycle(COLOURS), cycle(MARKERS), cycle(DASHES)):
            if curve := drawn.get(group):
                x, y, *limits = curve.values()
                every = {"roc": 10, "calibration": 1}[kind]
                [lines[group]] = axes.plot(
                    x, y, dash, color=colour, marker=marker, markersize=4, markevery=every
                )
                if limits:
                    axes.vlines(x, *limits, color=colour, linewidth=0.8, alpha=0.6)
        x_label, y_label = {
            "roc": ("False-positive rate", "Recall"),
            "calibration": ("Mean score", "Share positive"),
        }[kind]
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=x_label, ylabel=y_label)
        _legend(axes, lines, loc="lower right" if kind == "roc" else "upper left")

    return _image((3.6, 3.1), draw) if drawn else None


def trade_off(methods: Mapping[str, Metrics], frontier: list[Metrics]) -> str | None:
    """Balanced accuracy against the equalised-odds ratio. None if no method has both."""
    points = {
        name: (metrics["equalised_odds"], metrics["performance"]["balanced_accuracy"])
        for name, metrics in methods.items()
        if metrics["equalised_odds"]["value"]
        and metrics["performance"]["balanced_accuracy"]["value"] is not None
    }
    steps = [row for row in frontier if row["equalised_odds"]["value"] and row["balanced_accuracy"]["value"]]

    def draw(axes: Axes) -> None:
        axes.axvspan(*BAND, color=BAND_FILL, linewidth=0)
        for edge in BAND:
            axes.axvline(edge, color=FAINT, linewidth=0.8, linestyle="--")
        axes.axvline(1, color=FAINT, linewidth=0.8)
        marks = {}
        for index, (name, (x, y)) in enumerate(points.items()):
            colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
            # A grey print cannot show colour, so each round of the shapes is filled in its own way.
            fill = ("full", "none", "left", "bottom")[index // len(MARKERS) % 4]
            if len(points) <= MOST_WITH_INTERVALS or index == 0:
                whisker: dict[str, Any] = {"color": colour, "linewidth": 0.9, "alpha": 0.5}
                axes.hlines(y["value"], max(x["low"], RATIO_TICKS[0]), x["high"], **whisker)
                axes.vlines(x["value"], y["low"], y["high"], **whisker)
            [marks[name]] = axes.plot(
                x["value"], y["value"], marker, color=colour, fillstyle=fill, markersize=7
            )
        if steps:
            path = [[row[key]["value"] for row in steps] for key in ("equalised_odds", "balanced_accuracy")]
            name = f"frontier, strength {steps[0]['strength']:g} to {steps[-1]['strength']:g}"
            [marks[name]] = axes.plot(*path, ".-", color=INK, linewidth=1, zorder=1.5)
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        crowded = (0.67, 0.8, 1.2, 1.5) if high / low > 12 else ()
        ticks = [tick for tick in RATIO_TICKS if low <= tick <= high and tick not in crowded]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.xaxis.set_minor_locator(NullLocator())
        axes.set(xlabel="Equalised-odds ratio (1 is parity)", ylabel="Balanced accuracy")
        columns = math.ceil(len(marks) / LEGEND_ROWS)
        _legend(axes, marks, loc="upper left", bbox_to_anchor=(1.01, 1), ncols=columns)

    return _image((8.6 if len(points) < LEGEND_ROWS else 7, 3.6), draw) if points else None
