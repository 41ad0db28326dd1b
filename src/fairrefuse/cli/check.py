"""`fairrefuse check`."""

import json
from typing import Annotated

import typer

from fairrefuse.cli.use import (
    SOURCES,
    Attribute,
    Cutoff,
    DataPath,
    GenderFile,
    IdColumn,
    LabelColumn,
    PositiveLabel,
    reading_keys,
)


def check(
    source: Annotated[str | None, typer.Argument(help=f"{SOURCES} Default: this study's.")] = None,
    path: DataPath = None,
    attribute: Attribute = None,
    id_column: IdColumn = None,
    label_column: LabelColumn = None,
    positive_label: PositiveLabel = None,
    cutoff: Cutoff = None,
    gender_file: GenderFile = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the findings as JSON, with every id.")
    ] = False,
) -> None:
    """Read a source without training or writing anything: counts, gaps, leaks, shift and shortcuts."""
    from fairrefuse.pipeline.check import check_source, print_findings
    from fairrefuse.study.use import preview_source

    reading = reading_keys(id_column, label_column, positive_label, cutoff, gender_file)
    findings = check_source(preview_source(source, path, attribute=attribute, reading=reading))
    if as_json:
        print(json.dumps(findings, indent=2))
    else:
        print_findings(findings)
