"""The checks of a source, and what they store in data/findings.json. `fairrefuse check` writes nothing."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import islice
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as TerminalTable
from rich.text import Text

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, printable
from fairrefuse.base.storage import FORMAT_VERSION
from fairrefuse.base.wording import count, with_names
from fairrefuse.cohort.checks import Observations, Table
from fairrefuse.cohort.checks.account import (
    account_of,
    describe_account,
    describe_losses,
    flow,
    repeat_reading,
)
from fairrefuse.cohort.checks.counts import check_groups, check_official_split, count_samples
from fairrefuse.cohort.checks.coverage import describe_modalities
from fairrefuse.cohort.checks.leaks import warn_of_leaks
from fairrefuse.cohort.checks.settings import find_unused_settings
from fairrefuse.cohort.checks.shift import find_shift
from fairrefuse.cohort.checks.shortcuts import find_shortcuts
from fairrefuse.cohort.checks.windows import count_windows
from fairrefuse.cohort.choices import require_settled
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.samples import explain_losses, left_out
from fairrefuse.cohort.scan import Scan
from fairrefuse.cohort.screening import scan_source
from fairrefuse.config import Params
from fairrefuse.reading.attributes import audited_by_default
from fairrefuse.reading.links import find_linked_folders
from fairrefuse.reading.plan import ReadPlan, plan_text
from fairrefuse.reading.samples import build_samples
from fairrefuse.recordings.pitch_check import check_pitch
from fairrefuse.recordings.quality import check_recordings, describe_extractors
from fairrefuse.sources import open_source

_QUICK_BYTES, _QUICK_FILES = 50_000_000, 5000


def _check_links(scan: Scan) -> Observations:
    if scan.training:
        yield from find_linked_folders(scan.params)


# In the order that their findings and tables are shown.
CHECKS: tuple[Callable[[Scan], Observations], ...] = (
    describe_losses,
    _check_links,
    repeat_reading,
    find_unused_settings,
    check_groups,
    check_official_split,
    describe_account,
    count_samples,
    describe_modalities,
    count_windows,
    find_shift,
    check_pitch,
    find_shortcuts,
    warn_of_leaks,
    check_recordings,
)


def check_source(params: Params, kept: ReadPlan | None = None) -> dict[str, Any]:
    """What ingest would store in data/findings.json. `kept` is the study's plan."""
    cohort = open_source(params, labelled=True, kept=kept)
    return gather_findings(scan_source(params, cohort, build_samples(cohort, params)))


def gather_findings(scan: Scan) -> dict[str, Any]:
    """Run every check, and give the content of data/findings.json.

    Raises:
        ChoiceNeededError: For all the findings that stop the run.
    """
    explain_losses(scan.losses)
    observed = [observation for check in CHECKS for observation in check(scan)]
    findings = [finding for finding in observed if isinstance(finding, Finding)]
    findings = require_settled(findings, scan.params.reading.accept)
    _require_training_data(scan)
    severity = scan.cohort.severity
    return {
        "format": FORMAT_VERSION,
        "source": scan.params.data.source,
        "official_split": scan.official_split,
        "over_time": {
            "split_by": scan.params.split_by if scan.training else "person",
            **scan.params.reading.model_dump(include={"window", "gap", "usual_level"}),
        },
        "excluded": len(left_out(scan.losses)),
        "flow": flow(scan),
        "account": [line.to_json() for line in account_of(scan)],
        "severity": severity and {key: value for key, value in vars(severity).items() if key != "scores"},
        "plan": scan.cohort.plan,
        "attributes": audited_by_default(scan.samples),
        **describe_extractors(scan),
        "findings": [finding.to_json() for finding in findings],
        "overrides": [
            {"kind": finding.kind, "message": finding.message, "parameter": finding.overridden_by}
            for finding in findings
            if finding.overridden_by
        ],
        "tables": [asdict(table) for table in observed if isinstance(table, Table) and table.rows],
    }


def _require_training_data(scan: Scan) -> None:
    for name, pooled in scan.pooled.items():
        having = scan.splits["sample_id"].isin(scan.samples["sample_id"][pooled.present])
        counts = having.groupby([scan.splits["fold"], scan.splits["split"]]).sum()
        for (fold, side), number in counts.items():
            if side != "test" and not number:
                raise FairReFuseError(
                    f"No {side} sample{f' of fold {fold}' if fold else ''} has {name} features. "
                    "Add them, or remove it from `modalities`."
                )


def is_quick_to_read(params: Params) -> bool:
    """Whether a source is files that take seconds to read whole, so that it can be read more than once."""
    place = params.data.path
    if params.extract or place == paths.NO_PATH or not place.exists():
        return False
    files = list(islice(place.rglob("*"), _QUICK_FILES + 1)) if place.is_dir() else [place]
    return (
        len(files) <= _QUICK_FILES
        and sum(file.stat().st_size for file in files if file.is_file()) <= _QUICK_BYTES
    )


def print_findings(findings: dict[str, Any]) -> None:
    """Show the content of data/findings.json on the terminal."""
    console = Console()
    if plan := plan_text(ReadPlan.model_validate(findings["plan"])):
        lines = (Text(printable(line)) for line in plan.splitlines())
        console.print(
            Text(f"How it is read ({paths.READ_PLAN})", "bold"), *lines, "", sep="\n", soft_wrap=True
        )
    for stored in findings["tables"]:
        table = TerminalTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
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
