"""What a user could do without fairrefuse: scikit-learn on summaries, then fairlearn or OxonFair.

Each model is tuned by cross-validation among a fold's training and validation people. The corrections
are fitted on the same out-of-fold scores, for equalised odds and balanced accuracy.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import oxonfair
import pandas as pd
from oxonfair import group_metrics
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from fairrefuse.base import paths
from fairrefuse.base.storage import read_table
from fairrefuse.cohort.fold import load_runs
from fairrefuse.fusion.rules import threshold_optimizer

INNER_FOLDS = 3
BINS = 32
FEWEST_CELLS = 8  # boosting cannot bin a column that an inner fold lacks
STRENGTHS = np.logspace(-4, 0, 9)  # scikit-learn's C
DEPTHS, ROUNDS = (1, 3), 100
# OxonFair takes a bound on the mean gap of the two rates.
EQUALISED_ODDS_BOUND = 0.02

Splits = list[tuple[np.ndarray, np.ndarray]]


def baseline_predictions(study: Path, seed: int) -> Iterator[pd.DataFrame]:
    samples = read_table(study / paths.SAMPLES)
    summaries = _summaries(study, samples["sample_id"])
    for run, fold in load_runs([seed], study):
        rows, test = fold.rows("train", "validation"), fold.rows("test")
        targets, seen = fold.targets(rows, balanced=False), pd.DataFrame(summaries[rows])
        inputs = summaries[:, (seen.nunique() > 1) & (seen.count() >= FEWEST_CELLS)]
        scaled = make_pipeline(SimpleImputer(), StandardScaler()).fit(inputs[rows]).transform(inputs)
        inner = StratifiedGroupKFold(INNER_FOLDS, shuffle=True, random_state=seed)
        splits = list(inner.split(rows, targets.labels, targets.people))
        test_groups = pd.Index(fold.group_names).get_indexer(samples["group"].iloc[test])
        guesser = LogisticRegression(C=0.1, max_iter=1000)
        guessed = cross_val_predict(guesser, scaled[rows], targets.groups, cv=splits, method="predict_proba")
        test_guessed = guesser.fit(scaled[rows], targets.groups).predict_proba(scaled[test])
        for name, tune, features in (
            ("logistic", _logistic, scaled),
            ("boosting", _boosting, _binned(inputs, rows)),
        ):
            model, held_out = tune(features[rows], targets.labels, splits)
            scores = model.predict_proba(features[test])[:, 1]
            cuts = threshold_optimizer.fit_cuts(held_out, targets)  # fairlearn's ThresholdOptimizer
            draws = np.random.default_rng([seed, run.fold]).random(len(test))
            data = oxonfair.DataDict(targets.labels, np.c_[1 - held_out, held_out, guessed], targets.groups)
            fair = oxonfair.FairPredictor(
                lambda x: x[:, :2].copy(), data, inferred_groups=lambda x: x[:, 2:].copy()
            )
            fair.fit(group_metrics.balanced_accuracy, group_metrics.equalized_odds, EQUALISED_ODDS_BOUND)
            decisions = {
                name: scores >= 0.5,
                f"{name} + fairlearn": draws < threshold_optimizer.decide(cuts, scores, test_groups),
                f"{name} + OxonFair": fair.predict({"data": np.c_[1 - scores, scores, test_guessed]}),
            }
            for method, said in decisions.items():
                yield samples.iloc[test][["sample_id"]].assign(
                    method=method,
                    fold=run.fold,
                    score=scores if method == name else np.nan,
                    prediction=np.asarray(said, dtype=np.int8),
                )


def _summaries(study: Path, sample_ids: pd.Series) -> np.ndarray:
    """A sequence gives each feature's mean, deviation, extremes and quartiles."""
    tables = []
    for file in sorted((study / paths.FEATURES).glob("*.parquet")):
        table = read_table(file).set_index("sample_id")
        if "time" in table:
            frames = table.drop(columns="time").groupby("sample_id")
            quartiles = frames.quantile([0.25, 0.5, 0.75]).unstack()
            table = pd.concat([frames.mean(), frames.std(), frames.min(), frames.max(), quartiles], axis=1)
        tables.append(table.reindex(sample_ids).to_numpy(float))
    return np.hstack(tables)


def _binned(inputs: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Once, by the quantiles of `rows`. Boosting's own binning would take nine tenths of every fit."""
    edges = np.nanquantile(inputs[rows], np.arange(1, BINS) / BINS, axis=0)
    return np.where(np.isnan(inputs), np.nan, sum(inputs > edge for edge in edges))


def _logistic(
    inputs: np.ndarray, labels: np.ndarray, splits: Splits
) -> tuple[LogisticRegression, np.ndarray]:
    held_out = np.zeros((len(STRENGTHS), len(labels)))
    for rest, rows in splits:
        model = LogisticRegression(class_weight="balanced", max_iter=1000, warm_start=True)
        for index, strength in enumerate(STRENGTHS):
            model.set_params(C=strength).fit(inputs[rest], labels[rest])
            held_out[index, rows] = model.predict_proba(inputs[rows])[:, 1]
    best = _best(held_out, labels)
    return model.set_params(C=STRENGTHS[best]).fit(inputs, labels), held_out[best]


def _boosting(
    inputs: np.ndarray, labels: np.ndarray, splits: Splits
) -> tuple[HistGradientBoostingClassifier, np.ndarray]:
    """Tuned over the trees' depth and number."""
    model = HistGradientBoostingClassifier(
        max_iter=ROUNDS,
        min_samples_leaf=min(20, len(labels) // 10),
        early_stopping=False,
        class_weight="balanced",
        random_state=0,
    )
    held_out = np.zeros((len(DEPTHS), ROUNDS, len(labels)))
    for rest, rows in splits:
        for index, depth in enumerate(DEPTHS):
            model.set_params(max_depth=depth).fit(inputs[rest], labels[rest])
            held_out[index][:, rows] = [it[:, 1] for it in model.staged_predict_proba(inputs[rows])]
    held_out = held_out[:, 9::10]
    depth, tens = divmod(_best(held_out.reshape(-1, len(labels)), labels), held_out.shape[1])
    model.set_params(max_depth=DEPTHS[depth], max_iter=10 * (tens + 1))
    return model.fit(inputs, labels), held_out[depth, tens]


def _best(held_out: np.ndarray, labels: np.ndarray) -> int:
    weights = compute_sample_weight("balanced", labels)
    return int(np.argmin([log_loss(labels, scores, sample_weight=weights) for scores in held_out]))
