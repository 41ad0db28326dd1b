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
    *,
    choices: Choices,
) -> None:
    """Score new people with a trained model. For research, not diagnosis."""
    from fairrefuse.base.ignoring import keep_out_of_git
    from fairrefuse.steps.predict import predict_to_csv

    with choices.asking("predict", model, path, "--out", out, *(["--source", source] if source else [])):
        print(predict_to_csv(model, path, out, source, choices.reading()))
    if paths.PARAMS.exists():
        keep_out_of_git(Path(), out)
