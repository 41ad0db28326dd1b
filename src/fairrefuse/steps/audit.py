"""The report's statistics, for any model's predictions."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fairrefuse.assessment.assess import Context, assess
from fairrefuse.assessment.descriptions import DataDescription, Note
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.results import CROSS, Assessment
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.ids import loose_id
from fairrefuse.reading.user_table import UserTable
from fairrefuse.report.wording import with_interval
from fairrefuse.steps.audit_input import Columns, read_groups, read_rows, select_rows
from fairrefuse.steps.audit_severity import SeverityColumns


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
    severity: str | None = None,
    severity_estimate: str | None = None,
    severity_low: str | None = None,
    severity_high: str | None = None,
    where: Mapping[str, object] | None = None,
    html: str | Path | None = None,
    missing: Sequence[object] = (),
    encoding: str = "utf-8",
) -> dict[str, Any]:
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
        severity: The column of true questionnaire scores. By default `label` with a `cutoff`, or `severity`.
        severity_estimate: The column of the model's estimates of those. By default `severity_estimate`.
        severity_low: The column of their intervals' lower limits. By default `severity_low`.
        severity_high: The column of the upper limits. By default `severity_high`.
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
    positive = None if positive_label is None else str(positive_label)
    estimates = SeverityColumns(severity, severity_estimate, severity_low, severity_high)
    columns = Columns(label, prediction, score, person, seed, positive, cutoff, threshold, estimates)
    assessment = assess_table(
        predictions,
        columns,
        group,
        reference=reference,
        where=where,
        html=html,
        missing=missing,
        encoding=encoding,
    )
    return audit_json(assessment)


def assess_table(
    predictions: pd.DataFrame | Mapping[str, ArrayLike] | str | Path,
    columns: Columns,
    group: str | Sequence[str],
    *,
    reference: object = None,
    where: Mapping[str, object] | None = None,
    html: str | Path | None = None,
    missing: Sequence[object] = (),
    encoding: str = "utf-8",
) -> Assessment:
    """What `audit` measures, from the same arguments."""
    if any(isinstance(name, pd.Series | np.ndarray) for name in (group, *vars(columns).values())):
        raise FairReFuseError("`audit` takes the names of columns, not their values. Put those in the table.")
    attributes = [group] if isinstance(group, str) else list(group)
    if not attributes:
        raise FairReFuseError("`group` names no column. Name one at least.")
    if not all(math.isfinite(limit) for limit in (columns.cutoff, columns.threshold) if limit is not None):
        raise FairReFuseError("--cutoff and --threshold should be finite numbers.")
    if isinstance(predictions, pd.DataFrame | Mapping):
        table = UserTable.of(pd.DataFrame(predictions), "the table")
    else:
        table = UserTable.read(
            Path(predictions), columns.label, "Name the column of true labels with --label.", encoding
        )
        if html is not None and Path(html).resolve() == Path(predictions).resolve():
            raise FairReFuseError(f"--html would overwrite {predictions}. Name another file.")
    table = table.without_codes(list(map(str, missing)))
    table, rows, notes = read_rows(select_rows(table, where or {}), columns)

    groupings: dict[str, Grouping] = {}
    for column in attributes:
        cells, groups = read_groups(table, column, rows)
        wanted = None if groupings or reference is None else _as_group(str(reference), cells, groups)
        grouping = Grouping.of(rows.assign(group=groups), reference=wanted).require_reference("--reference")
        groupings.setdefault(str(cells.name), grouping)
        if unknown := int(groups.isna().sum()):
            notes.append(f"Rows of unknown `{cells.name}`, left out of the ratios only: {unknown:,}.")
    assessment = assess(
        rows, rows.drop_duplicates("sample_id"), groupings, context=Context(cutoff=columns.cutoff)
    )
    assessment = replace(assessment, data=DataDescription([Note("note", note) for note in notes]))
    if html is not None:
        from fairrefuse.report.page import write_page  # only the page needs matplotlib

        write_page(assessment, Path(html))
    return assessment


def audit_json(assessment: Assessment) -> dict[str, Any]:
    """What `audit` returns."""
    notes = [note.message for note in assessment.data.findings]
    return assessment.main_to_json() | {"notes": [*notes, *assessment.withheld.notes]}


def gate_failures(assessment: Assessment, ratios: Sequence[str], *, strict: bool) -> list[str]:
    """What fails a gate on those ratios, for every attribute that was named. Pairs are not gated."""
    failing = {"outside", "undecided", "undefined"} if strict else {"outside"}
    if unknown := [name for name in ratios if name not in RATIOS]:
        raise FairReFuseError(f"--gate-on names {unknown[0]!r}, but the ratios are {', '.join(RATIOS)}.")
    failures = []
    for attribute, result in assessment.main_result.by_attribute.items():
        for name in ratios if CROSS not in attribute else ():
            ratio = result.ratios[name]
            if ratio.verdict in failing:
                cause = ratio.reason
                if ratio.value is not None:
                    cause = f"{ratio.group} over {ratio.reference} is {with_interval(ratio)}"
                failures.append(f"{name} by {attribute} is {ratio.verdict}: {cause}")
            elif strict and ratio.groups_not_judged:
                failures.append(
                    f"{name} by {attribute} could not be judged for {ratio.groups_not_judged} of its groups"
                )
    return failures


def _as_group(reference: str, cells: pd.Series, groups: pd.Series) -> str:
    """The reference may be spelled as the file spells it: `F` for the group `female`."""
    alike = groups[cells.map(loose_id) == loose_id(reference.strip())].dropna()
    return alike.iloc[0] if len(alike) else reference
