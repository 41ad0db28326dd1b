"""The report's statistics, for any model's predictions."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.metrics import Metrics, breakdowns, metrics_of
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.results.withheld import withheld_notes
from fairrefuse.assessment.screening import Screened, screen
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import FORMAT_VERSION
from fairrefuse.cohort.ids import loose_id
from fairrefuse.reading.user_table import UserTable
from fairrefuse.report.wording import counted, rounded, with_interval
from fairrefuse.steps.audit_input import Columns, read_groups, read_rows, select_rows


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
    missing: Sequence[object] = (),
    encoding: str = "utf-8",
) -> Metrics:
    """Measure any model's fairness ratios and performance, each with a 95% interval.

    Args:
        predictions: A DataFrame, a dict of columns, or the file of a table. One row is one prediction.
        label: The column of true labels.
        prediction: The column of decisions or, with `threshold`, of scores.
        group: The attribute's column, or several. Pairs of attributes are audited too.
        reference: The first attribute's reference group. By default, the largest.
        score: The column of scores, for AUC and calibration. By default `score`, if it holds probabilities.
        person: The column of people's ids, if they have several rows. By default `person_id`.
        seed: The column that numbers repeated runs on the same samples. By default `seed`.
        positive_label: The value of `label` that is positive, if it is not a usual one such as 1 or yes.
        cutoff: If `label` holds questionnaire scores, the lowest that is positive.
        threshold: If `prediction` holds scores, the lowest that is positive.
        where: Keep only the rows with these values, as in `{"split": "test"}`.
        html: Also write the report page to this file.
        missing: Codes for missing values, such as `-99`, or `"phq9=99"` for one column.
        encoding: The encoding of a text file.

    Returns:
        What `fairrefuse audit --json` prints. Each ratio, such as `equalised_odds`, has a `value`, `low`,
        `high` and `verdict`. It is a group's rate over the reference group's, so 1 is parity.
        Groups of under 10 people, and rates of under 5, are withheld.

    Example:
        >>> table = {"label": [1] * 20, "prediction": [0] * 5 + [1] * 15, "group": ["f"] * 10 + ["m"] * 10}
        >>> audit(table, reference="m")["equal_opportunity"]["value"]
        0.5
    """
    if any(isinstance(it, pd.Series | np.ndarray) for it in (label, prediction, group, score, person, seed)):
        raise FairReFuseError("`audit` takes the names of columns, not their values. Put those in the table.")
    attributes = [group] if isinstance(group, str) else list(group)
    if not attributes:
        raise FairReFuseError("`group` names no column. Name one at least.")
    if not all(math.isfinite(limit) for limit in (cutoff, threshold) if limit is not None):
        raise FairReFuseError("--cutoff and --threshold should be finite numbers.")
    if isinstance(predictions, pd.DataFrame | Mapping):
        table = UserTable.of(pd.DataFrame(predictions), "the table")
    else:
        table = UserTable.read(
            Path(predictions), label, "Name the column of true labels with --label.", encoding
        )
        if html is not None and Path(html).resolve() == Path(predictions).resolve():
            raise FairReFuseError(f"--html would overwrite {predictions}. Name another file.")
    table = table.without_codes(list(map(str, missing)))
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
    screened = screen(rows.drop_duplicates("sample_id"), groupings)
    scored = Predictions.of(rows[rows["sample_id"].isin(screened.samples["sample_id"])])
    (attribute, grouping), *others = screened.attributes.items()
    metrics = rounded(
        {
            "format": FORMAT_VERSION,
            "attribute": attribute,
            **metrics_of(scored, grouping),
            **breakdowns(scored, grouping, dict(others)),
            "intersections": [name for name in screened.attributes if name not in groupings],
            "people_left_out": screened.people_left_out,
            "notes": notes + withheld_notes(screened),
        }
    )
    if html is not None:
        _write_page(metrics, scored, screened, notes, Path(html))
    return metrics


def gate_failures(metrics: Metrics, ratios: Sequence[str], *, strict: bool) -> list[str]:
    """What fails a gate on those ratios, for every attribute that was named. Intersections are not gated."""
    failing = {"outside", "undecided", "undefined"} if strict else {"outside"}
    if unknown := [name for name in ratios if name not in RATIOS]:
        raise FairReFuseError(f"--gate-on names {unknown[0]!r}, but the ratios are {', '.join(RATIOS)}.")
    failures = []
    for attribute, block in {metrics["attribute"]: metrics, **metrics["attributes"]}.items():
        for name in ratios if attribute not in metrics["intersections"] else ():
            ratio = block[name]
            if ratio["verdict"] in failing:
                cause = ratio["reason"]
                if ratio["value"] is not None:
                    cause = f"{ratio['group']} over {ratio['reference']} is {with_interval(ratio)}"
                failures.append(f"{name} by {attribute} is {ratio['verdict']}: {cause}")
            elif strict and ratio["groups_not_judged"]:
                unjudged = counted(ratio["groups_not_judged"], "group")
                failures.append(f"{name} by {attribute} could not be judged for {unjudged}")
    return failures


def _as_group(reference: str, cells: pd.Series, groups: pd.Series) -> str:
    """The reference may be spelled as the file spells it: `F` for the group `female`."""
    alike = groups[cells.map(loose_id) == loose_id(reference.strip())].dropna()
    return alike.iloc[0] if len(alike) else reference


def _write_page(
    metrics: Metrics, scored: Predictions, screened: Screened, notes: list[str], path: Path
) -> None:
    # Late, as only the page needs matplotlib.
    from fairrefuse.assessment.results.one_method import one_method_results
    from fairrefuse.report.page import write_page
    from fairrefuse.report.summary import summarise

    noted = [{"kind": "note", "message": note, "warning": False} for note in notes]
    findings = {"findings": noted, "tables": [], "official_split": "none", "excluded": 0}
    results = rounded(one_method_results("the model", metrics, scored, screened, findings))
    write_page(results | {"summary": summarise(results)}, path)
