"""Methods fitted on many simulated cohorts, each judged on one large fresh sample."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from fairrefuse import FairReFuseClassifier
from fairrefuse.data.arrays import as_samples
from fairrefuse.data.sources import simulated
from fairrefuse.model.scoring import score_samples
from fairrefuse.params.ingest import IngestParams

FRESH_PEOPLE = 3000


def draw(people: int, seed: int) -> tuple[dict[str, list[np.ndarray | None]], pd.DataFrame]:
    cohort = simulated.open_cohort(IngestParams(simulated={"people": people, "seed": seed}))
    found = [cohort.read(sample_id) for sample_id in cohort.subjects["sample_id"]]
    return {
        name: [it[name].values if name in it else None for it in found] for name in simulated.WIDTHS
    }, cohort.subjects


def judge(subjects: pd.DataFrame, predictions: np.ndarray) -> tuple[float, float]:
    """max(|log TPR ratio|, |log FPR ratio|), and balanced accuracy."""
    said = pd.Series(predictions)
    rates = said.groupby([subjects["label"], subjects["gender"]]).mean().unstack()
    by_label = said.groupby(subjects["label"]).mean()
    return np.abs(np.log(rates["male"] / rates["female"])).max(), (by_label[1] + 1 - by_label[0]) / 2


def print_table(
    people: int, seeds: Iterable[int], fresh_seed: int, methods: dict[str, dict[str, Any]]
) -> None:
    """Differences are from the first method, paired by cohort, with 95% t intervals."""
    features, fresh = draw(FRESH_PEOPLE, fresh_seed)
    samples, results = as_samples(features), []
    for seed in seeds:
        features, subjects = draw(people, seed)
        results.append([])
        for options in methods.values():
            classifier = FairReFuseClassifier(**options, seed=seed)
            classifier.fit(features, subjects["label"], sensitive_features=subjects["gender"])
            results[-1].append(
                judge(fresh, score_samples(classifier.model_, samples)["prediction"].to_numpy())
            )
    figures = np.array(results)  # [cohort, method, figure]
    title = f"{len(figures)} simulated cohorts of {people}"
    print(
        f"\n| {title} | Worse log ratio | Difference | Balanced accuracy | Difference |\n" + "|---" * 5 + "|"
    )
    for index, name in enumerate(methods):
        cells = []
        for own, first in zip(figures[:, index].T, figures[:, 0].T, strict=True):
            gap = np.mean(own - first)
            reach = stats.t.ppf(0.975, len(own) - 1) * stats.sem(own - first) if index else 0
            cells += [
                f"{own.mean():.3f}",
                f"{gap:+.3f} ({gap - reach:+.3f} to {gap + reach:+.3f})" * bool(index),
            ]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
