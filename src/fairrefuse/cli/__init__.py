"""The `fairrefuse` command. Each subcommand imports its library call late, to keep start-up short."""

from pathlib import Path
from typing import Annotated

import typer

from fairrefuse.base.errors import exit_on_error
from fairrefuse.base.version import __version__
from fairrefuse.cli.audit import audit
from fairrefuse.cli.check import check
from fairrefuse.cli.evaluate import evaluate
from fairrefuse.cli.parameters import parameters
from fairrefuse.cli.plan import plan
from fairrefuse.cli.predict import predict
from fairrefuse.cli.study import init, methods, share, upgrade
from fairrefuse.cli.use import use
from fairrefuse.cli.verify import verify

app = typer.Typer(
    no_args_is_help=True, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False
)
for command in (
    plan,
    init,
    use,
    check,
    parameters,
    methods,
    audit,
    predict,
    evaluate,
    share,
    verify,
    upgrade,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        print(__version__)
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Train a multimodal depression detector and learn whom it fails. For research, not diagnosis."""
    from fairrefuse.study.template import warn_of_mismatch

    if context.invoked_subcommand != "upgrade":
        warn_of_mismatch(Path())


def main() -> None:
    with exit_on_error():
        app()
