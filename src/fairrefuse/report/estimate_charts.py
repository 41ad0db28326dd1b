"""The figures of estimated severity: each group's errors, and mean courses over time."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fairrefuse.assessment.results import Assessment
from fairrefuse.report.figures import (
    FAINT,
    Chart,
    axes_with_legend,
    dot_plot,
    series_style,
    values_and_limits,
)
from fairrefuse.report.table import rows_of

MOST_ROWS, HEIGHT = 16, 2.1


def severity_errors(assessment: Assessment) -> Chart:
    estimates = assessment.severity_estimates
    rows = [row for row in estimates.rows if row.estimates["mae"].value is not None] if estimates else []
    rows = rows[:MOST_ROWS]

    def draw(figure: Figure) -> None:
        names = {"mae": "Absolute error", "mae_of_the_mean": "Guessing the mean", "bias": "Bias"}
        series = {title: [row.estimates[name] for row in rows] for name, title in names.items()}
        with dot_plot(figure, [(row.attribute, row.group) for row in rows], series) as axes:
            axes.axvline(0, color=FAINT, linewidth=0.8)
            axes.set_xlabel("Points")
            axes.xaxis.set_major_locator(MaxNLocator(5))

    description = "Each group's error in the score, and bias at equal true severity, with 95% intervals."
    return Chart(description, rows_of(rows), draw)


def courses(assessment: Assessment) -> Chart:
    within = assessment.within_people
    points = within.courses if within else []

    def draw(figure: Figure) -> None:
        with axes_with_legend(figure, HEIGHT) as (axes, legend):
            for index, course in enumerate(dict.fromkeys(point.course for point in points)):
                own, style = [point for point in points if point.course == course], series_style(index)
                stages, true = (
                    [point.stage for point in own],
                    values_and_limits([point.true for point in own])[0],
                )
                estimated, lows, highs = values_and_limits([point.estimated for point in own])
                [legend[f"{course.capitalize()} ({own[0].people:,} people)"]] = axes.plot(
                    stages, true, **style
                )
                axes.plot(stages, estimated, linestyle="--", **style)
                axes.fill_between(stages, lows, highs, color=style["color"], alpha=0.12, linewidth=0)
            of_severity = within is not None and within.courses_of == "severity"
            axes.set(
                xlabel="Stage of follow-up",
                ylabel=f"{'Points' if of_severity else 'Label and score,'} from own mean",
            )
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))

    description = (
        "Mean true (solid) and estimated (dashed, with 95% bands) courses of people, grouped by their true "
        "change from first to last. Flat dashed lines mean that the model misses the change."
    )
    return Chart(description, rows_of(points), draw)
