"""Short tables for the terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from fairrefuse.fairness.figures import Figures
from fairrefuse.fairness.verdicts import BAND
from fairrefuse.report.wording import number, printable, with_interval

VERDICT_STYLES = {"within": "green", "outside": "bold red", "undecided": "yellow"}


def print_study(methods: Mapping[str, Figures], *, split: str, attribute: str, simulated: bool) -> None:
    if not methods:
        return
    first = next(iter(methods.values()))
    people = f"{first['people']:,} {'simulated ' * simulated}{split} people"
    _say(people + (", who were also used for selection: there are no test labels" if split != "test" else ""))
    rows = [
        [
            name,
            *(number(figures["performance"][key]["value"]) for key in ("auc", "balanced_accuracy", "f1")),
            with_interval(figures["equalised_odds"]),
            figures["equalised_odds"]["verdict"],
            number(figures["consistency"]["value"]),
        ]
        for name, figures in methods.items()
    ]
    _print_table(["method", "AUC", "bal. acc.", "F1", "equalised odds", "verdict", "consist."], rows)
    others = [name for name in first["groups"] if name != first["reference"]]
    if others:
        group = others[0] if len(others) == 1 else "the farthest group"
        _say(
            f"Ratios by {attribute}: {group} over {first['reference']}, [95% interval]. "
            f"Fair band: {BAND[0]} to {BAND[1]}."
        )


def _say(line: str) -> None:
    Console().print(Text(printable(line)), soft_wrap=True)


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell), VERDICT_STYLES.get(cell, "")) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 200  # a log has no right edge to fold at
    console.print(table)
