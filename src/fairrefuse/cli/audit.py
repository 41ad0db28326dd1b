"""`fairrefuse audit`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from fairrefuse.base.errors import printable

EXIT_GATE = 1


def _column(text: str) -> Any:
    return typer.Option(metavar="COL", help=text)


def audit(
    file: Annotated[Path, typer.Argument(help="A table with one row a prediction.")],
    label: Annotated[str, _column("The true labels.")] = "label",
    prediction: Annotated[str, _column("The decisions; with --threshold, the scores.")] = "prediction",
    group: Annotated[list[str] | None, _column("An attribute. Repeat for more. Default: group.")] = None,
    reference: Annotated[
        str | None,
        typer.Option(metavar="VALUE", help="The first attribute's reference. Default: the largest."),
    ] = None,
    score: Annotated[str | None, _column("Scores, for AUC and calibration. Default: score.")] = None,
    person: Annotated[
        str | None, _column("People's ids, if they have several rows. Default: person_id.")
    ] = None,
    seed: Annotated[str | None, _column("Repeated runs on the same samples. Default: seed.")] = None,
    positive_label: Annotated[str | None, typer.Option(metavar="VALUE", help="The positive label.")] = None,
    cutoff: Annotated[float | None, typer.Option(help="The lowest label score that is positive.")] = None,
    threshold: Annotated[
        float | None, typer.Option(help="The lowest predicted score that is positive.")
    ] = None,
    severity: Annotated[
        str | None, _column("True scores. Default: --label with --cutoff, or severity.")
    ] = None,
    severity_estimate: Annotated[
        str | None, _column("Estimates of them. Default: severity_estimate.")
    ] = None,
    severity_low: Annotated[
        str | None, _column("Their intervals' lower limits. Default: severity_low.")
    ] = None,
    severity_high: Annotated[str | None, _column("The upper limits. Default: severity_high.")] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COL=VALUE", help="Keep only these rows. Repeat for more.")
    ] = None,
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="[COL=]CODE", help="A code for a missing value. Repeat for more."),
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The text's encoding. Default: utf-8.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the tables.")] = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the report page.")] = None,
    gate: Annotated[
        bool, typer.Option("--gate", help="Exit 1 if equalised_odds is outside the band.")
    ] = False,
    gate_on: Annotated[
        list[str] | None, typer.Option(metavar="RATIO", help="Gate on this ratio instead. Repeat for more.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Gate, and fail undecided and undefined too.")
    ] = False,
) -> None:
    """Audit any model's predictions: fairness ratios, with intervals and verdicts."""
    from fairrefuse.report.terminal import print_audit
    from fairrefuse.steps.audit import assess_table, audit_json, gate_failures
    from fairrefuse.steps.audit_input import Columns
    from fairrefuse.steps.audit_severity import SeverityColumns

    if any("=" not in condition for condition in where or []):
        raise typer.BadParameter("write COL=VALUE, as in split=test", param_hint="--where")
    conditions = dict(condition.split("=", 1) for condition in where or [])
    if len(conditions) < len(where or []):
        raise typer.BadParameter("name each column once", param_hint="--where")
    estimates = SeverityColumns(severity, severity_estimate, severity_low, severity_high)
    columns = Columns(label, prediction, score, person, seed, positive_label, cutoff, threshold, estimates)
    assessment = assess_table(
        file,
        columns,
        group or "group",
        reference=reference,
        where=conditions,
        html=html,
        missing=missing or (),
        encoding=encoding or "utf-8",
    )
    gated = gate_on or (["equalised_odds"] if gate or strict else [])
    failures = gate_failures(assessment, gated, strict=strict)
    if as_json:
        print(json.dumps(audit_json(assessment), indent=2, allow_nan=False))
    else:
        print_audit(assessment)
    for failure in failures:
        typer.echo(f"gate failed: {printable(failure)}", err=True)
    if failures:
        raise typer.Exit(EXIT_GATE)
