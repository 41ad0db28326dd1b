"""The refnet stage: every method in every run, from files to files."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse import layout
from fairrefuse.embedded import Embedded
from fairrefuse.errors import warn
from fairrefuse.features.pooled import Pooled
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.methods import Method, plan_methods
from fairrefuse.fusion.protocol import fit_and_predict, fitting_rows
from fairrefuse.params.fusion import FusionParams
from fairrefuse.roster import Run, load_runs
from fairrefuse.storage import (
    FORMAT_VERSION,
    atomically,
    read_arrays,
    read_table,
    write_arrays,
    write_json,
    write_table,
)

FEW_POSITIVES = 20


def fuse_runs(params: FusionParams) -> None:
    samples = read_table(layout.SAMPLES)
    pooled = {name: Pooled.load(layout.modality_table(layout.POOLED, name)) for name in params.modalities}
    methods = plan_methods(params)
    tables, positives = [], []
    with atomically(layout.FUSION) as draft:
        for run, roster in load_runs(params.seeds):
            rows = fitting_rows(roster, params.fusion)
            positives.append(len(set(roster.people[rows[roster.labels[rows] == 1]])))
            for method in methods:
                evidence = _load_evidence(method, run, pooled)
                fusion, scores, predictions = fit_and_predict(method.rule, evidence, roster, params.fusion)
                write_arrays(fusion.arrays(), run.file(draft / method.name), {"rule": method.rule})
                columns = {
                    "method": method.name,
                    "seed": run.seed,
                    "fold": run.fold,
                    **samples[["sample_id", "person_id"]],
                    "split": roster.split,
                    **samples[["label", "group"]],
                    "score": scores,
                    "prediction": predictions,
                }
                tables.append(pd.DataFrame(columns)[roster.split != ""])
    if min(positives) < FEW_POSITIVES:
        warn(
            f"only {min(positives)} positive people fitted the fusion rules. "
            "For more, set `train.cross_fit: true` and `fusion.rows: cross_fit`."
        )
    write_table(pd.concat(tables, ignore_index=True), layout.PREDICTIONS)
    described = {method.name: _describe(method, min(positives)) for method in methods}
    write_json({"format": FORMAT_VERSION, "methods": described}, layout.EVALUATION / "methods.json")


def _load_evidence(method: Method, run: Run, pooled: Mapping[str, Pooled]) -> Evidence:
    if method.variant is None:
        nothing = np.empty((len(next(iter(pooled.values())).means), 0))
        return Evidence(nothing, nothing, pooled)
    logits = [Embedded.load(run.file(layout.EMBEDDINGS / name / method.variant)).logits for name in pooled]
    scores = [
        read_arrays(run.file(layout.CONSISTENCY / name / method.variant))[0]["scores"] for name in pooled
    ]
    return Evidence(np.column_stack(logits), np.column_stack(scores), pooled)


def _describe(method: Method, positives: int) -> dict[str, Any]:
    return {
        "variant": method.variant,
        "rule": method.rule,
        "modality": None,
        "k": None,
        "strength": None,
        "sweep": False,
        "needs_group": False,
        "fitting_positives": positives if method.variant else None,
    }
