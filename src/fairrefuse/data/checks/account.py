"""The account of what was used, and the flow of people from the source to the study."""

from typing import Any

import pandas as pd

from fairrefuse.data.account import merged
from fairrefuse.data.checks.result import Cell, Result, Table
from fairrefuse.data.cohort import Use
from fairrefuse.data.exclusions import EXPLANATIONS
from fairrefuse.data.formats.delimited import abridge
from fairrefuse.data.scan import Scan
from fairrefuse.data.wording import count

MOST_USED_NAMES, MOST_UNUSED_NAMES = 4, 8


def flow(scan: Scan) -> dict[str, Any]:
    """A person is left out once none of their samples is used, so both counts add up."""
    reasons = scan.listed["sample_id"].map(scan.exclusions.reasons)
    people = scan.listed["person_id"]
    lost = ~people.isin(scan.samples["person_id"]) & ~people.duplicated()
    left_out: list[dict[str, Any]] = [
        {"reason": "ineligible", "explanation": explanation, "samples": number, "people": number}
        for explanation, number in scan.cohort.ineligible.items()
    ]
    left_out += [
        {"reason": reason, "explanation": explanation, "samples": int(own.sum())}
        | {"people": int((own & lost).sum())}
        for reason, explanation in EXPLANATIONS.items()
        if (own := reasons == reason).any()
    ]
    listed = {unit: size + sum(scan.cohort.ineligible.values()) for unit, size in _size(scan.listed).items()}
    return {"listed": listed, "left_out": left_out, "used": _size(scan.samples)}


def _size(samples: pd.DataFrame) -> dict[str, int]:
    return {"samples": len(samples), "people": samples["person_id"].nunique()}


def account_of(scan: Scan) -> list[Use]:
    counts = flow(scan)
    role = f"the study, from {counts['used']['people']:,} people"
    people = [Use("(cohort)", "sample", len(scan.samples), (), role, True)]
    people += [
        Use("(cohort)", "sample", part["samples"], (), part["explanation"], False)
        for part in counts["left_out"]
    ]
    people += [
        Use(
            "(cohort)",
            "file",
            len(lacking),
            (),
            f"the {name} of a sample cannot be read",
            False,
            "reading.strict",
        )
        for name, lacking in scan.exclusions.unreadable.items()
    ]
    return merged([*scan.cohort.account, *people])


def describe_account(scan: Scan) -> Result:
    rows: list[list[Cell]] = []
    previous = None
    for use in account_of(scan):
        what = abridge(use.names, MOST_USED_NAMES if use.used else MOST_UNUSED_NAMES)
        if not use.names or use.unit != "column":
            what = count(use.count, use.unit) + (f": {what}" if what else "")
        outcome = use.role if use.used else f"not used: {use.role}"
        rows.append(["" if use.source == previous else use.source, what, outcome, use.parameter])
        previous = use.source
    return Result(table=Table("What was used", ["in", "what", "use", "set by"], rows))
