"""`fairrefuse evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fairrefuse.cli.choices import Choices, with_choices


@with_choices
def evaluate(
    model: Annotated[Path, typer.Argument(help="A model's folder, such as data/model.")],
    path: Annotated[Path, typer.Argument(help="The cohort's tables or recordings, with labels and groups.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the tables.")] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The report's folder. Default: reports/evaluated/NAME.")
    ] = None,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="PATH's layout, if it is not the training data's.")
    ] = None,
    reference: Annotated[
        str | None, typer.Option(metavar="VALUE", help="The reference group. Default: the largest.")
    ] = None,
    *,
    choices: Choices,
) -> None:
    """Judge a trained model, with its own threshold, on another labelled cohort."""
    from fairrefuse.steps.evaluate import cohort

    given = {"--out": out, "--source": source, "--reference": reference}
    options = [word for flag, value in given.items() if value is not None for word in (flag, value)]
    with choices.asking("evaluate", model, path, *options, "--json" if as_json else None):
        evaluation = cohort.evaluate_cohort(
            model, path, out, source, choices.attribute, reference, choices.reading()
        )
    if as_json:
        print(json.dumps(evaluation.to_json(), indent=2, allow_nan=False))
    else:
        cohort.print_evaluation(evaluation)
