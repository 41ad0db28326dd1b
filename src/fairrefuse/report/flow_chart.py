"""The flow of participants, as boxes and arrows."""

import textwrap
from collections.abc import Iterator

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from fairrefuse.assessment.descriptions import FlowStep
from fairrefuse.base.errors import printable
from fairrefuse.report.figures import INK, WIDTH, Chart
from fairrefuse.report.table import rows_of
from fairrefuse.report.wording import counted, people


def flow_chart(rows: list[FlowStep]) -> Chart:
    """`rows` are the source, those left out, those analysed, then its parts."""
    repeated = any(row.samples != row.people for row in rows)

    def size(row: FlowStep) -> Iterator[str]:
        yield people(row.people)
        if row.positive_people is not None:
            yield f"{row.positive_people:,} positive"
        if repeated:
            yield counted(row.samples, "sample")

    def draw(figure: Figure) -> None:
        source, analysed, *parts = (row for row in rows if row.step != "left out")
        reasons = [
            line
            for row in rows
            if row.step == "left out"
            for line in textwrap.wrap(
                printable(f"{', '.join(size(row))}: {row.reason}"), 36, subsequent_indent="  "
            )
        ]
        axes = figure.add_axes((0, 0, 1, 1))

        def box(left: float, width: float, top: float, lines: list[str], align: str = "center") -> float:
            height = 0.125 * len(lines) + 0.1
            axes.add_patch(
                Rectangle((left, top), width, height, facecolor="white", edgecolor=INK, lw=0.7, zorder=3)
            )
            x = left + (width / 2 if align == "center" else 0.06)
            axes.text(x, top + height / 2, "\n".join(lines), ha=align, va="center", zorder=4)
            return top + height

        def arrow(x: float, start: float, end: float) -> None:
            axes.plot([x, x], [start, end - 0.03], color=INK, lw=0.7, marker="v", markevery=[1], markersize=3)

        spine, width = 0.6, (WIDTH - 0.1) / len(parts)
        first = box(0.1, WIDTH - 0.2, 0.16, ["In the source", ", ".join(size(source))])
        aside = box(
            0.9, WIDTH - 1, first + 0.12, ["Left out", *reasons] if reasons else ["Nobody left out"], "left"
        )
        axes.plot([spine, 0.9], [(first + 0.12 + aside) / 2] * 2, color=INK, lw=0.7)
        arrow(spine, first, aside + 0.12)
        second = box(0.1, WIDTH - 0.2, aside + 0.12, ["Analysed", ", ".join(size(analysed))])
        for index, row in enumerate(parts):
            arrow(0.05 + width * (index + 0.5), second, second + 0.2)
            bottom = box(0.1 + width * index, width - 0.1, second + 0.2, [row.step.capitalize(), *size(row)])
        figure.set_size_inches(WIDTH, bottom + 0.05)
        axes.set(xlim=(0, WIDTH), ylim=(bottom + 0.05, 0))
        axes.set_axis_off()

    return Chart("The flow of participants.", rows_of(rows), draw)
