"""`fairrefuse use`."""

from pathlib import Path
from typing import Annotated

import typer


def use(
    source: Annotated[str, typer.Argument(help="simulated, nhanes, table, dvlog, or a source of your own.")],
    path: Annotated[Path | None, typer.Argument(help="The data's folder, if the source reads files.")] = None,
    attribute: Annotated[
        str | None, typer.Option(metavar="COL", help="The attribute to debias and audit. Default: gender.")
    ] = None,
    id_column: Annotated[str | None, typer.Option(metavar="COL", help="table: the column of ids.")] = None,
    label_column: Annotated[
        str | None, typer.Option(metavar="COL", help="table: the column of labels or scores.")
    ] = None,
    positive_label: Annotated[
        str | None, typer.Option(metavar="VALUE", help="table: the label that means depressed.")
    ] = None,
    cutoff: Annotated[float | None, typer.Option(help="The lowest score that counts as depressed.")] = None,
) -> None:
    """Point this study at other data: rewrite params.yaml with the source's modalities and settings."""
    from fairrefuse.study.use import use_source

    reading = {
        "id_column": id_column,
        "label_column": label_column,
        "positive_label": positive_label,
        "cutoff": cutoff,
    }
    params = use_source(source, path, attribute=attribute, reading=reading)
    print(f"params.yaml now reads {source}: {', '.join(params.modalities)}, by {params.data.attribute}.")
    print("Next: dvc repro")
