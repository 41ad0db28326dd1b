"""`fairrefuse predict`."""

from pathlib import Path
from typing import Annotated

import typer

from fairrefuse.base import paths
from fairrefuse.cli.choices import Choices, with_choices


@with_choices
def predict(
    model: Annotated[Path, typer.Argument(help="A model's folder, such as data/model.")],
    path: Annotated[Path, typer.Argument(help="The new people's features. They need no label or group.")],
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="Where to write the scores.")],
    source: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="PATH's layout. Default: the training data's, or table."),
    ] = None,
    at: Annotated[
        list[str] | None,
        typer.Option(metavar="DATE", help="For a model of windows: when to score each person."),
    ] = None,
    every: Annotated[
        str | None,
        typer.Option(metavar="DURATION", help="For a model of windows: score at these steps, as in 7d."),
    ] = None,
    *,
    choices: Choices,
) -> None:
    """Score new people with a trained model. For research, not diagnosis."""
    from fairrefuse.base.ignoring import keep_out_of_git
    from fairrefuse.steps.predict import predict_to_csv

    given = [("--out", out), ("--source", source), ("--every", every), *(("--at", date) for date in at or ())]
    with choices.asking("predict", model, path, *(word for pair in given if pair[1] for word in pair)):
        print(predict_to_csv(model, path, out, source, choices.reading(), at=at or (), every=every))
    if paths.PARAMS.exists():
        keep_out_of_git(Path(), out)
