"""Out-of-fold figures of fairrefuse_plus, its rivals and its ablations on one cohort."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from unittest import mock

import numpy as np
import pandas as pd
from cohorts import TrainedCohort

from fairrefuse.core.fold import Fold, Run
from fairrefuse.core.neighbours import consistency
from fairrefuse.evaluation.consistency import input_neighbours
from fairrefuse.evaluation.metrics import measure
from fairrefuse.fusion.protocol import fit_fusion, fitting_rows
from fairrefuse.fusion.rules import plus
from fairrefuse.params.fusion import FusionSettings


@dataclass(frozen=True)
class Entry:
    variant: str = "plain"
    rule: str = "plus"
    settings: dict[str, float] = field(default_factory=dict)
    gated: bool = False
    seeds_averaged: bool = False
    pooled_expert: bool = True
    with_rivals: bool = False


METHODS = {
    "fairrefuse": Entry("cid", "refnet"),
    "stacking": Entry(rule="stacking"),
    "logistic": Entry(rule="logistic"),
    "fairrefuse_plus": Entry(),
}
ABLATIONS = {
    "without erasure": Entry(settings={"strength": 0}),
    "with half the smoothing": Entry(settings={"smoothing": 0.3}),
    "without smoothing": Entry(settings={"smoothing": 0}),
    "without the pooled expert": Entry(pooled_expert=False),
    "with inverse-probability weights": Entry("reweighed"),
    "with consistency gates": Entry(gated=True),
    "with three seeds averaged": Entry(seeds_averaged=True),
}


def _without_pooled(experts: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    return lambda state, evidence, pooled_logits: experts(state, evidence, 0 * pooled_logits)


def predict(cohort: TrainedCohort, name: str, entry: Entry, run: Run, fold: Fold) -> Iterator[pd.DataFrame]:
    evidence = cohort.evidence(entry.variant, run, fold, scored=entry.gated or entry.rule == "refnet")
    if entry.gated:
        evidence = replace(evidence, logits=evidence.logits * evidence.consistency)
    if entry.seeds_averaged:
        each = [cohort.evidence(entry.variant, Run(seed, run.fold), fold) for seed in cohort.params.seeds]
        evidence = replace(evidence, logits=np.mean([it.logits for it in each], axis=0))
    settings, test = FusionSettings(plus=entry.settings), fold.rows("test")
    rows, people = fitting_rows(entry.rule, fold, settings), cohort.samples.iloc[test]
    with (
        nullcontext()
        if entry.pooled_expert
        else mock.patch.object(plus, "_experts", _without_pooled(plus._experts))
    ):
        fusion = fit_fusion(entry.rule, evidence, fold, rows, settings)
        scores, predictions = fusion.apply(evidence.take(test))
    yield people.assign(method=name, seed=run.seed, fold=run.fold, score=scores, prediction=predictions)
    if entry.with_rivals:
        from plus_rivals import rival_predictions

        groups = pd.Index(fold.group_names).get_indexer(people["group"])
        fitting = evidence.take(rows), fold.targets(rows, balanced=False)
        for rival, said in rival_predictions(
            fusion.state, *fitting, evidence.take(test), groups, run.seed
        ).items():
            yield people.assign(method=rival, seed=run.seed, fold=run.fold, score=np.nan, prediction=said * 1)


def print_table(title: str, cohort: TrainedCohort, entries: dict[str, Entry]) -> None:
    """Consistency is taken with every method cut at the positive rate of the first, seed by seed."""
    tables = [
        table
        for name, entry in entries.items()
        for run, fold in cohort.runs
        if not entry.seeds_averaged or run.seed == cohort.params.seeds[0]
        for table in predict(cohort, name, entry, run, fold)
    ]
    predictions = pd.concat(tables, ignore_index=True)
    neighbours = input_neighbours(cohort.samples, [it.means for it in cohort.pooled.values()], k=5)
    rates = predictions[predictions["method"] == next(iter(entries))].groupby("seed")["prediction"].mean()
    print(
        f"\n| {title} | AUC | Balanced accuracy | TPR ratio | FPR ratio | Consistency |\n" + "|---" * 6 + "|"
    )
    for name, table in predictions.groupby("method", sort=False):
        ranked = table["score"].notna().all()
        figures = measure(table.assign(score=table["score"].fillna(table["prediction"])))
        agreement = []
        for seed, rows in table.groupby("seed") if ranked else ():
            scores = rows.set_index("sample_id")["score"][neighbours.index].to_numpy()
            said = 1.0 * (scores > np.quantile(scores, 1 - rates[seed]))
            agreement.append(consistency(said, said, neighbours.to_numpy()).mean())
        cells = [
            f"{figures['performance']['auc']['value']:.3f}" if ranked else "",
            f"{figures['performance']['balanced_accuracy']['value']:.3f}",
            f"{figures['equal_opportunity']['value']:.2f}",
            f"{figures['false_positive_parity']['value']:.2f}",
            f"{np.mean(agreement):.3f}" if ranked else "",
        ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for rival in predictions.loc[predictions["score"].isna(), "method"].unique():
        gap, reach = balanced_accuracy_gap(predictions, "fairrefuse_plus", rival)
        print(f"\nBalanced accuracy less {rival}'s: {gap:+.3f} ({gap - reach:+.3f} to {gap + reach:+.3f})")


def balanced_accuracy_gap(predictions: pd.DataFrame, method: str, rival: str) -> tuple[float, float]:
    """The difference, and half the width of its 95% interval, paired by person."""
    said = predictions.pivot_table("prediction", ["label", "person_id"], "method")
    by_label = (said[method] - said[rival]).groupby("label")
    return (by_label.mean()[1] - by_label.mean()[0]) / 2, 1.96 * np.hypot(*by_label.sem()) / 2
