"""How often does another `split_seed` change a small cohort's verdicts? Cuts of the `nhanes` source.

python benchmarks/verdict_stability.py [--people 200] [--cuts 6] [--split-seeds 4]

A third of each cut is positive. The methods are fitted without encoders, in five folds.
"""

import argparse
import tempfile
from contextlib import chdir
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.metrics import assess_method
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.base import paths
from fairrefuse.base.storage import read_table
from fairrefuse.cohort.fold import Fold
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.splits import make_splits, partitions_of
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.protocol import fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.steps.ingest import ingest
from fairrefuse.study.use import use_source

RULES, PARTITIONS = ("logistic", "plus"), (1, 3, 5)


def nhanes() -> tuple[pd.DataFrame, dict[str, Pooled]]:
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        paths.PARAMS.write_text((Path(__file__).resolve().parents[1] / paths.PARAMS).read_text())
        ingest(params := use_source("nhanes", None))
        pooled = {name: Pooled.load(paths.modality_table(paths.POOLED, name)) for name in params.modalities}
        return read_table(paths.SAMPLES), pooled


def predictions(samples: pd.DataFrame, pooled: dict[str, Pooled], rule: str, split_seed: int) -> pd.DataFrame:
    evidence, tables = Evidence.of({}, {}, pooled), []
    draws = partitions_of(make_splits(samples, folds=5, seed=split_seed, partitions=max(PARTITIONS)))
    for seed, splits in enumerate(draws):
        for number, fold_splits in splits.groupby("fold"):
            fold = Fold.of(samples, fold_splits)
            _, score, prediction = next(fit_and_predict(Rule(rule), evidence, fold, [FusionSettings()]))
            table = samples.assign(seed=seed, fold=number, score=score, prediction=prediction)
            tables.append(table.iloc[fold.rows("test")])
    return pd.concat(tables)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in (("--people", 200), ("--cuts", 6), ("--split-seeds", 4)):
        parser.add_argument(option, type=int, default=default)
    options, (everyone, pooled) = parser.parse_args(), nhanes()
    changes = []
    for cut, rule in product(range(options.cuts), RULES):
        sizes = {1: options.people // 3, 0: options.people - options.people // 3}
        drawn = (
            everyone[everyone["label"] == label].sample(size, random_state=cut)
            for label, size in sizes.items()
        )
        rows = np.sort(pd.concat(drawn).index)
        samples = everyone.iloc[rows].reset_index(drop=True)
        inputs = {name: modality.take(rows) for name, modality in pooled.items()}
        tables = [predictions(samples, inputs, rule, seed) for seed in range(options.split_seeds)]
        for partitions in PARTITIONS:
            results = [
                assess_method(
                    Predictions.of(table[table["seed"] < partitions]), {"": Grouping.of(samples)}
                ).metrics()
                for table in tables
            ]
            for first, second in combinations(results, 2):
                changes.append(
                    {
                        "rule": rule,
                        "partitions": partitions,
                        "some verdict changes": any(
                            first[name].verdict != second[name].verdict for name in RATIOS
                        ),
                        "AUC moves by": abs(first["auc"].value - second["auc"].value),
                        "false-positive ratio moves by": abs(
                            first["false_positive_parity"].value - second["false_positive_parity"].value
                        ),
                        "some verdict is decided": any(first[name].verdict != "undecided" for name in RATIOS),
                    }
                )
    print(pd.DataFrame(changes).groupby(["rule", "partitions"]).mean().round(3).to_string())


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
