"""The report's figures, each with the data that it shows."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from fairrefuse.assessment.attributes import CROSS
from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.report.figures import (
    BAND_FILL,
    DASHES,
    FAINT,
    INK,
    Chart,
    axes_with_legend,
    dot_plot,
    series_style,
    short,
)
from fairrefuse.report.flow_chart import flow_chart
from fairrefuse.report.tables import Table, leading_inputs, main_methods, pick
from fairrefuse.report.wording import EVERYONE

# More lines or rows than these cannot be read at a column's width. The largest groups are drawn.
MOST_LINES, MOST_ROWS = 7, 16
MOST_WITH_INTERVALS = 6
RATIO_TICKS = (0.1, 0.25, 0.5, 0.8, 1, 1.2, 2, 4, 10)
HEIGHT = 2.1


def charts_of(results: Metrics, tables: Mapping[str, Table]) -> dict[str, Chart]:
    """The charts that have data, by file name."""
    main = results["methods"][results["main"]]
    groups = _largest(main["groups"], MOST_LINES)
    # The constant predictor would squeeze the others into one edge.
    methods = {name: it for name, it in main_methods(results).items() if it["details"]["rule"] != "constant"}

    def rows(table: str) -> list[Metrics]:
        return tables[table].rows if table in tables else []

    def curves(kind: str) -> dict[str, Metrics]:
        return {f"{results['attribute']}: {name}": main["curves"][name][kind] for name in groups}

    charts = {
        "rates": _rates(results["attribute"], main),
        "ratios": _ratios(methods),
        "trade_off": _trade_off(methods, rows("frontier")),
        "roc": _roc(curves("roc")),
        "calibration": _calibration(curves("calibration")),
        "decision_curve": _decision_curve(results["clinical"]["decision_curve"], groups),
        "severity": _severity(rows("severity"), groups),
        "importance": _importance(rows("importance"), results["attribute"]),
        "flow": flow_chart(rows("flow")),
    }
    return {name: chart for name, chart in charts.items() if chart.rows}


def _largest(groups: Mapping[str, Metrics], most: int) -> list[str]:
    kept = sorted(groups, key=lambda name: -groups[name]["people"])[:most]
    return [name for name in groups if name in kept and groups[name]["people"]]


def _rates(attribute: str, main: Metrics) -> Chart:
    rates = {"recall": "Positive cases found", "false_positive_rate": "Negative cases flagged"}
    rows: list[Metrics] = []
    for name, block in {attribute: main, **main["attributes"]}.items():
        groups = _largest(block["groups"], MOST_ROWS)
        if CROSS not in name and len(rows) + len(groups) <= MOST_ROWS:
            rows += [{"attribute": name, "group": it, **pick(block["groups"][it], rates)} for it in groups]

    def draw(figure: Figure) -> None:
        labels = [(row["attribute"], row["group"]) for row in rows]
        series = {label: [row[key] for row in rows] for key, label in rates.items()}
        with dot_plot(figure, labels, series) as axes:
            axes.set(xlim=(-0.03, 1.03), xticks=[0, 0.25, 0.5, 0.75, 1], xlabel="Share flagged")
            axes.xaxis.set_major_formatter(PercentFormatter(1))

    rows = rows if any(row[key]["value"] is not None for row in rows for key in rates) else []
    return Chart("Each group's sensitivity and false-positive rate, with 95% intervals.", rows, draw)


def _ratios(methods: Mapping[str, Metrics]) -> Chart:
    ratios = {"equal_opportunity": "Sensitivity", "false_positive_parity": "False-positive rate"}
    rows = [{"method": name, **pick(metrics, ratios)} for name, metrics in methods.items()]

    def draw(figure: Figure) -> None:
        series = {label: [row[key] for row in rows] for key, label in ratios.items()}
        with dot_plot(figure, [("", name) for name in methods], series) as axes:
            _ratio_axis(axes, "Ratio (1 is parity)")

    drawable = any(row[key]["value"] for row in rows for key in ratios)
    description = "Each method's rate ratios, of the group behind its verdict, with 95% intervals."
    return Chart(description, rows * drawable, draw)


def _ratio_axis(axes: Axes, label: str) -> None:
    axes.axvspan(*BAND, facecolor=BAND_FILL, edgecolor=FAINT, linestyle="--", linewidth=0.6, zorder=0)
    axes.axvline(1, color=FAINT, linewidth=0.6, zorder=0.5)
    axes.set_xscale("log")
    low, high = np.clip(axes.get_xlim(), RATIO_TICKS[0] / 2, RATIO_TICKS[-1] * 2)
    ticks = [tick for tick in RATIO_TICKS if low <= tick <= high and not (tick in BAND and high / low > 7)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(low, high), xlabel=label)


def _trade_off(methods: Mapping[str, Metrics], frontier: list[Metrics]) -> Chart:
    keys = ("equalised_odds", "balanced_accuracy")
    points = [{"method": name, "strength": None, **pick(metrics, keys)} for name, metrics in methods.items()]
    steps = [pick(row, ("method", "strength", *keys)) for row in frontier]
    points, steps = (
        [row for row in rows if all(row[key]["value"] for key in keys)] for rows in (points, steps)
    )

    def draw(figure: Figure) -> None:
        with axes_with_legend(figure, HEIGHT) as (axes, legend):
            for index, row in enumerate(points):
                (x, y), style = (row[key] for key in keys), series_style(index)
                if len(points) <= MOST_WITH_INTERVALS or index == 0:
                    across = [x["low"], x["high"], np.nan, x["value"], x["value"]]
                    upward = [y["value"], y["value"], np.nan, y["low"], y["high"]]
                    axes.plot(across, upward, color=style["color"], linewidth=0.7, alpha=0.5)
                [legend[row["method"]]] = axes.plot(x["value"], y["value"], ls="", ms=5.5, zorder=3, **style)
            if steps:
                name = f"strength {steps[0]['strength']:g} to {steps[-1]['strength']:g}"
                [legend[name]] = axes.plot(
                    *([row[key]["value"] for row in steps] for key in keys), ".-", color=INK
                )
            _ratio_axis(axes, "Equalised-odds ratio (1 is parity)")
            axes.set_ylabel("Balanced accuracy")
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))

    description = (
        "Balanced accuracy against the equalised-odds ratio. The best place is high up, in the band."
    )
    return Chart(description, [*points, *steps] * (len(points) > 1), draw)


def _curve_rows(curves: Mapping[str, Metrics]) -> list[Metrics]:
    return [
        {"group": group, **dict(zip(curve, point, strict=True))}
        for group, curve in curves.items()
        if curve
        for point in zip(*curve.values(), strict=True)
    ]


def _draw_curves(
    figure: Figure, curves: Mapping[str, Metrics], top: float, every: int, **labels: str
) -> None:
    with axes_with_legend(figure, HEIGHT) as (axes, legend):
        axes.plot([0, 1], [0, 1], color=FAINT, linewidth=0.8)
        for (index, (group, curve)), dash in zip(enumerate(curves.items()), cycle(DASHES)):
            if curve:
                (x, y, *limits), style = curve.values(), series_style(index)
                [legend[group]] = axes.plot(x, y, linestyle=dash, markevery=every, **style)
                if limits:
                    axes.vlines(x, *limits, color=style["color"], linewidth=0.7, alpha=0.6)
        axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top), **labels)


def _roc(curves: Mapping[str, Metrics]) -> Chart:
    return Chart(
        "ROC curves by group.",
        _curve_rows(curves),
        lambda figure: _draw_curves(
            figure, curves, 1, 10, xlabel="False-positive rate", ylabel="Sensitivity"
        ),
    )


def _calibration(curves: Mapping[str, Metrics]) -> Chart:
    rows = _curve_rows(curves)
    top = min(1, 1.05 * max((max(row["predicted"], row["high"]) for row in rows), default=1))
    return Chart(
        "Calibration by group, with 95% intervals. Scores that are risks lie on the diagonal.",
        rows,
        lambda figure: _draw_curves(figure, curves, top, 1, xlabel="Mean score", ylabel="Share positive"),
    )


def _decision_curve(rows: list[Metrics], groups: list[str]) -> Chart:
    everyone = [row for row in rows if not row["attribute"]]
    thresholds = [row["threshold"] for row in everyone]

    def line(rows: list[Metrics], strategy: str, key: str = "value") -> list[float]:
        return [row[strategy][key] for row in rows]

    def draw(figure: Figure) -> None:
        with axes_with_legend(figure, HEIGHT) as (axes, legend):
            lows, highs = (line(everyone, "decisions", key) for key in ("low", "high"))
            axes.fill_between(thresholds, lows, highs, color="#e3e6ea", linewidth=0)
            [legend[f"Decisions: {EVERYONE}"]] = axes.plot(
                thresholds, line(everyone, "decisions"), color=INK, lw=1.6
            )
            for index, group in enumerate(groups if 1 < len(groups) <= 4 else []):
                if not (points := [row for row in rows if row["attribute"] and row["group"] == group]):
                    continue
                own, name = line(points, "decisions"), short(f"{points[0]['attribute']} {group}", 30)
                style = series_style(index)
                [legend[f"Decisions: {name}"]] = axes.plot(
                    thresholds, own, lw=0.7, markevery=4, ms=3, **style
                )
            if scored := [row for row in everyone if row["scores"]["value"] is not None]:
                [legend["Scores read as risks"]] = axes.plot(
                    [row["threshold"] for row in scored], line(scored, "scores"), "--", color=INK
                )
            [legend["Flag everyone"]] = axes.plot(thresholds, line(everyone, "flag_everyone"), ":", color=INK)
            legend["Flag nobody"] = axes.axhline(0, color=FAINT, linewidth=0.8)
            top = 1.15 * max(row[it]["value"] for row in rows for it in ("decisions", "flag_everyone"))
            axes.set(ylim=(-top / 4, top), xlabel="Risk at which one would act", ylabel="Net benefit")
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))

    description = (
        "Decision curve. The model is of use where its line is above flagging everyone, and above 0."
    )
    return Chart(description, rows if everyone and everyone[0]["flag_everyone"]["value"] > 0 else [], draw)


def _severity(rows: list[Metrics], groups: list[str]) -> Chart:
    bands = list(dict.fromkeys(row["band"] for row in rows))
    lines = {name: [row for row in rows if row["attribute"] and row["group"] == name] for name in groups}
    lines = {f"{own[0]['attribute']}: {name}": own for name, own in lines.items() if own}
    if all(len(own) < len(bands) for own in lines.values()):  # small cells are withheld
        lines[EVERYONE] = [row for row in rows if not row["attribute"]]

    def draw(figure: Figure) -> None:
        with axes_with_legend(figure, HEIGHT) as (axes, legend):
            for (index, (group, own)), dash in zip(enumerate(lines.items()), cycle(DASHES)):
                style = series_style(index)
                x = [bands.index(row["band"]) + 0.08 * (index - (len(lines) - 1) / 2) for row in own]
                value, lows, highs = (
                    [row["flagged"][key] for row in own] for key in ("value", "low", "high")
                )
                [legend[group]] = axes.plot(x, value, linestyle=dash, **style)
                axes.vlines(x, lows, highs, color=style["color"], linewidth=0.7, alpha=0.6)
            axes.set_xticks(
                range(len(bands)),
                [band.replace(" to under ", " to <").replace(" or more", "+") for band in bands],
            )
            axes.set(
                xlim=(-0.5, len(bands) - 0.5),
                ylim=(-0.02, 1.02),
                xlabel="Symptom score",
                ylabel="Share flagged",
            )
            axes.yaxis.set_major_formatter(PercentFormatter(1))

    return Chart(
        "The share flagged in each band of the symptom score, by group, with 95% intervals.", rows, draw
    )


def _importance(rows: list[Metrics], attribute: str) -> Chart:
    rows = leading_inputs(rows)

    def draw(figure: Figure) -> None:
        labels = [(row["modality"], row["feature"]) for row in rows]
        series = {"For the label": "label_importance", f"For {attribute}": "attribute_importance"}
        with dot_plot(
            figure, labels, {name: [row[key] for row in rows] for name, key in series.items()}
        ) as axes:
            axes.axvline(0, color=FAINT, linewidth=0.8)
            axes.set_xlabel("Drop in AUC")
            axes.xaxis.set_major_locator(MaxNLocator(4))

    return Chart(
        "The drop in AUC when a modality or a leading feature is permuted, with 95% intervals.", rows, draw
    )
