"""The report's statistics, for any model's predictions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairrefuse import __version__
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.storage import FORMAT_VERSION
from fairrefuse.data.formats.ids import loose_id
from fairrefuse.data.formats.user_table import UserTable
from fairrefuse.evaluation.attributes import intersections
from fairrefuse.evaluation.groups import Grouping
from fairrefuse.evaluation.metrics import Metrics, breakdowns, metrics_of
from fairrefuse.evaluation.predictions import Predictions
from fairrefuse.evaluation.ratios import RATIOS
from fairrefuse.pipeline.audit_input import Columns, read_groups, read_rows, select_rows
from fairrefuse.report.wording import rounded, with_interval


def audit(
    predictions: pd.DataFrame | Mapping[str, ArrayLike] | str | Path,
    *,
    label: str = "label",
    prediction: str = "prediction",
    group: str | Sequence[str] = "group",
    reference: object = None,
    score: str | None = None,
    person: str | None = None,
    seed: str | None = None,
    positive_label: object = None,
    cutoff: float | None = None,
    threshold: float | None = None,
    where: Mapping[str, object] | None = None,
    html: str | Path | None = None,
) -> Metrics:
    """Fairness ratios, performance and per-group figures, each with a 95% interval.

    `predictions` is a DataFrame, a dict of columns, or a CSV or Parquet file. The options are those of
    `fairrefuse audit`, and the result is what its `--json` prints: `audit(table)["equalised_odds"]`.
    Each ratio is a group's rate over the reference group's, so 1 is parity.
    """
    if any(isinstance(it, pd.Series | np.ndarray) for it in (label, prediction, group, score, person, seed)):
        raise FairReFuseError("`audit` takes the names of columns, not their values. Put those in the table.")
    attributes = [group] if isinstance(group, str) else list(group)
    if not attributes:
        raise FairReFuseError("`group` names no column. Name one at least.")
    if not all(math.isfinite(limit) for limit in (cutoff, threshold) if limit is not None):
        raise FairReFuseError("--cutoff and --threshold should be finite numbers.")
    if isinstance(predictions, pd.DataFrame | Mapping):
        name, table = "the model", UserTable.of(pd.DataFrame(predictions), "the table")
    else:
        name = Path(predictions).name
        table = UserTable.read(Path(predictions), label, "Name the column of true labels with --label.")
        if html is not None and Path(html).resolve() == Path(predictions).resolve():
            raise FairReFuseError(f"--html would overwrite {predictions}. Name another file.")
    positive = None if positive_label is None else str(positive_label)
    columns = Columns(label, prediction, score, person, seed, positive, cutoff, threshold)
    table, rows, notes = read_rows(select_rows(table, where or {}), columns)

    groupings: dict[str, Grouping] = {}
    for column in attributes:
        cells, groups = read_groups(table, column, rows)
        wanted = None if groupings or reference is None else _as_group(str(reference), cells, groups)
        grouping = Grouping.of(rows.assign(group=groups), reference=wanted).require_reference("--reference")
        groupings.setdefault(str(cells.name), grouping)
        if unknown := int(groups.isna().sum()):
            notes.append(f"Rows of unknown `{cells.name}`, left out of the ratios only: {unknown:,}.")
    crossed = intersections(rows.drop_duplicates("sample_id")[["sample_id", "person_id"]], groupings)
    attribute = next(iter(groupings))
    grouping, scored = groupings.pop(attribute), Predictions.of(rows)
    figures = rounded(
        {
            "format": FORMAT_VERSION,
            "attribute": attribute,
            **metrics_of(scored, grouping),
            **breakdowns(scored, grouping, groupings | crossed),
            "intersections": list(crossed),
            "notes": notes,
        }
    )
    if html is not None:
        _write_page(name, figures, Path(html))
    return figures


def gate_failures(figures: Metrics, ratios: Iterable[str], *, strict: bool) -> list[str]:
    """What fails a gate on those ratios, for every attribute that was named. Intersections are not gated."""
    failing = {"outside", "undecided", "undefined"} if strict else {"outside"}
    if unknown := [name for name in ratios if name not in RATIOS]:
        raise FairReFuseError(f"--gate-on names {unknown[0]!r}, but the ratios are {', '.join(RATIOS)}.")
    return [
        f"{name} by {attribute} is {block[name]['verdict']}: "
        + (block[name]["reason"] if block[name]["value"] is None else with_interval(block[name]))
        for attribute, block in {figures["attribute"]: figures, **figures["attributes"]}.items()
        for name in ratios
        if attribute not in figures["intersections"] and block[name]["verdict"] in failing
    ]


def _as_group(reference: str, cells: pd.Series, groups: pd.Series) -> str:
    """The reference may be spelled as the file spells it: `F` for the group `female`."""
    alike = groups[cells.map(loose_id) == loose_id(reference.strip())].dropna()
    return alike.iloc[0] if len(alike) else reference


def _write_page(name: str, figures: Metrics, path: Path) -> None:
    # Late, as only the page needs matplotlib.
    from fairrefuse.pipeline.results.artifacts import OWN_METHOD
    from fairrefuse.report.page import write_page
    from fairrefuse.report.summary import summarise

    notes = [{"message": note, "warning": False} for note in figures["notes"]]
    results = {
        **dict.fromkeys(["source", "split", "paper"]),
        **{part: [] for part in ("comparisons", "probe", "without_modality")},
        "attribute": figures["attribute"],
        "tracked": [name],
        "methods": {name: {"details": OWN_METHOD, **figures}},
        "data": {"findings": notes, "tables": [], "official_split": "none", "excluded": 0},
        "provenance": {"version": __version__},
    }
    write_page(results | {"summary": summarise(results)}, path)
