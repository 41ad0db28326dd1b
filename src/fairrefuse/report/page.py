"""The report as one HTML page that needs no network and runs no script."""

import base64
import math
import re
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.base.storage import write_text
from fairrefuse.report import wording
from fairrefuse.report.charts import charts_of
from fairrefuse.report.exports import write_rows
from fairrefuse.report.figures import render
from fairrefuse.report.methods_text import methods_paragraphs
from fairrefuse.report.summary import LEADING
from fairrefuse.report.tables import Table, featured_methods, leading_inputs, main_methods, tables_of
from fairrefuse.report.tripod import checklist

TEMPLATES = Path(__file__).with_name("templates")
_WITH_INTERVAL = re.compile(r"[-\d.%]{1,12} \[[-\d.]+, [-\d.inf]+\]")


def write_page(results: Metrics, path: Path, *, figures: Path | None = None) -> None:
    """With `figures`, that new folder gets each figure as SVG and PDF, beside its data."""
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
    tables = tables_of(results)
    environment.globals.update(
        position=_position,
        axis_limit=_axis_limit,
        band=BAND,
        ratios=list(RATIOS),
        images=_images(results, tables, figures),
        summary={finding["topic"]: finding["text"] for finding in results["summary"]},
    )
    if "importance" in tables:
        tables["importance"] = replace(tables["importance"], rows=leading_inputs(tables["importance"].rows))
    page = environment.get_template("page.html").render(
        results=results,
        methods=main_methods(results),
        featured=list(featured_methods(results)),
        main=results["methods"][results["main"]],
        leading=LEADING,
        tables=tables,
        paragraphs=methods_paragraphs(results),
        checklist=None if results["kind"] == "audit" else checklist(results),
    )
    write_text(page, path)


def _images(results: Metrics, tables: dict[str, Table], folder: Path | None) -> dict[str, dict[str, str]]:
    images = {}
    if folder:
        folder.mkdir()
    for name, chart in charts_of(results, tables).items():
        files = render(
            chart, ["svg", "pdf"] if folder else ["svg"], simulated=results["source"] == "simulated"
        )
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


def _axis_limit(rows: list[tuple[str, Metrics]]) -> int:
    """The forest plot's axis runs from 1 / limit to limit: the narrowest that holds most intervals."""
    ends = [metrics[name][key] for _, metrics in rows for name in RATIOS for key in ("low", "high")]
    distances = sorted(abs(math.log(end)) for end in ends if end)
    usual = distances[int(0.9 * len(distances))] if distances else 0
    return next((limit for limit in (2, 4) if usual <= math.log(limit)), 10)


def _position(ratio: float | None, limit: int) -> float:
    """Per cent along the forest plot's log axis, stopping at its ends. None is infinity."""
    bounded = limit if ratio is None else min(max(ratio, 1 / limit), limit)
    return round(50 + 46 * math.log(bounded, limit), 2)
