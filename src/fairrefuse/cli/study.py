"""`fairrefuse init`, `upgrade`, `methods` and `share`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fairrefuse.cli import use as like_use


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the study.")],
    source: Annotated[str, typer.Argument(help=like_use.SOURCES)] = "simulated",
    path: like_use.DataPath = None,
    attribute: like_use.Attribute = None,
    id_column: like_use.IdColumn = None,
    label_column: like_use.LabelColumn = None,
    positive_label: like_use.PositiveLabel = None,
    cutoff: like_use.Cutoff = None,
    gender_file: like_use.GenderFile = None,
) -> None:
    """Make a study that is ready for `dvc repro`."""
    from fairrefuse.study.create import init_study

    reading = like_use.reading_keys(id_column, label_column, positive_label, cutoff, gender_file)
    init_study(folder, source, path, attribute=attribute, reading=reading)
    print(f"Made a study of {source} in {folder}. Next, in that folder: dvc repro")


def upgrade() -> None:
    """Bring this study up to the installed version, and add new keys to params.yaml."""
    from fairrefuse.study.upgrade import upgrade_study

    changed = upgrade_study(Path())
    print(
        f"Made {changed} changes. Next: dvc repro, then commit." if changed else "This study is up to date."
    )


def methods(choice: Annotated[Literal["all", "default"], typer.Argument()]) -> None:
    """Choose every built-in method, control and rival, or the default few."""
    from fairrefuse.study.methods import choose_methods

    print(f"params.yaml now asks for {choose_methods(everything=choice == 'all')} methods. Next: dvc repro")


def share(
    stop: Annotated[bool, typer.Option("--stop", help="Keep later models private again.")] = False,
) -> None:
    """Let `dvc push` upload the model, which holds rows that derive from participants."""
    from fairrefuse.study.sharing import share_model

    share_model(Path(), shared=not stop)
    if stop:
        print("`dvc push` now skips data/model. What was pushed before is still on the remote.")
    else:
        print("`dvc push` now uploads data/model. Read data/model/CARD.md first, then commit dvc.yaml.")
