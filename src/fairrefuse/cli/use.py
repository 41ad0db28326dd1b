"""`fairrefuse use`."""

from pathlib import Path
from typing import Annotated

import typer

from fairrefuse.cli.choices import SOURCES, Choices, DataPath, with_choices


@with_choices
def use(
    source: Annotated[str | None, typer.Argument(help=f"{SOURCES} Default: this study's.")] = None,
    path: DataPath = None,
    *,
    choices: Choices,
) -> None:
    """Point this study at other data: rewrite params.yaml with the source's modalities and settings.

    With no source, only the options that are given change.
    """
    from fairrefuse.base.ignoring import keep_out_of_git
    from fairrefuse.study.use import use_source

    with choices.asking("use", source, path):
        params = use_source(source, path, attribute=choices.attribute, reading=choices.reading())
    if path:
        keep_out_of_git(Path(), params.data.path)
    data = params.data
    print(f"params.yaml now reads {data.source}: {', '.join(params.modalities)}, by {data.attribute}.")
    print("Next: `fairrefuse check` to look at the data, or `dvc repro` to train.")
