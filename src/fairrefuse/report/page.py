"""The report as one HTML page that needs no network and runs no script."""

import base64
import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.plain import as_row
from fairrefuse.assessment.results import Assessment
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.base.storage import write_text
from fairrefuse.base.workers import map_in_forks
from fairrefuse.report import wording
from fairrefuse.report.charts import charts_of
from fairrefuse.report.figures import render
from fairrefuse.report.methods_text import methods_paragraphs
from fairrefuse.report.selection import featured_methods, leading_inputs, main_methods
from fairrefuse.report.summary import LEADING, summarise
from fairrefuse.report.table import write_rows
from fairrefuse.report.tables import importance_table, tables_of
from fairrefuse.report.tripod import checklist

TEMPLATES = Path(__file__).with_name("templates")
_WITH_INTERVAL = re.compile(r"[-\d.%]{1,12} \[[-\d.]+, [-\d.inf]+\]")


def write_page(assessment: Assessment, path: Path, *, figures: Path | None = None) -> None:
    """Write the page to `path`. With `figures`, that new folder gets each chart as SVG, PDF and CSV."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        name: getattr(wording, name) for name in ("heading", "interval", "number", "plain", "printable")
    }
    environment.filters["prose"] = _prose
    environment.tests["estimate"] = lambda cell: isinstance(cell, Estimate)
    environment.globals.update(images=_images(assessment, figures), summary=summarise(assessment))
    page = environment.get_template("page.html").render(
        assessment=assessment,
        main=assessment.main_result,
        methods=main_methods(assessment),
        featured=list(featured_methods(assessment)),
        band=BAND,
        leading=LEADING,
        tables=tables_of(assessment),
        importance=importance_table(leading_inputs(assessment)),
        paragraphs=methods_paragraphs(assessment),
        checklist=None if assessment.kind == "audit" else checklist(assessment),
        provenance=as_row(assessment.provenance),
    )
    write_text(page, path)


def _images(assessment: Assessment, folder: Path | None) -> dict[str, dict[str, str]]:
    images = {}
    if folder:
        folder.mkdir()
    charts, formats = charts_of(assessment), ["svg", "pdf"] if folder else ["svg"]
    simulated = assessment.source == "simulated"
    drawn = map_in_forks(lambda chart: render(chart, formats, simulated=simulated), list(charts.values()))
    for (name, chart), files in zip(charts.items(), drawn, strict=True):
        images[name] = {"svg": base64.b64encode(files["svg"]).decode(), "description": chart.description}
        if folder:
            write_rows(chart.rows, folder / f"{name}.csv")
            for suffix, content in files.items():
                (folder / f"{name}.{suffix}").write_bytes(content)
    return images


def _prose(text: str) -> Markup:
    """Escaped, with each value on one line with its interval, and `code` set as code."""
    safe = _WITH_INTERVAL.sub(r'<span class="value">\g<0></span>', str(escape(wording.printable(text))))
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", safe))
