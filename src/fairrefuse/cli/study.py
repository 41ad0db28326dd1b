"""`fairrefuse init`, `upgrade`, `methods` and `share`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from fairrefuse.cli.choices import SOURCES, Choices, DataPath, with_choices


@with_choices
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to make the study.")],
    source: Annotated[str, typer.Argument(help=SOURCES)] = "simulated",
    path: DataPath = None,
    *,
    choices: Choices,
) -> None:
    """Make a study that is ready for `dvc repro`."""
    from fairrefuse.study.create import init_study

    with choices.asking("init", folder, source, path):
        init_study(folder, source, path, attribute=choices.attribute, reading=choices.reading())
    print(f"Made a study of {source} in {folder}. Next, in that folder: dvc repro")


def upgrade() -> None:
    """Bring this study up to the installed version, and add new keys to params.yaml."""
    from fairrefuse.study.upgrade import upgrade_study

    done = upgrade_study(Path())
    if done.moving:
        print("These results will change when the study runs again:", *done.moving, sep="\n- ")
    if done.kept:
        print(
            f"The earlier model, predictions, metrics and report are kept in {done.kept}, which git ignores."
        )
    print(
        f"Made {done.changes} changes. Next: dvc repro, then commit."
        if done.changes
        else "This study is up to date."
    )


def methods(choice: Annotated[Literal["all", "default"], typer.Argument()]) -> None:
    """Choose every built-in method, control and rival, or the default few."""
    from fairrefuse.study.methods import choose_methods

    print(f"params.yaml now asks for {choose_methods(everything=choice == 'all')} methods. Next: dvc repro")


def share(
    stop: Annotated[bool, typer.Option("--stop", help="Keep later models private again.")] = False,
) -> None:
    """Let `dvc push` upload the model, and say what it tells of participants."""
    from fairrefuse.study.sharing import describe_shared, share_model

    share_model(Path(), shared=not stop)
    if stop:
        print("`dvc push` now skips data/model. What was pushed before is still on the remote.")
    else:
        print("`dvc push` now uploads data/model.", describe_shared(Path()).replace("**", ""), sep="\n")
        print("Commit dvc.yaml. If you change the method, read data/model/CARD.md again before you push.")
