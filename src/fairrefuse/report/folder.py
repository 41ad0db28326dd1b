"""The report's folder: the page, its results, tables as CSV and LaTeX, a paper's text, and DVC's plots."""

from pathlib import Path

from fairrefuse.assessment.results import CROSS, Assessment
from fairrefuse.base.errors import printable
from fairrefuse.base.spreadsheet import write_csv
from fairrefuse.base.storage import write_json, write_text
from fairrefuse.report import latex
from fairrefuse.report.methods_text import methods_paragraphs
from fairrefuse.report.page import write_page
from fairrefuse.report.replacing import replacing_our_files
from fairrefuse.report.selection import featured_methods, leading_inputs
from fairrefuse.report.summary import summarise
from fairrefuse.report.table import Table, write_rows
from fairrefuse.report.tables import importance_table, tables_of
from fairrefuse.report.tripod import checklist

_CURVE_AXES = {"roc": ("false_positive_rate", "true_positive_rate"), "calibration": ("predicted", "observed")}
_LONG_TABLES = ("groups", "group_ratios", "attributes", "without_modality")


def write_folder(assessment: Assessment, folder: Path) -> None:
    """Write the whole report into `folder`. The user's own files there, and their edits of ours, are kept."""
    summary = [{"topic": topic, "text": text} for topic, text in summarise(assessment).items()]
    with replacing_our_files(folder) as draft:
        write_json(assessment.to_json() | {"summary": summary}, draft / "results.json")
        _write_tables(assessment, draft / "tables")
        _write_curves(assessment, draft / "plots")
        _write_paper(assessment, draft / "paper")
        write_page(assessment, draft / "report.html", figures=draft / "figures")


def _write_tables(assessment: Assessment, folder: Path) -> None:
    for name, table in tables_of(assessment).items():
        write_rows(table.rows, folder / f"{name}.csv")
        _write_latex(_for_print(name, table, assessment), assessment, folder / f"{name}.tex")


def _for_print(name: str, table: Table, assessment: Assessment) -> Table:
    """The CSV has every row. With all methods, pairs of attributes or features, a table would fill pages."""
    if name == "importance":
        return importance_table(leading_inputs(assessment))
    rows = table.only(method=[assessment.main]).rows if name in _LONG_TABLES else []
    rows = [row for row in rows if "group" not in row or CROSS not in row["attribute"]]
    return Table(f"{table.title}, for {assessment.main}", rows).without("method") if rows else table


def _write_paper(assessment: Assessment, folder: Path) -> None:
    paragraphs = [printable(paragraph) for paragraph in methods_paragraphs(assessment)]
    write_text("\n\n".join(paragraphs) + "\n", folder / "methods.txt")
    write_text("\n\n".join(map(latex.escape, paragraphs)) + "\n", folder / "methods.tex")
    if model := assessment.model:
        rows = [(modality, name) for modality, names in model.predictors.items() for name in names]
        write_csv(["modality", "predictor"], rows, folder / "predictors.csv")
    items = checklist(assessment)
    write_rows(items.rows, folder / "tripod_ai.csv")
    _write_latex(items, assessment, folder / "tripod_ai.tex")


def _write_curves(assessment: Assessment, folder: Path) -> None:
    for kind, axes in _CURVE_AXES.items():
        rows = [
            (f"{name}: {group}", *point)
            for name, method in featured_methods(assessment).items()
            for group, curves in (method.curves or {}).items()
            if (curve := getattr(curves, kind))
            for point in zip(*(curve[axis] for axis in axes), strict=True)
        ]
        write_csv(["series", *axes], rows, folder / f"{kind}.csv")


def _write_latex(table: Table, assessment: Assessment, path: Path) -> None:
    write_text(latex.tabulars(table, simulated=assessment.source == "simulated"), path)
