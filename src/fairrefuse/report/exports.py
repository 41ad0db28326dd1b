"""The tables as CSV and LaTeX, and the curves that `dvc plots` draws."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from fairrefuse.core.spreadsheet import write_csv
from fairrefuse.core.storage import write_text
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.report.tables import Table, featured_methods, tables_of
from fairrefuse.report.wording import heading, plain, with_interval

_BESIDE_A_VALUE = ("low", "high", "verdict", "group", "more_people")
_CURVES = {"roc": ("false_positive_rate", "true_positive_rate"), "calibration": ("predicted", "observed")}
_LATEX = str.maketrans(
    {char: "\\" + char for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    # At the start of a row, these would be read as part of the `\\` before it.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
)
_VERDICT_MARKS = {"within": r"$^\circ$", "outside": r"$^\dagger$"}


def write_tables(results: Metrics, folder: Path) -> None:
    for name, table in tables_of(results).items():
        rows = [dict(_flat(row)) for row in table.rows]
        fullest = max(rows, key=len)
        header = list(fullest)
        write_csv(header, ([row.get(key) for key in header] for row in rows), folder / f"{name}.csv")
        write_text(_latex(table, simulated=results["source"] == "simulated"), folder / f"{name}.tex")


def write_curves(results: Metrics, folder: Path) -> None:
    for kind, axes in _CURVES.items():
        rows = [
            (f"{method}: {group}", *point)
            for method, metrics in featured_methods(results).items()
            for group, curves in metrics["curves"].items()
            if curves[kind]
            for point in zip(*(curves[kind][axis] for axis in axes), strict=True)
        ]
        write_csv(["series", *axes], rows, folder / f"{kind}.csv")


def _flat(row: Metrics) -> Iterator[tuple[str, object]]:
    for name, cell in row.items():
        if isinstance(cell, dict):
            yield name, cell["value"]
            yield from ((f"{name}_{key}", cell[key]) for key in _BESIDE_A_VALUE if key in cell)
        else:
            yield name, cell


def _latex(table: Table, *, simulated: bool) -> str:
    def cell(content: object) -> str:
        if not isinstance(content, dict):
            return plain(content, table.decimals).translate(_LATEX)
        value, _, limits = with_interval(content, table.decimals).replace("-", "$-$").partition(" ")
        mark = _VERDICT_MARKS.get(content.get("verdict", ""), "")
        return value + mark + (rf" {{\scriptsize {limits}}}" if limits else "")

    def line(cells: Iterable[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [
        f"% {table.title}{', on simulated data' * simulated}. Needs \\usepackage{{booktabs}}.",
        "% Brackets: 95% intervals. Circle: a ratio within the fair band. Dagger: outside it.",
        rf"\begin{{tabular}}{{{'l' * len(table.columns)}}}",
        r"\toprule",
        line(map(heading, table.columns)),
        r"\midrule",
        *(line(map(cell, row.values())) for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
