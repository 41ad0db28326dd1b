"""The report as one HTML page that needs no network and runs no script."""

import math
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fairrefuse.core.storage import write_text
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.evaluation.ratios import RATIOS
from fairrefuse.evaluation.verdicts import BAND
from fairrefuse.report import charts, wording
from fairrefuse.report.tables import featured_methods, main_methods, tables_of

TEMPLATES = Path(__file__).with_name("templates")
MOST_CHARTED_METHODS = 3


def write_page(results: Metrics, path: Path) -> None:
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
    methods, featured, tables = main_methods(results), featured_methods(results), tables_of(results)
    environment.globals.update(position=_position, axis_limit=_axis_limit, band=BAND, ratios=list(RATIOS))
    curves = {
        name: {kind: charts.by_group(metrics["curves"], kind) for kind in ("roc", "calibration")}
        for name, metrics in list(featured.items())[:MOST_CHARTED_METHODS]
    }
    # The constant predictor would squeeze all the others into the chart's top edge.
    plotted = {name: metrics for name, metrics in methods.items() if metrics["details"]["rule"] != "constant"}
    frontier = tables["frontier"].rows if "frontier" in tables else []
    page = environment.get_template("page.html").render(
        results=results,
        methods=methods,
        featured=list(featured),
        main=next(iter(featured.values())),
        tables=tables,
        curves=curves,
        trade_off=charts.trade_off(plotted, frontier) if len(plotted) > 1 else None,
    )
    write_text(page, path)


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
