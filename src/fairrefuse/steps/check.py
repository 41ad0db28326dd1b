"""`fairrefuse check`: read a source, write nothing, and say what it holds."""

from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairrefuse.base.errors import printable
from fairrefuse.base.wording import count, with_names
from fairrefuse.cohort.findings import gather_findings, require_training_data
from fairrefuse.cohort.samples import build_samples
from fairrefuse.cohort.screening import scan_source
from fairrefuse.cohort.stream import open_source
from fairrefuse.config import Params


def check_source(params: Params) -> dict[str, Any]:
    """What ingest would store in data/findings.json."""
    cohort = open_source(params, labelled=True)
    scan = scan_source(params, cohort, build_samples(cohort, params))
    require_training_data(scan)
    return gather_findings(scan, params)


def print_findings(findings: dict[str, Any]) -> None:
    console = Console()
    for stored in findings["tables"]:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name, *cells in zip(stored["columns"], *stored["rows"], strict=True):
            is_text = any(isinstance(cell, str) for cell in cells)
            table.add_column(Text(name), justify="left" if is_text else "right", overflow="fold")
        for row in stored["rows"]:
            table.add_row(*(Text("-" if cell is None else printable(str(cell))) for cell in row))
        console.print(Text(stored["title"], "bold"), table, "", sep="\n")
    for finding in sorted(findings["findings"], key=lambda finding: finding["warning"]):
        lead = ("warning: ", "yellow") if finding["warning"] else ("note: ", "dim")
        console.print(Text.assemble(lead, with_names(finding)), soft_wrap=True)
    warnings = sum(finding["warning"] for finding in findings["findings"])
    summary = f"{count(warnings, 'warning')}; {count(findings['excluded'], 'sample')} left out."
    console.print(Text(summary, "bold"))
