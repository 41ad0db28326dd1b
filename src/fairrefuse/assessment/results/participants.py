"""Who took part: the flow from the source to the analysis, and the first table of a paper."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.results.attributes import SEVERITY
from fairrefuse.assessment.screening import Screened
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP


def participant_flow(
    samples: pd.DataFrame, parts: Mapping[str, pd.DataFrame], findings: Mapping[str, Any], *, by_label: bool
) -> list[Metrics]:
    """`parts` are the subsets of `samples` in each analysis. A person is left out with their last sample."""
    left_out = findings.get("flow", {}).get("left_out", [])

    def step(name: str, samples: int, people: int, positive: int | None = None, reason: str = "") -> Metrics:
        return {
            "step": name,
            "reason": reason,
            "people": people,
            "positive_people": positive,
            "samples": samples,
        }

    by_label = by_label and not any(0 < _people(rows) < FEWEST_IN_A_GROUP for rows in parts.values())
    lost = {unit: sum(it[unit] for it in left_out) for unit in ("samples", "people")}
    return [
        step("in the source", len(samples) + lost["samples"], _people(samples) + lost["people"]),
        *(step("left out", it["samples"], it["people"], reason=it["explanation"]) for it in left_out),
        *(
            step(name, len(rows), _people(rows), _people(_labelled(rows, 1)) if by_label else None)
            for name, rows in {"analysed": samples, **parts}.items()
        ),
    ]


def characteristics(
    samples: pd.DataFrame,
    attributes: Mapping[str, str],
    present: Mapping[str, np.ndarray],
    screened: Screened,
) -> list[Metrics]:
    """People by label. `attributes` gives each one's column. `present` marks who has each modality."""
    has = {name: pd.Series(marks, samples.index) for name, marks in present.items()}
    samples = samples[~samples["sample_id"].isin(screened.in_small_groups)]
    if _people(samples) < FEWEST_IN_A_GROUP:
        return []
    columns = {"everyone": samples, "negative": _labelled(samples, 0), "positive": _labelled(samples, 1)}

    labels_shown = next(iter(screened.attributes.values())).may_show(None)

    def row(characteristic: str, level: str, cells: Iterable[str]) -> Metrics:
        return {"characteristic": characteristic, "level": level, **dict(zip(columns, cells, strict=True))}

    def share(characteristic: str, level: str, chosen: pd.Series, *, by_label: bool) -> Metrics:
        counts = [(_people(rows[chosen[rows.index]]), _people(rows)) for rows in columns.values()]
        cells = [f"{n:,} ({n / total:.1%})" if total else "" for n, total in counts]
        return row(characteristic, level, cells if by_label and labels_shown else [cells[0], "", ""])

    def is_large(chosen: pd.Series) -> bool:
        return not 0 < _people(samples[chosen[samples.index]]) < FEWEST_IN_A_GROUP

    rows = [row("people", "n", (f"{_people(it):,}" for it in columns.values()))]
    if len(samples) > _people(samples):
        rows.append(row("samples", "n", (f"{len(it):,}" for it in columns.values())))
        rows.append(
            row(
                "samples a person",
                "median (IQR)",
                (_median(it["person_id"].value_counts()) for it in columns.values()),
            )
        )
    for name, column in attributes.items():
        levels = samples[column].astype("str")
        grouping = screened.attributes[name]
        rest = ~levels.isin(grouping.names)
        rows += [share(name, level, levels == level, by_label=True) for level in grouping.names]
        if rest.any():
            level = "withheld or unknown" if grouping.groups_withheld else "unknown"
            rows.append(share(name, level, rest, by_label=is_large(rest)))
    if SEVERITY in samples:
        scores = (it.groupby("person_id")[SEVERITY].mean() for it in columns.values())
        rows.append(row("symptom score", "median (IQR)", map(_median, scores)))
    return rows + [
        share("lacks a modality", name, ~marks, by_label=is_large(marks) and is_large(~marks))
        for name, marks in has.items()
    ]


def _labelled(samples: pd.DataFrame, label: int) -> pd.DataFrame:
    return samples[samples["label"].eq(label).fillna(False)]


def _people(samples: pd.DataFrame) -> int:
    return samples["person_id"].nunique()


def _median(values: pd.Series) -> str:
    if values.count() < FEWEST_IN_A_GROUP:
        return ""
    return "{:.4g} ({:.4g} to {:.4g})".format(*values.quantile([0.5, 0.25, 0.75]))
