"""The report's figures, each with the data that it shows."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from fairrefuse.assessment.results import (
    EVERYONE,
    Assessment,
    Curve,
    GroupResult,
    MethodResult,
    NetBenefit,
    SeverityBand,
)
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.report.estimate_charts import courses, severity_errors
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
    values_and_limits,
)
from fairrefuse.report.flow_chart import flow_chart
from fairrefuse.report.selection import leading_inputs, main_methods, single_attributes
from fairrefuse.report.table import Row, pick, rows_of
from fairrefuse.report.tables import importance_table, sweep

# More lines or rows than these cannot be read at a column's width. The largest groups are drawn.
MOST_LINES, MOST_ROWS = 7, 16
MOST_WITH_INTERVALS = 6
RATIO_TICKS = (0.1, 0.25, 0.5, 0.8, 1, 1.2, 2, 4, 10)
HEIGHT = 2.1


def charts_of(assessment: Assessment) -> dict[str, Chart]:
    """The charts that have data, by file name."""
    groups = _largest(assessment.main_result.fairness.groups, MOST_LINES)
    curves = {
        f"{assessment.attribute}: {name}": both
        for name, both in pick(assessment.main_result.curves or {}, groups).items()
    }
    # The constant predictor would squeeze the others into one edge.
    methods = {
        name: method for name, method in main_methods(assessment).items() if method.details.rule != "constant"
    }
    charts = {
        "rates": _rates(assessment),
        "ratios": _ratios(methods),
        "trade_off": _trade_off(methods, sweep(assessment, "strength")),
        "roc": _roc({name: both.roc for name, both in curves.items()}),
        "calibration": _calibration({name: both.calibration for name, both in curves.items()}),
        "decision_curve": _decision_curve(assessment.clinical.decision_curve, groups),
        "severity": _severity(assessment.severity.bands if assessment.severity else [], groups),
        "severity_errors": severity_errors(assessment),
        "courses": courses(assessment),
        "importance": _importance(importance_table(leading_inputs(assessment)).rows, assessment.attribute),
        "flow": flow_chart(assessment.participants.flow),
    }
    return {name: chart for name, chart in charts.items() if chart.rows}


def _largest(groups: Mapping[str, GroupResult], most: int) -> list[str]:
    kept = sorted(groups, key=lambda name: -groups[name].people)[:most]
    return [name for name in groups if name in kept and groups[name].people]


def _rates(assessment: Assessment) -> Chart:
    rates = {"recall": "Positive cases found", "false_positive_rate": "Negative cases flagged"}
    rows: list[Row] = []
    for attribute, result in single_attributes(assessment).items():
        names = _largest(result.groups, MOST_ROWS)
        if len(rows) + len(names) <= MOST_ROWS:
            rows += [
                {"attribute": attribute, "group": name, **pick(result.groups[name].rates, rates)}
                for name in names
            ]

    def draw(figure: Figure) -> None:
        labels = [(row["attribute"], row["group"]) for row in rows]
        series = {label: [row[key] for row in rows] for key, label in rates.items()}
        with dot_plot(figure, labels, series) as axes:
            axes.set(xlim=(-0.03, 1.03), xticks=[0, 0.25, 0.5, 0.75, 1], xlabel="Share flagged")
            axes.xaxis.set_major_formatter(PercentFormatter(1))

    drawable = any(row[key].value is not None for row in rows for key in rates)
    description = "Each group's sensitivity and false-positive rate, with 95% intervals."
    return Chart(description, rows if drawable else [], draw)


def _ratios(methods: Mapping[str, MethodResult]) -> Chart:
    ratios = {"equal_opportunity": "Sensitivity", "false_positive_parity": "False-positive rate"}
    rows = [{"method": name, **pick(method.fairness.ratios, ratios)} for name, method in methods.items()]

    def draw(figure: Figure) -> None:
        series = {label: [row[key] for row in rows] for key, label in ratios.items()}
        with dot_plot(figure, [("", name) for name in methods], series) as axes:
            _ratio_axis(axes, "Ratio (1 is parity)")

    drawable = any(row[key].value for row in rows for key in ratios)
    description = "Each method's rate ratios, of the group behind its verdict, with 95% intervals."
    return Chart(description, rows if drawable else [], draw)


def _ratio_axis(axes: Axes, label: str) -> None:
    axes.axvspan(*BAND, facecolor=BAND_FILL, edgecolor=FAINT, linestyle="--", linewidth=0.6, zorder=0)
    axes.axvline(1, color=FAINT, linewidth=0.6, zorder=0.5)
    axes.set_xscale("log")
    low, high = np.clip(axes.get_xlim(), RATIO_TICKS[0] / 2, RATIO_TICKS[-1] * 2)
    ticks = [tick for tick in RATIO_TICKS if low <= tick <= high and not (tick in BAND and high / low > 7)]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlim=(low, high), xlabel=label)


def _trade_off(methods: Mapping[str, MethodResult], frontier: list[Row]) -> Chart:
    keys = ("equalised_odds", "balanced_accuracy")
    points = [
        {"method": name, "strength": None, **pick(method.metrics(), keys)} for name, method in methods.items()
    ]
    steps = [pick(row, ("method", "strength", *keys)) for row in frontier]
    points, steps = ([row for row in rows if all(row[key].value for key in keys)] for rows in (points, steps))

    def draw(figure: Figure) -> None:
        with axes_with_legend(figure, HEIGHT) as (axes, legend):
            for index, row in enumerate(points):
                (x, y), style = (row[key] for key in keys), series_style(index)
                if len(points) <= MOST_WITH_INTERVALS or index == 0:
                    across = [x.low, x.high, np.nan, x.value, x.value]
                    upward = [y.value, y.value, np.nan, y.low, y.high]
                    axes.plot(across, upward, color=style["color"], linewidth=0.7, alpha=0.5)
                [legend[row["method"]]] = axes.plot(x.value, y.value, ls="", ms=5.5, zorder=3, **style)
            if steps:
                name = f"strength {steps[0]['strength']:g} to {steps[-1]['strength']:g}"
                [legend[name]] = axes.plot(
                    *([row[key].value for row in steps] for key in keys), ".-", color=INK
                )
            _ratio_axis(axes, "Equalised-odds ratio (1 is parity)")
            axes.set_ylabel("Balanced accuracy")
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))

    description = (
        "Balanced accuracy against the equalised-odds ratio. The best place is high up, in the band."
    )
    return Chart(description, [*points, *steps] if len(points) > 1 else [], draw)


def _curve_rows(curves: Mapping[str, Curve | None]) -> list[Row]:
    return [
        {"group": group, **dict(zip(curve, point, strict=True))}
        for group, curve in curves.items()
        if curve
        for point in zip(*curve.values(), strict=True)
    ]


def _draw_curves(
    figure: Figure, curves: Mapping[str, Curve | None], top: float, every: int, **labels: str
) -> None:
    with axes_with_legend(figure, HEIGHT) as (axes, legend):
        axes.plot([0, 1], [0, 1], color=FAINT, linewidth=0.8)
        for (index, (group, curve)), dash in zip(enumerate(curves.items()), cycle(DASHES)):
            if curve:
                (x, y, *limits), style = curve.values(), series_style(index)
                [legend[group]] = axes.plot(x, y, linestyle=dash, markevery=every, **style)
                if limits:
                    axes.vlines(x, limits[0], limits[1], color=style["color"], linewidth=0.7, alpha=0.6)
        axes.set(xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top), **labels)


def _roc(curves: Mapping[str, Curve | None]) -> Chart:
    return Chart(
        "ROC curves by group.",
        _curve_rows(curves),
        lambda figure: _draw_curves(
            figure, curves, 1, 10, xlabel="False-positive rate", ylabel="Sensitivity"
        ),
    )


def _calibration(curves: Mapping[str, Curve | None]) -> Chart:
    rows = _curve_rows(curves)
    top = min(1, 1.05 * max((max(row["predicted"], row["high"]) for row in rows), default=1))
    return Chart(
        "Calibration by group, with 95% intervals. Scores that are risks lie on the diagonal.",
        rows,
        lambda figure: _draw_curves(figure, curves, top, 1, xlabel="Mean score", ylabel="Share positive"),
    )


def _decision_curve(points: list[NetBenefit], groups: list[str]) -> Chart:
    everyone = [point for point in points if not point.attribute]

    def line(points: list[NetBenefit], strategy: str) -> np.ndarray:
        """Thresholds, values, lows and highs, where the strategy's net benefit is defined."""
        estimates = [(point.threshold, getattr(point, strategy)) for point in points]
        defined = [(x, y.value, y.low, y.high) for x, y in estimates if y.value is not None]
        return np.array(defined, float).reshape(-1, 4).T

    def draw(figure: Figure) -> None:
        with axes_with_legend(figure, HEIGHT) as (axes, legend):
            thresholds, values, lows, highs = line(everyone, "decisions")
            axes.fill_between(thresholds, lows, highs, color="#e3e6ea", linewidth=0)
            [legend[f"Decisions: {EVERYONE}"]] = axes.plot(thresholds, values, color=INK, lw=1.6)
            for index, group in enumerate(groups if 1 < len(groups) <= 4 else []):
                if own := [point for point in points if point.attribute and point.group == group]:
                    name, style = short(f"{own[0].attribute} {group}", 30), series_style(index)
                    [legend[f"Decisions: {name}"]] = axes.plot(
                        *line(own, "decisions")[:2], lw=0.7, markevery=4, ms=3, **style
                    )
            if (scores := line(everyone, "scores")).size:
                [legend["Scores read as risks"]] = axes.plot(*scores[:2], "--", color=INK)
            [legend["Flag everyone"]] = axes.plot(*line(everyone, "flag_everyone")[:2], ":", color=INK)
            legend["Flag nobody"] = axes.axhline(0, color=FAINT, linewidth=0.8)
            top = 1.15 * max(line(points, strategy)[1].max() for strategy in ("decisions", "flag_everyone"))
            axes.set(ylim=(-top / 4, top), xlabel="Risk at which one would act", ylabel="Net benefit")
            axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5]))

    description = (
        "Decision curve. The model is of use where its line is above flagging everyone, and above 0."
    )
    drawable = everyone and (everyone[0].flag_everyone.value or 0) > 0
    return Chart(description, rows_of(points) if drawable else [], draw)


def _severity(cells: list[SeverityBand], groups: list[str]) -> Chart:
    bands = list(dict.fromkeys(cell.band for cell in cells))
    by_group = [[cell for cell in cells if cell.attribute and cell.group == name] for name in groups]
    lines = {f"{own[0].attribute}: {own[0].group}": own for own in by_group if own}
    if all(len(own) < len(bands) for own in lines.values()):  # small cells are withheld
        lines[EVERYONE] = [cell for cell in cells if not cell.attribute]

    def draw(figure: Figure) -> None:
        with axes_with_legend(figure, HEIGHT) as (axes, legend):
            for (index, (group, own)), dash in zip(enumerate(lines.items()), cycle(DASHES)):
                style = series_style(index)
                x = [bands.index(cell.band) + 0.08 * (index - (len(lines) - 1) / 2) for cell in own]
                values, lows, highs = values_and_limits([cell.flagged for cell in own])
                [legend[group]] = axes.plot(x, values, linestyle=dash, **style)
                axes.vlines(x, lows, highs, color=style["color"], linewidth=0.7, alpha=0.6)
            labels = [band.replace(" to under ", " to <").replace(" or more", "+") for band in bands]
            axes.set_xticks(range(len(bands)), labels)
            axes.set(
                xlim=(-0.5, len(bands) - 0.5),
                ylim=(-0.02, 1.02),
                xlabel="Symptom score",
                ylabel="Share flagged",
            )
            axes.yaxis.set_major_formatter(PercentFormatter(1))

    description = "The share flagged in each band of the symptom score, by group, with 95% intervals."
    return Chart(description, rows_of(cells), draw)


def _importance(rows: list[Row], attribute: str) -> Chart:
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
