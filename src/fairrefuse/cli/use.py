"""`fairrefuse use`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from fairrefuse.cli.choices import SOURCES, Choices, DataPath, with_choices

IdColumn = Annotated[str | None, typer.Option(metavar="COL", help="table: the column of ids.")]
LabelColumn = Annotated[
    str | None, typer.Option(metavar="COL", help="table: the column of labels or scores.")
]
PositiveLabel = Annotated[
    str | None, typer.Option(metavar="VALUE", help="table: the label that means depressed.")
]
Cutoff = Annotated[float | None, typer.Option(help="The lowest score that counts as depressed.")]
GenderFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="lmvd: your table of sample_id and gender.")
]


def reading_keys(
    id_column: str | None,
    label_column: str | None,
    positive_label: str | None,
    cutoff: float | None,
    gender_file: Path | None,
) -> dict[str, Any]:
    return {
        "id_column": id_column,
        "label_column": label_column,
        "positive_label": positive_label,
        "cutoff": cutoff,
        "gender_file": gender_file and gender_file.expanduser().resolve().as_posix(),
    }


@with_choices
def use(
    source: Annotated[str, typer.Argument(help=SOURCES)], path: DataPath = None, *, choices: Choices
) -> None:
    """Point this study at other data: rewrite params.yaml with the source's modalities and settings."""
    from fairrefuse.core.ignoring import keep_out_of_git
    from fairrefuse.study.use import use_source

    with choices.asking("use", source, path):
        params = use_source(source, path, attribute=choices.attribute, reading=choices.reading())
    if path:
        keep_out_of_git(Path(), params.data.path)
    print(f"params.yaml now reads {source}: {', '.join(params.modalities)}, by {params.data.attribute}.")
    print("Next: `fairrefuse check` to look at the data, or `dvc repro` to train.")
