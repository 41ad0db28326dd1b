"""The refnet stage: every method in every run, from files to files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress, groupby, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base import paths, registry
from fairrefuse.base.errors import warn
from fairrefuse.base.storage import (
    FORMAT_VERSION,
    atomically,
    read_arrays,
    read_table,
    write_arrays,
    write_json,
    write_table,
)
from fairrefuse.base.workers import fan_out
from fairrefuse.cohort.fold import Fold, Run, load_runs
from fairrefuse.cohort.length_balance import telling_lengths
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import FusionSettings, Params
from fairrefuse.fusion.consistency import scores_key
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.methods import CROSS_ATTENTION, Method, plan_methods
from fairrefuse.fusion.plus.correction import is_corrected
from fairrefuse.fusion.plus.groups import further_attributes, priced_attributes
from fairrefuse.fusion.protocol import Fusion, fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.networks.embedded import Embedded
from fairrefuse.steps.baselines import TOGETHER_COLUMNS, fit_baselines

FEW_POSITIVES = 20
WITHHELD_COLUMNS = ["method", "modality", "seed", "fold", "sample_id", "score", "prediction"]
PRICED_COLUMNS = ["method", "attribute", "seed", "fold", "sample_id", "score", "prediction"]


@dataclass(frozen=True)
class _Fitted:
    """One method in one run."""

    fusion: Fusion
    scores: np.ndarray
    predictions: np.ndarray
    withheld: list[pd.DataFrame]  # the test people, without each modality
    priced: list[pd.DataFrame]  # the test people, with each further attribute corrected too


def fuse_runs(params: Params, root: Path = Path(), *, in_process: bool = False) -> int:
    """Write the fitted rules and predictions. Returns the fewest positive people that fitted a rule."""
    samples, methods = read_table(root / paths.SAMPLES), plan_methods(params)
    further = further_attributes(params.fusion.plus.attributes, samples)
    priced = priced_attributes(further, samples) if params.fusion.plus.strength else []
    runs = list(load_runs(params.seeds, root, further + priced))
    for method in methods:  # now, so that workers inherit the imports and the limit on BLAS reaches them
        registry.load("rules", method.rule, params.plugins.rules.get(method.rule))
    work = partial(_fuse_run, params, further, priced, samples["group"], root.resolve())
    results = dict(fan_out(work, runs, threads=1, in_process=in_process))
    tables, withheld, prices = [], [], []
    with atomically(root / paths.FUSION) as draft:
        for (run, fold), method in product(runs, methods):
            fitted = results[run][method.name]
            write_arrays(fitted.fusion.arrays(), run.file(draft / method.name), {"rule": method.rule})
            keys = {"method": method.name, "seed": run.seed, "fold": run.fold}
            people = {
                **samples[["sample_id", "person_id"]],
                "split": fold.split,
                **samples.filter(["label", "group", "severity"]),
            }
            table = pd.DataFrame({**keys, **people, "score": fitted.scores, "prediction": fitted.predictions})
            table = table.assign(**fitted.fusion.estimate_severity(fitted.scores))
            tables.append(table[fold.split != ""])
            withheld += [without.assign(**keys) for without in fitted.withheld]
            prices += [corrected.assign(**keys) for corrected in fitted.priced]
    folds, pooled = [fold for _, fold in runs], _load_pooled(params, root)
    baselines = fit_baselines(params, samples, pooled, runs, root)
    tables += baselines.predictions(samples, runs)
    write_table(pd.concat(tables, ignore_index=True), root / paths.PREDICTIONS)
    models = [method.name for method in methods if method.variant and not method.is_sweep]
    scores = {(name, run): results[run][name].scores for name in models for run, _ in runs}
    together = baselines.together(scores, dict(runs), cross_fitted=params.train.cross_fit)
    _write_stacked(together, TOGETHER_COLUMNS, root / paths.EVALUATION / "together.parquet")
    _write_stacked(withheld, WITHHELD_COLUMNS, root / paths.EVALUATION / "without_modality.parquet")
    _write_stacked(prices, PRICED_COLUMNS, root / paths.EVALUATION / "with_attribute.parquet")

    tells = np.any([telling_lengths(pooled, fold) for fold in folds], axis=0)
    telling = list(compress(params.modalities, tells))
    described = {
        method.name: _describe(method, folds, telling, params)
        | {"correction": _correction(method, [run[method.name] for run in results.values()], further, params)}
        for method in methods
    }
    summary = {
        "format": FORMAT_VERSION,
        "methods": described | baselines.descriptions(),
        "refitted_on_everyone": len({run.fold for run, _ in runs}) > 1,
        "length_kept": [] if params.fusion.balance_lengths else telling,
    }
    write_json(summary, root / paths.EVALUATION / "methods.json")
    return min(method["fitting_positives"] for method in described.values() if method["variant"])


def _fuse_run(
    params: Params,
    further: list[str],
    priced: list[str],
    group_names: pd.Series,
    root: Path,
    task: tuple[Run, Fold],
    threads: int,
) -> tuple[Run, dict[str, _Fitted]]:
    (run, fold), pooled = task, _load_pooled(params, root)
    groups = pd.Index(fold.group_names, dtype="str").get_indexer(group_names)
    draws = np.random.default_rng([run.seed, run.fold]).random(len(groups))
    fitted = {}
    # Methods that differ only in strength are fitted together.
    for _, alike in groupby(plan_methods(params), lambda method: replace(method, name="", strength=None)):
        first, *_ = methods = list(alike)
        rule = Rule(first.rule, params.plugins.rules.get(first.rule))
        settings = [_correcting(method.settings(params.fusion), further) for method in methods]
        attributes = priced if first.name == "fairrefuse_plus" else []
        settings += [_correcting(params.fusion, [*further, name]) for name in attributes]
        evidence = load_evidence(first, run, pooled, root)
        outcomes = list(fit_and_predict(rule, evidence, fold, settings, groups, draws))
        prices = [
            _tested(fold, *outcome[1:]).assign(attribute=name)
            for name, outcome in zip(attributes, outcomes[len(methods) :], strict=True)
        ]
        for method, (fusion, scores, predictions) in zip(methods, outcomes, strict=False):
            fuses = len(method.networks) > 1 and not method.is_sweep and not rule.needs_group
            withheld = list(_without_each_modality(fusion, evidence, fold)) if fuses else []
            fitted[method.name] = _Fitted(
                fusion, scores, predictions, withheld, prices if method is first else []
            )
    return run, fitted


def _correcting(settings: FusionSettings, attributes: list[str]) -> FusionSettings:
    return settings.model_copy(update={"plus": settings.plus.model_copy(update={"attributes": attributes})})


def _tested(fold: Fold, scores: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame({"sample_id": fold.sample_ids, "score": scores, "prediction": predictions})
    return table.iloc[fold.rows("test")]


def _write_stacked(tables: list[pd.DataFrame], columns: list[str], path: Path) -> None:
    write_table(
        pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns), path
    )


def _load_pooled(params: Params, root: Path) -> dict[str, Pooled]:
    return {name: Pooled.load(root / paths.modality_table(paths.POOLED, name)) for name in params.modalities}


def warn_of_few_positives(fewest: int) -> None:
    if fewest < FEW_POSITIVES:
        warn(
            f"a fusion rule was fitted on only {fewest} positive people. "
            "For more, set `train.cross_fit: true` and `fusion.rows: cross_fit`."
        )


def load_evidence(method: Method, run: Run, pooled: Mapping[str, Pooled], root: Path) -> Evidence:
    """The outputs of the networks that a method reads, in one run."""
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


def _describe(method: Method, folds: list[Fold], telling: list[str], params: Params) -> dict[str, Any]:
    """`telling` names the modalities whose length predicts the label."""
    rule = Rule(method.rule)
    balanced = params.fusion.balance_lengths and not rule.reads_length and method.rule != "constant"

    def positives(fold: Fold) -> int:
        rows = rule.fitting_rows(fold, params.fusion)
        return len(set(fold.people[rows[fold.labels[rows] == 1]]))

    joint = method.networks == (CROSS_ATTENTION,)
    return {
        "variant": method.variant,
        "rule": CROSS_ATTENTION if joint else method.rule,
        "modality": method.networks[0] if method.rule == "alone" and not joint else None,
        "k": method.k,
        "strength": method.settings(params.fusion).plus.strength if method.rule == "plus" else None,
        "sweep": method.is_sweep,
        "needs_group": rule.needs_group,
        "calibrated": rule.calibrated,
        "experts": params.fusion.plus.experts if method.rule == "plus" else [],
        "length_adjusted": telling if balanced else [],
        "fitting_positives": min(map(positives, folds)) if method.variant else None,
    }


def _correction(
    method: Method, runs: list[_Fitted], further: list[str], params: Params
) -> dict[str, Any] | None:
    if method.rule != "plus" or not method.settings(params.fusion).plus.strength:
        return None
    at_zero = (
        other.name
        for other in plan_methods(params)
        if other.variant == method.variant and other.strength == 0
    )
    return {
        "further_attributes": further,
        "runs": len(runs),
        "runs_corrected": sum(is_corrected(run.fusion.state) for run in runs),
        "uncorrected": next(at_zero, None),
    }
