"""Short tables for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.plain import as_row
from fairrefuse.assessment.results import Assessment
from fairrefuse.assessment.verdicts import BAND
from fairrefuse.base.errors import printable
from fairrefuse.report.table import Row, pick
from fairrefuse.report.wording import plain, title, with_interval

VERDICT_STYLES = {"within": "green", "outside": "bold red", "undecided": "yellow"}
_BAND = f"Brackets hold 95% intervals. The fair band is {BAND[0]} to {BAND[1]}."
_ONLY_ON_THE_PAGE = ("mae_gain", "mean_error", "interval_width")
_SHORT = {
    "auc_within_groups": "in groups",
    "balanced_accuracy": "bal. acc.",
    "consistency": "consist.",
    "more_people_for": "needed for",
    "groups_not_judged": "not judged",
    "false_positive_rate": "FP rate",
}


def print_study(assessment: Assessment) -> None:
    """Print one row for each tracked method."""
    simulated = "simulated " if assessment.source == "simulated" else ""
    caveat = (
        "" if assessment.split == "test" else ", who were also used for selection: there are no test labels"
    )
    print_line(f"{assessment.main_result.people:,} {simulated}{assessment.split} people{caveat}")
    rows = []
    for name in assessment.tracked:
        method = assessment.methods[name]
        values, odds = (
            {key: cell.value for key, cell in method.metrics().items()},
            method.fairness.equalised_odds,
        )
        rows.append(
            {"method": name, **pick(values, ["auc", "auc_within_groups", "balanced_accuracy", "f1"])}
            | {"equalised_odds": odds, "verdict": odds.verdict, "group": odds.group}
            | pick(values, ["consistency"])
        )
    _print_table(rows)
    fairness = assessment.main_result.fairness
    if fairness.reference is not None and len(fairness.groups) > 1:
        print_line(f"Ratios by {assessment.attribute}: each row's group over {fairness.reference}. {_BAND}")
    for note in assessment.withheld.notes:
        print_line(note)


def print_audit(assessment: Assessment) -> None:
    """Print the main method's performance, then its groups and ratios by each attribute."""
    method = assessment.main_result
    print_line(f"{method.people:,} people ({method.positive_people:,} positive), {method.samples:,} samples")
    shown = [
        "balanced_accuracy",
        "auc",
        "auc_within_groups",
        "precision",
        "recall",
        "f1",
        "worst_group_recall",
    ]
    _print_table(
        [{"figure": title(name), "value": cell} for name, cell in pick(method.metrics(), shown).items()]
    )
    for attribute, result in method.by_attribute.items():
        print_line("")
        print_line(f"By {attribute}, over {result.reference}" if result.reference else f"By {attribute}")
        columns = ["people", "positive_people", "recall", "false_positive_rate", "auc"]
        _print_table(
            [{"group": name, **pick(as_row(group), columns)} for name, group in result.groups.items()]
        )
        print_line("")
        _print_table(
            [
                {"ratio": name, "group": ratio.group, "value": ratio}
                | pick(vars(ratio), ["verdict", "more_people", "more_people_for", "groups_not_judged"])
                for name, ratio in result.ratios.items()
            ]
        )
        for reason in dict.fromkeys(ratio.reason for ratio in result.ratios.values() if ratio.reason):
            print_line(f"No ratio where {reason}.")
    for table in (assessment.severity_estimates, assessment.within_people):
        if table is not None:
            print_line("")
            _print_table(
                [
                    {name: cell for name, cell in as_row(row).items() if name not in _ONLY_ON_THE_PAGE}
                    for row in table.rows
                ]
            )
    print_line("")
    print_line(f"{_BAND} `more people` is how many more give a verdict 4 times in 5, at these rates.")
    # Warnings were printed as they arose.
    notes = [note.message for note in assessment.data.findings if not note.warning]
    for note in dict.fromkeys([*notes, *assessment.withheld.notes]):
        print_line(note)


def print_line(line: str) -> None:
    Console().print(_text(printable(line)), soft_wrap=True)


def _text(text: str, style: str = "") -> Text:
    """Never markup, and never a character that the terminal's encoding lacks."""
    encoding = Console().encoding
    return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)


def _print_table(rows: list[Row]) -> None:
    if not rows:
        return
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in rows[0]:
        table.add_column(_SHORT.get(column, title(column)), overflow="fold")
    for row in rows:
        cells = {
            key: with_interval(cell) if isinstance(cell, Estimate) else plain(cell)
            for key, cell in row.items()
        }
        table.add_row(
            *(
                _text(cell, VERDICT_STYLES.get(cell, "") if key == "verdict" else "")
                for key, cell in cells.items()
            )
        )
    console = Console()
    if not console.is_terminal:
        console.width = 200  # do not wrap lines in a log
    console.print(table)
