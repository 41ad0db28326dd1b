"""The `fairrefuse` command. Each subcommand imports its library call late, to keep start-up short."""

import typer

from fairrefuse.cli.use import use
from fairrefuse.cli.verify import verify
from fairrefuse.errors import exit_on_error

app = typer.Typer(
    help="Train a multimodal depression detector and learn whom it fails. For research, not diagnosis.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (use, verify):
    app.command()(command)


def main() -> None:
    with exit_on_error():
        app()
