"""The refnet stage: every method in every run, from files to files."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.core import paths
from fairrefuse.core.embedded import Embedded
from fairrefuse.core.errors import warn
from fairrefuse.core.fold import Fold, Run, load_runs
from fairrefuse.core.pooled import Pooled
from fairrefuse.core.storage import (
    FORMAT_VERSION,
    atomically,
    read_arrays,
    read_table,
    write_arrays,
    write_json,
    write_table,
)
from fairrefuse.fusion.consistency import scores_key
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.methods import CROSS_ATTENTION, Method, needs_group, plan_methods
from fairrefuse.fusion.protocol import Fusion, fit_and_predict, fitting_rows
from fairrefuse.params.fusion import FusionParams

FEW_POSITIVES = 20
WITHHELD_COLUMNS = ["method", "modality", "seed", "fold", "sample_id", "score", "prediction"]


def fuse_runs(params: FusionParams, root: Path = Path()) -> int:
    """Write the fitted rules and predictions. Returns the fewest positive people that fitted a rule."""
    samples = read_table(root / paths.SAMPLES)
    pooled = {
        name: Pooled.load(root / paths.modality_table(paths.POOLED, name)) for name in params.modalities
    }
    methods, runs = plan_methods(params), list(load_runs(params.seeds, root))
    tables, withheld = [], []
    with atomically(root / paths.FUSION) as draft:
        for run, fold in runs:
            groups = pd.Index(fold.group_names, dtype="str").get_indexer(samples["group"])
            draws = np.random.default_rng([run.seed, run.fold]).random(len(samples))
            for method in methods:
                evidence = load_evidence(method, run, pooled, root)
                fusion, scores, predictions = fit_and_predict(
                    method.rule,
                    evidence,
                    fold,
                    method.settings(params.fusion),
                    groups,
                    draws,
                    params.plugins.rules.get(method.rule),
                )
                write_arrays(fusion.arrays(), run.file(draft / method.name), {"rule": method.rule})
                keys = {"method": method.name, "seed": run.seed, "fold": run.fold}
                people = {
                    **samples[["sample_id", "person_id"]],
                    "split": fold.split,
                    **samples[["label", "group"]],
                }
                table = pd.DataFrame({**keys, **people, "score": scores, "prediction": predictions})
                tables.append(table[fold.split != ""])
                if len(method.networks) > 1 and not method.is_sweep and not needs_group(method.rule):
                    withheld += [it.assign(**keys) for it in _without_each_modality(fusion, evidence, fold)]
    write_table(pd.concat(tables, ignore_index=True), root / paths.PREDICTIONS)
    without = pd.concat(withheld, ignore_index=True) if withheld else pd.DataFrame(columns=WITHHELD_COLUMNS)
    write_table(without[WITHHELD_COLUMNS], root / paths.EVALUATION / "without_modality.parquet")
    described = {method.name: _describe(method, [fold for _, fold in runs], params) for method in methods}
    write_json({"format": FORMAT_VERSION, "methods": described}, root / paths.EVALUATION / "methods.json")
    return min(it["fitting_positives"] for it in described.values() if it["variant"])


def warn_of_few_positives(fewest: int) -> None:
    if fewest < FEW_POSITIVES:
        warn(
            f"a fusion rule was fitted on only {fewest} positive people. "
            "For more, set `train.cross_fit: true` and `fusion.rows: cross_fit`."
        )


def load_evidence(method: Method, run: Run, pooled: Mapping[str, Pooled], root: Path) -> Evidence:
    folders = {network: f"{network}/{method.variant}" for network in method.networks}
    embedded = {
        name: Embedded.load(run.file(root / paths.EMBEDDINGS / folder)) for name, folder in folders.items()
    }
    consistency = {
        name: read_arrays(run.file(root / paths.CONSISTENCY / folder))[0][scores_key(method.k)]
        for name, folder in folders.items()
        if name != CROSS_ATTENTION
    }
    return Evidence.of(embedded, consistency, pooled)


def _without_each_modality(fusion: Fusion, evidence: Evidence, fold: Fold) -> Iterator[pd.DataFrame]:
    """The test people, scored as if each modality in turn were missing."""
    rows = fold.rows("test")
    sample_ids = [fold.sample_ids[row] for row in rows]
    for modality in evidence.pooled if len(rows) else ():
        scores, predictions = fusion.apply(evidence.take(rows).without(modality))
        yield pd.DataFrame(
            {"modality": modality, "sample_id": sample_ids, "score": scores, "prediction": predictions}
        )


def _describe(method: Method, folds: list[Fold], params: FusionParams) -> dict[str, Any]:
    def positives(fold: Fold) -> int:
        rows = fitting_rows(method.rule, fold, params.fusion)
        return len(set(fold.people[rows[fold.labels[rows] == 1]]))

    joint = method.networks == (CROSS_ATTENTION,)
    return {
        "variant": method.variant,
        "rule": CROSS_ATTENTION if joint else method.rule,
        "modality": method.networks[0] if method.rule == "alone" and not joint else None,
        "k": method.k,
        "strength": method.settings(params.fusion).plus.strength if method.rule == "plus" else None,
        "sweep": method.is_sweep,
        "needs_group": needs_group(method.rule),
        "fitting_positives": min(map(positives, folds)) if method.variant else None,
    }
