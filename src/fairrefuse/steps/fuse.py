"""The refnet stage: every method in every run, from files to files."""

from collections import ChainMap, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import compress, groupby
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
    write_parts,
    write_table,
)
from fairrefuse.base.workers import fan_out
from fairrefuse.cohort.fold import Fold, Run, load_runs
from fairrefuse.cohort.length_balance import telling_lengths
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import FusionSettings, Params
from fairrefuse.fusion.already_known import Known
from fairrefuse.fusion.consistency import scores_key
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.methods import CROSS_ATTENTION, Method, needs_bank, plan_methods
from fairrefuse.fusion.plus.correction import is_corrected
from fairrefuse.fusion.plus.groups import further_attributes, priced_attributes
from fairrefuse.fusion.protocol import Fusion, Predicted, fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.networks.embedded import Embedded
from fairrefuse.steps.baselines import baseline_inputs, fit_baseline, scores_together

FEW_POSITIVES = 20
_OF_A_RUN = ["seed", "fold", "sample_id", "score"]
# The tables of data/evaluation, which hold the test people's scores under some change.
_DIAGNOSTICS = {
    "without_modality": ["method", "modality", *_OF_A_RUN, "prediction"],
    "with_attribute": ["method", "attribute", *_OF_A_RUN, "prediction"],
    "together": ["method", "baseline", *_OF_A_RUN],
}


@dataclass(frozen=True)
class _Fitted:
    """All methods in one run."""

    methods: dict[str, Predicted]
    baselines: Mapping[str, Predicted]
    diagnostics: dict[str, list[pd.DataFrame]]


@dataclass(frozen=True)
class _Fusing:
    """What every run is given."""

    params: Params
    root: Path
    samples: pd.DataFrame
    further: list[str]  # the attributes that are corrected beside the main one
    priced: list[str]  # those whose correction is only tried
    baselines: dict[str, Known]

    def fit_split(self, runs: list[tuple[Run, Fold]], threads: int) -> dict[Run, _Fitted]:
        """The runs that have the same people. They share whatever is fitted without the networks."""
        pooled, learnt, fold = _load_pooled(self.params, self.root), dict[str, Any](), runs[0][1]
        baselines = {
            name: fit_baseline(known, fold, self.params.fusion) for name, known in self.baselines.items()
        }
        return {run: self._fit_run(run, fold, pooled, learnt, baselines) for run, _ in runs}

    def _fit_run(
        self,
        run: Run,
        fold: Fold,
        pooled: Mapping[str, Pooled],
        learnt: dict[str, Any],
        baselines: Mapping[str, Predicted],
    ) -> _Fitted:
        params, diagnostics = self.params, defaultdict(list)
        predicted: dict[str, Predicted] = {}
        groups = pd.Index(fold.group_names, dtype="str").get_indexer(self.samples["group"])
        draws = np.random.default_rng([run.seed, run.fold]).random(len(groups))
        # Methods that differ only in strength are fitted together.
        for _, alike in groupby(plan_methods(params), lambda method: replace(method, name="", strength=None)):
            first, *_ = methods = list(alike)
            rule = Rule(first.rule, params.plugins.rules.get(first.rule))
            evidence = load_evidence(first, run, pooled, self.root)
            settings = [_correcting(method.settings(params.fusion), self.further) for method in methods]
            priced = self.priced if first.name == "fairrefuse_plus" else []
            to_price = [_correcting(params.fusion, [*self.further, name]) for name in priced]
            outcomes = fit_and_predict(
                rule, evidence, fold, settings, groups, draws, for_test_only=to_price, learnt=learnt
            )
            predicted |= {method.name: next(outcomes) for method in methods}
            for attribute, corrected in zip(priced, outcomes, strict=True):
                table = _tested(fold, corrected.scores, corrected.predictions)
                diagnostics["with_attribute"].append(table.assign(method=first.name, attribute=attribute))
            if first.variant and not first.is_sweep:
                for name, table in self._diagnose(first, predicted[first.name], evidence, fold, baselines):
                    diagnostics[name].append(table.assign(method=first.name))
        return _Fitted(predicted, baselines, diagnostics)

    def _diagnose(
        self,
        method: Method,
        predicted: Predicted,
        evidence: Evidence,
        fold: Fold,
        baselines: Mapping[str, Predicted],
    ) -> Iterator[tuple[str, pd.DataFrame]]:
        if len(method.networks) > 1 and not predicted.fusion.rule.needs_group:
            for table in _without_each_modality(predicted.fusion, evidence, fold):
                yield "without_modality", table
        cross_fitted = self.params.train.cross_fit
        for name, known in self.baselines.items():
            table = scores_together(
                known, baselines[name].scores, predicted.scores, fold, cross_fitted=cross_fitted
            )
            yield "together", table.assign(baseline=name)


def fuse_runs(params: Params, root: Path = Path(), *, in_process: bool = False) -> int:
    """Write the fitted rules and predictions. Returns the fewest positive people that fitted a rule."""
    samples, pooled, methods = (
        read_table(root / paths.SAMPLES),
        _load_pooled(params, root),
        plan_methods(params),
    )
    further = further_attributes(params.fusion.plus.attributes, samples)
    priced = priced_attributes(further, samples) if params.fusion.plus.strength else []
    baselines = baseline_inputs(params, samples, pooled, root)
    runs, by_split = dict(load_runs(params.seeds, root, further + priced)), defaultdict(list)
    for run, fold in runs.items():
        by_split[run.split].append((run, fold))
    for method in methods:  # now, so that workers inherit the imports and the limit on BLAS reaches them
        registry.load("rules", method.rule, params.plugins.rules.get(method.rule))
    fusing = _Fusing(params, root.resolve(), samples, further, priced, baselines)
    finished = ChainMap(*fan_out(fusing.fit_split, list(by_split.values()), threads=1, in_process=in_process))
    results = {run: finished[run] for run in runs}
    _write_results(results, root)
    write_parts(_prediction_tables(results, runs, samples), root / paths.PREDICTIONS)

    folds = [of_split[0][1] for of_split in by_split.values()]
    tells = np.any([telling_lengths(pooled, fold) for fold in folds], axis=0)
    telling = list(compress(params.modalities, tells))
    described: dict[str, dict[str, Any]] = {
        method.name: _describe(method, folds, telling, params)
        | {
            "correction": _correction(
                method, [run.methods[method.name].fusion for run in results.values()], further, params
            )
        }
        for method in methods
    }
    summary = {
        "format": FORMAT_VERSION,
        "methods": described
        | {
            name: {"variant": None, "rule": name, "inputs": known.described}
            for name, known in baselines.items()
        },
        "refitted_on_everyone": len({run.fold for run in runs}) > 1,
        "length_kept": [] if params.fusion.balance_lengths else telling,
    }
    write_json(summary, root / paths.EVALUATION / "methods.json")
    return min(method["fitting_positives"] for method in described.values() if method["variant"])


def _write_results(results: Mapping[Run, _Fitted], root: Path) -> None:
    with atomically(root / paths.FUSION) as draft:
        for run, fitted in results.items():
            for name, (fusion, _, _) in fitted.methods.items():
                write_arrays(fusion.arrays(), run.file(draft / name), {"rule": fusion.rule.name})
    for name, columns in _DIAGNOSTICS.items():
        tables = [
            pd.concat(fitted.diagnostics[name]).assign(seed=run.seed, fold=run.fold)
            for run, fitted in results.items()
            if name in fitted.diagnostics
        ]
        stacked = pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)
        write_table(stacked, root / paths.EVALUATION / f"{name}.parquet")


def _prediction_tables(
    results: Mapping[Run, _Fitted], folds: Mapping[Run, Fold], samples: pd.DataFrame
) -> Iterator[pd.DataFrame]:
    """Each run's rows of predictions.parquet. Together, a large cohort's would fill the memory."""
    ids, truth = samples[["sample_id", "person_id"]], samples.filter(["label", "group", "severity"])
    fusions = (predicted.fusion for fitted in results.values() for predicted in fitted.methods.values())
    unestimated = {name: np.nan for fusion in fusions for name in fusion.estimate_severity(np.array([0.5]))}
    for run, fitted in results.items():
        split, keys = folds[run].split, {"method": "", "seed": run.seed, "fold": run.fold}
        people = pd.DataFrame({**keys, **ids, "split": split, **truth})
        tables = [
            people.assign(
                method=name,
                score=scores,
                prediction=predictions,
                **unestimated | fusion.estimate_severity(scores),
            )
            for name, (fusion, scores, predictions) in {**fitted.methods, **fitted.baselines}.items()
        ]
        yield pd.concat(tables)[np.tile(split != "", len(tables))]


def _correcting(settings: FusionSettings, attributes: list[str]) -> FusionSettings:
    return settings.model_copy(update={"plus": settings.plus.model_copy(update={"attributes": attributes})})


def _tested(fold: Fold, scores: np.ndarray, predictions: np.ndarray) -> pd.DataFrame:
    table = pd.DataFrame({"sample_id": fold.sample_ids, "score": scores, "prediction": predictions})
    return table.iloc[fold.rows("test")]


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
        if name != CROSS_ATTENTION and needs_bank(method.rule)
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
    method: Method, runs: list[Fusion], further: list[str], params: Params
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
        "runs_corrected": sum(is_corrected(run.state) for run in runs),
        "uncorrected": next(at_zero, None),
    }
