"""The account of what was used, and the flow of people from the source to the study."""

from typing import Any

import pandas as pd

from fairrefuse.base.wording import abridge, count
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.checks import Cell, Observations, Table
from fairrefuse.cohort.finding import ACCOUNT, Finding, merged
from fairrefuse.cohort.samples import REASONS, UNREADABLE_MODALITY, left_out
from fairrefuse.cohort.scan import Scan

MOST_USED_NAMES, MOST_UNUSED_NAMES = 4, 8


def flow(scan: Scan) -> dict[str, Any]:
    """A person is left out once none of their samples is used, so both counts add up."""
    reasons = scan.listed["sample_id"].map(left_out(scan.losses))
    people = scan.listed["person_id"]
    lost = ~people.isin(scan.samples["person_id"]) & ~people.duplicated()
    parts: list[dict[str, Any]] = [
        {"reason": "ineligible", "explanation": explanation, "samples": number, "people": number}
        for explanation, number in scan.cohort.ineligible.items()
    ]
    parts += [
        {"reason": reason, "explanation": explanation, "samples": int(own.sum())}
        | {"people": int((own & lost).sum())}
        for reason, explanation in REASONS.items()
        if (own := reasons == reason).any()
    ]
    listed = {unit: size + sum(scan.cohort.ineligible.values()) for unit, size in _size(scan.listed).items()}
    return {"listed": listed, "left_out": parts, "used": _size(scan.samples)}


def _size(samples: pd.DataFrame) -> dict[str, int]:
    return {"samples": len(samples), "people": samples["person_id"].nunique()}


def account_of(scan: Scan) -> list[Finding]:
    """One line for each thing that became of a file's columns, rows or cells, and then of the samples."""
    counts = flow(scan)
    account = Account("(cohort)", [line for line in scan.cohort.findings if line.kind == ACCOUNT])
    account.use("sample", len(scan.samples), f"the study, from {counts['used']['people']:,} people")
    for part in counts["left_out"]:
        account.set_aside("sample", part["samples"], part["explanation"])
    for loss in scan.losses:
        if loss.kind == UNREADABLE_MODALITY:
            account.set_aside("file", 1, loss.message, "reading.strict")
    sources = list(dict.fromkeys(line.source for line in account.findings))
    return sorted(
        merged(account.findings),
        key=lambda line: (sources.index(line.source), not line.used, line.unit, line.message),
    )


def describe_losses(scan: Scan) -> Observations:
    """One warning for each reason that samples, or one of their modalities, are not used."""
    reasons = left_out(scan.losses)
    for reason, explanation in REASONS.items():
        if samples := tuple(sample_id for sample_id in reasons if reasons[sample_id] == reason):
            message = f"Left out because {explanation}: {count(len(samples), 'sample')}."
            yield Finding(reason, message, samples=samples)
    for modality in dict.fromkeys(loss.source for loss in scan.losses if loss.source):
        samples = scan.unreadable(modality)
        message = f"Kept without {modality}, as its file cannot be read: {count(len(samples), 'sample')}."
        yield Finding(UNREADABLE_MODALITY, message, samples=samples)


def repeat_reading(scan: Scan) -> Observations:
    """What the source and its readers found, each once."""
    findings = merged(finding for finding in scan.cohort.findings if finding.kind != ACCOUNT)
    yield from sorted(findings, key=lambda finding: (finding.kind, finding.message))


def describe_account(scan: Scan) -> Observations:
    """The account as a table."""
    rows: list[list[Cell]] = []
    previous = None
    for line in account_of(scan):
        what = abridge(line.names, MOST_USED_NAMES if line.used else MOST_UNUSED_NAMES)
        if not line.names or line.unit != "column":
            what = count(line.count, line.unit) + (f": {what}" if what else "")
        outcome = line.message if line.used else f"not used: {line.message}"
        rows.append(["" if line.source == previous else line.source, what, outcome, line.parameter])
        previous = line.source
    yield Table("What was used", ["in", "what", "use", "set by"], rows)
