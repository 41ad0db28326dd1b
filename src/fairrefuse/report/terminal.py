"""Short tables for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.base.errors import printable
from fairrefuse.report.tables import GROUP_METRICS, pick
from fairrefuse.report.wording import plain, title, with_interval

VERDICT_STYLES = {"within": "green", "outside": "bold red", "undecided": "yellow"}
_BAND = f"Brackets hold 95% intervals. The fair band is {BAND[0]} to {BAND[1]}."
_SHORT = {
    "auc_within_groups": "in groups",
    "balanced_accuracy": "bal. acc.",
    "consistency": "consist.",
    "more_people_for": "needed for",
    "groups_not_judged": "not judged",
    "false_positive_rate": "FP rate",
}


def print_study(results: Metrics) -> None:
    first, split = next(iter(results["methods"].values())), results["split"]
    people = f"{first['people']:,} {'simulated ' * (results['source'] == 'simulated')}{split} people"
    print_line(people + ", who were also used for selection: there are no test labels" * (split != "test"))
    rows = []
    for name in results["tracked"]:
        metrics = results["methods"][name]
        values = {
            key: found["value"]
            for key, found in pick(metrics, ["auc", "auc_within_groups", "balanced_accuracy", "f1"]).items()
        }
        odds = metrics["equalised_odds"]
        verdict = {"equalised_odds": odds, "verdict": odds["verdict"], "group": odds["group"]}
        rows.append({"method": name, **values, **verdict, "consistency": metrics["consistency"]["value"]})
    _print_table(rows)
    if first["reference"] is not None and len(first["groups"]) > 1:
        print_line(f"Ratios by {results['attribute']}: each row's group over {first['reference']}. {_BAND}")
    for note in results["withheld"]["notes"]:
        print_line(note)


def print_audit(metrics: Metrics) -> None:
    print_line("{people:,} people ({positive_people:,} positive), {samples:,} samples".format_map(metrics))
    shown = pick(
        metrics,
        ["balanced_accuracy", "auc", "auc_within_groups", "precision", "recall", "f1", "worst_group_recall"],
    )
    _print_table([{"figure": title(name), "value": found} for name, found in shown.items()])
    for attribute, block in {metrics["attribute"]: metrics, **metrics["attributes"]}.items():
        print_line("")
        print_line(f"By {attribute}, over {block['reference']}" if block["reference"] else f"By {attribute}")
        columns = [name for name in GROUP_METRICS if name not in ("base_rate", "calibration_gap")]
        _print_table([{"group": name, **pick(group, columns)} for name, group in block["groups"].items()])
        print_line("")
        ratios = pick(block, [*RATIOS, "base_rate_ratio"])
        rows = [
            {"ratio": name, "group": ratio["group"], "value": ratio}
            | pick(ratio, ["verdict", "more_people", "more_people_for", "groups_not_judged"])
            for name, ratio in ratios.items()
        ]
        _print_table(rows)
        for reason in dict.fromkeys(found["reason"] for found in ratios.values() if found["reason"]):
            print_line(f"No ratio where {reason}.")
    print_line("")
    print_line(f"{_BAND} `more people` is how many more a verdict needs, at the same rates.")
    for note in metrics["notes"]:
        print_line(note)


def print_line(line: str) -> None:
    Console().print(_text(printable(line)), soft_wrap=True)


def _text(text: str, style: str = "") -> Text:
    """Never markup, and never a character that the terminal's encoding lacks."""
    encoding = Console().encoding
    return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)


def _print_table(rows: list[Metrics]) -> None:
    if not rows:
        return
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in rows[0]:
        table.add_column(_SHORT.get(column, title(column)), overflow="fold")
    for row in rows:
        cells = {
            key: with_interval(cell) if isinstance(cell, dict) else plain(cell) for key, cell in row.items()
        }
        table.add_row(
            *(_text(cell, VERDICT_STYLES.get(cell, "") * (key == "verdict")) for key, cell in cells.items())
        )
    console = Console()
    if not console.is_terminal:
        console.width = 200  # do not wrap lines in a log
    console.print(table)
