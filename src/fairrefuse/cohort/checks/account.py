"""The account of what was used, and the flow of people from the source to the study."""

import re
from difflib import get_close_matches
from typing import Any

import pandas as pd

from fairrefuse.base.names import named
from fairrefuse.base.wording import abridge, count
from fairrefuse.cohort.account import merged
from fairrefuse.cohort.checks.result import Cell, Result, Table
from fairrefuse.cohort.cohort import Finding, Use
from fairrefuse.cohort.exclusions import EXPLANATIONS
from fairrefuse.cohort.scan import Scan
from fairrefuse.config import ReadingSettings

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


def find_unused_settings(scan: Scan, settings: ReadingSettings) -> list[Finding]:
    """A mistyped name would otherwise leave a column in use, or a code unread, without a word."""
    seen = {name.rstrip("/") for use in scan.cohort.account for name in (use.source, *use.names)}
    features = {name for pooled in scan.pooled.values() for name in pooled.features}
    seen |= features
    wanted = {
        "ignore": [name.rstrip("/") for name in settings.ignore if "*" not in name],
        "categories": settings.categories,
        "missing": [entry.rpartition("=")[0] for entry in settings.missing],
        "time_column": [settings.time_column or ""],
    }
    findings = []
    for key, names in wanted.items():
        if not (absent := [name for name in names if name and not named(seen, [name])]):
            continue
        message = f"`reading.{key}` names {abridge(absent)}, which is not in the data."
        if key != "ignore":
            findings.append(Finding("unused_setting", message))
            continue
        # The name may be that of a person's file, so it is for the terminal alone.
        message = "`reading.ignore` names something that is not in the data."
        if meant := _meant(absent, features):
            message += f" A feature with nearly that name is in use: {abridge(meant)}."
            findings.append(Finding("mistyped_setting", message, True, tuple(absent), "stops", {key: meant}))
        else:
            findings.append(Finding("unused_setting", message, samples=tuple(absent)))
    return findings


def _meant(absent: list[str], features: set[str]) -> list[str]:
    """The features that the names misspell. One that differs only in a number is another column."""
    return [
        feature
        for name in absent
        for feature in get_close_matches(name, sorted(features), 1, 0.8)
        if re.sub(r"\d", "", name) != re.sub(r"\d", "", feature)
    ]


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
