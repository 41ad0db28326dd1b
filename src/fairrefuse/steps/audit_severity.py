"""Any model's estimates of severity, and the true scores, from a table that is being audited."""

from dataclasses import dataclass

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.reading.numbers import MISSING
from fairrefuse.reading.user_table import UserTable


@dataclass(frozen=True)
class SeverityColumns:
    """None leaves a column to be found under its field's name, if it is there."""

    severity: str | None = None
    severity_estimate: str | None = None
    severity_low: str | None = None
    severity_high: str | None = None

    def cells(self, table: UserTable, field: str) -> pd.Series | None:
        """A column that is named must be there. One that is only found counts as absent if it is empty."""
        if name := getattr(self, field):
            return table.column(name, f"Correct --{field.replace('_', '-')}.")
        cells = table.find(field)
        return None if cells is None or cells.str.lower().isin(MISSING).all() else cells


def read_severity(
    table: UserTable, columns: SeverityColumns, label_scores: pd.Series | None, estimates: pd.Series | None
) -> tuple[dict[str, pd.Series], list[str]]:
    """The severity columns of a predictions table, with notes on where they came from.

    `label_scores` are the labels' cells if those are scores, and `estimates` the cells of the estimates.
    """
    truth = label_scores
    if columns.severity or (truth is None and estimates is not None):
        truth = columns.cells(table, "severity")
    if truth is None:
        lack = "The estimates of severity need the true scores: name their column with --severity."
        if columns.severity_estimate:
            raise FairReFuseError(lack)
        return {}, [lack] if estimates is not None else []
    found = {"severity": table.numbers(truth[~truth.str.lower().isin(MISSING)]).reindex(truth.index)}
    if estimates is None:
        return found, []
    found["severity_estimate"] = table.numbers(table.filled(estimates))
    low, high = (columns.cells(table, field) for field in ("severity_low", "severity_high"))
    if (low is None) != (high is None):
        raise FairReFuseError("An interval needs both limits. Give --severity-low and --severity-high.")
    if low is not None and high is not None:
        found["severity_low"], found["severity_high"] = (
            table.numbers(table.filled(limit)) for limit in (low, high)
        )
        table.refuse(
            low, found["severity_low"] > found["severity_high"], f"is above `{high.name}`. Swap them."
        )
    return found, [f"Severity is `{truth.name}`, and its estimate is `{estimates.name}`."]
