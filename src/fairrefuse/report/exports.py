"""The files beside the page: tables as CSV and LaTeX, text for a paper, and the curves of `dvc plots`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fairrefuse.assessment.attributes import CROSS
from fairrefuse.assessment.metrics import Metrics
from fairrefuse.base.errors import printable
from fairrefuse.base.spreadsheet import write_csv
from fairrefuse.base.storage import write_text
from fairrefuse.report import latex
from fairrefuse.report.methods_text import methods_paragraphs
from fairrefuse.report.tables import Table, featured_methods, leading_inputs, tables_of
from fairrefuse.report.tripod import checklist

_BESIDE_A_VALUE = ("low", "high", "verdict", "group", "more_people")
_CURVES = {"roc": ("false_positive_rate", "true_positive_rate"), "calibration": ("predicted", "observed")}
_BY_METHOD_AND_PART = ("groups", "group_ratios", "attributes", "without_modality")


def write_tables(results: Metrics, folder: Path) -> None:
    for name, table in tables_of(results).items():
        write_rows(table.rows, folder / f"{name}.csv")
        _write_latex(_for_print(name, table, results["main"]), results, folder / f"{name}.tex")


def _for_print(name: str, table: Table, main: str) -> Table:
    """The CSV has every row. With all methods, pairs of attributes or features, a table would fill pages."""
    if name == "importance":
        return replace(table, rows=leading_inputs(table.rows))
    rows = [row for row in table.rows if name in _BY_METHOD_AND_PART and row["method"] == main]
    rows = [row for row in rows if "group" not in row or CROSS not in row["attribute"]]
    return Table(f"{table.title}, for {main}", rows).without("method") if rows else table


def write_paper(results: Metrics, folder: Path) -> None:
    paragraphs = [printable(paragraph) for paragraph in methods_paragraphs(results)]
    write_text("\n\n".join(paragraphs) + "\n", folder / "methods.txt")
    write_text("\n\n".join(map(latex.escape, paragraphs)) + "\n", folder / "methods.tex")
    if model := results["model"]:
        rows = [(modality, name) for modality, names in model["predictors"].items() for name in names]
        write_csv(["modality", "predictor"], rows, folder / "predictors.csv")
    items = checklist(results)
    write_rows(items.rows, folder / "tripod_ai.csv")
    _write_latex(items, results, folder / "tripod_ai.tex")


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


def write_rows(rows: Sequence[Metrics], path: Path) -> None:
    """An estimate takes several columns. An undefined value is empty, and an infinite limit is `inf`."""
    flat = [dict(_flat(row)) for row in rows]
    header: list[str] = max(map(list, flat), key=len)
    write_csv(header, ([row.get(key) for key in header] for row in flat), path)


def _flat(row: Metrics) -> Iterator[tuple[str, object]]:
    for name, cell in row.items():
        if isinstance(cell, dict):
            if cell["high"] is None and cell["low"] is not None:  # JSON has no infinity
                cell = cell | {"high": math.inf}
            yield name, cell["value"]
            yield from ((f"{name}_{key}", cell[key]) for key in _BESIDE_A_VALUE if key in cell)
        else:
            yield name, cell


def _write_latex(table: Table, results: Metrics, path: Path) -> None:
    write_text(latex.tabulars(table, simulated=results["source"] == "simulated"), path)
