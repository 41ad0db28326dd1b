"""What a user could do without fairrefuse: scikit-learn on the same inputs, then fairlearn or OxonFair.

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
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.class_weight import compute_sample_weight

from fairrefuse.base import paths
from fairrefuse.base.storage import read_table
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.fusion.rules import threshold_optimizer

INNER_FOLDS = 3
BINS = 32
FEWEST_CELLS = 8  # boosting cannot bin a column that an inner fold lacks
STRENGTHS = np.logspace(-4, 0, 9)  # scikit-learn's C
RIDGES = np.logspace(0, 5, 11)
LIMIT = 6  # standard deviations, as for fairrefuse_plus
DEPTHS, ROUNDS = (1, 3), 100
# OxonFair takes a bound on the mean gap of the two rates.
EQUALISED_ODDS_BOUND = 0.02

Splits = list[tuple[np.ndarray, np.ndarray]]


def baseline_predictions(
    study: Path, splits: Splits, seed: int, *, corrected: bool
) -> Iterator[pd.DataFrame]:
    """Each baseline's scores of the tested rows. With `corrected`, also fairlearn's and OxonFair's."""
    samples, columns = read_table(study / paths.SAMPLES), _pooled_columns(study)
    groups, people = samples["group"].factorize(sort=True)[0], samples["person_id"].factorize()[0]
    for fold, (rows, test) in enumerate(splits):
        labels, seen = samples["label"].to_numpy(int)[rows], pd.DataFrame(columns[rows])
        inputs = columns[:, (seen.nunique() > 1) & (seen.count() >= FEWEST_CELLS)]
        scaler = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()).fit(inputs[rows])
        scaled = scaler.transform(inputs).clip(-LIMIT, LIMIT)
        inner = StratifiedGroupKFold(INNER_FOLDS, shuffle=True, random_state=seed)
        inner_splits = list(inner.split(rows, labels, people[rows]))
        tested = samples.iloc[test][["sample_id"]].assign(fold=fold)
        if "severity" in samples:
            ridge = RidgeCV(alphas=RIDGES).fit(scaled[rows], samples["severity"].iloc[rows])
            yield tested.assign(method="ridge on the score", score=ridge.predict(scaled[test]))
        for name, tune, features in (
            ("logistic", _logistic, scaled),
            ("boosting", _boosting, _binned(inputs, rows)),
        ):
            model, held_out = tune(features[rows], labels, inner_splits)
            scores = model.predict_proba(features[test])[:, 1]
            yield tested.assign(method=name, score=scores, prediction=1.0 * (scores >= 0.5))
            if corrected and name == "logistic":
                draws = np.random.default_rng([seed, fold]).random(len(test))
                ones = np.ones(len(rows))
                membership = 1.0 * (groups[rows, None] == np.arange(groups.max() + 1))
                cuts = threshold_optimizer.fit_cuts(
                    held_out, Targets(labels, membership, people[rows], ones, ones)
                )
                said = draws < threshold_optimizer.decide(cuts, scores, groups[test])
                yield tested.assign(method=f"{name} + fairlearn", prediction=1.0 * said)
                guesser = LogisticRegression(C=0.1, max_iter=1000)
                guessed = cross_val_predict(
                    guesser, scaled[rows], groups[rows], cv=inner_splits, method="predict_proba"
                )
                test_guessed = guesser.fit(scaled[rows], groups[rows]).predict_proba(scaled[test])
                said = _oxonfair(np.c_[held_out, guessed], labels, groups[rows], np.c_[scores, test_guessed])
                yield tested.assign(method=f"{name} + OxonFair", prediction=1.0 * said)


def _oxonfair(held_out: np.ndarray, labels: np.ndarray, groups: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """`held_out` and `tested` have the score, and then each group's inferred chance."""
    data = oxonfair.DataDict(labels, np.c_[1 - held_out[:, 0], held_out], groups)
    fair = oxonfair.FairPredictor(lambda x: x[:, :2].copy(), data, inferred_groups=lambda x: x[:, 2:].copy())
    fair.fit(group_metrics.balanced_accuracy, group_metrics.equalized_odds, EQUALISED_ODDS_BOUND)
    return np.asarray(fair.predict({"data": np.c_[1 - tested[:, 0], tested]}))


def _pooled_columns(study: Path) -> np.ndarray:
    """The means and summaries that fairrefuse_plus reads."""
    pooled = [Pooled.load(file) for file in sorted((study / paths.POOLED).glob("*.parquet"))]
    return np.hstack(
        [part for modality in pooled for part in (modality.means, modality.summaries)], dtype=float
    )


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
