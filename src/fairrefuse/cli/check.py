"""`fairrefuse check`."""

import json
from typing import Annotated

import typer

from fairrefuse.cli.choices import SOURCES, Choices, DataPath, with_choices


@with_choices
def check(
    source: Annotated[str | None, typer.Argument(help=f"{SOURCES} Default: this study's.")] = None,
    path: DataPath = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the findings as JSON, with every id.")
    ] = False,
    *,
    choices: Choices,
) -> None:
    """Read a source without training or writing anything: what is used, counts, gaps and leaks."""
    from fairrefuse.steps.check import print_findings
    from fairrefuse.study.use import preview_source

    # A study's own data is settled in its params.yaml, which `use` writes.
    with choices.asking("check" if source else "use", source, path):
        findings = preview_source(source, path, attribute=choices.attribute, reading=choices.reading())
    if as_json:
        print(json.dumps(findings, indent=2))
    else:
        print_findings(findings)
