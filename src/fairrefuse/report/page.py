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
    environment.globals |= {"place": _place, "reach_of": _reach, "band": BAND, "ratios": list(RATIOS)}
    curves = {
        name: {kind: charts.by_group(figures["curves"], kind) for kind in ("roc", "calibration")}
        for name, figures in list(featured.items())[:MOST_CHARTED_METHODS]
    }
    # The constant predictor would squeeze all the others into the chart's top edge.
    rivals = {name: figures for name, figures in methods.items() if figures["details"]["rule"] != "constant"}
    frontier = tables["frontier"].rows if "frontier" in tables else []
    page = environment.get_template("page.html").render(
        results=results,
        methods=methods,
        featured=list(featured),
        lead=next(iter(featured.values())),
        tables=tables,
        curves=curves,
        trade_off=charts.trade_off(rivals, frontier) if len(rivals) > 1 else None,
    )
    write_text(page, path)


def _reach(rows: list[tuple[str, Metrics]]) -> int:
    """The forest plot's axis runs from 1 / reach to reach: the narrowest that holds most intervals."""
    limits = [figures[name][key] for _, figures in rows for name in RATIOS for key in ("low", "high")]
    distances = sorted(abs(math.log(limit)) for limit in limits if limit)
    usual = distances[int(0.9 * len(distances))] if distances else 0
    return next((reach for reach in (2, 4) if usual <= math.log(reach)), 10)


def _place(ratio: float | None, reach: int) -> float:
    """Per cent along the forest plot's log axis, stopping at its ends. None is infinity."""
    bounded = reach if ratio is None else min(max(ratio, 1 / reach), reach)
    return round(50 + 46 * math.log(bounded, reach), 2)
