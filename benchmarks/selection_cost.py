"""How much the test AUC overstates an experiment that was chosen by its validation AUC, or by its test AUC.

python benchmarks/selection_cost.py

The experiments are equally good, and each reads features of its own. That is the worst case: experiments
that differ only in a setting err alike, so choosing among them costs less. It takes about 10 seconds.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import rankdata

from fairrefuse.cohort.splits import make_splits

EXPERIMENTS, FEATURES, DRAWS = 10, 5, 1000
SHIFT = 0.45  # of each feature's mean between the labels, for a best AUC of 0.76


def auc(scores: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Of each [draw, experiment], over the last axis."""
    positives = label.sum()
    return (rankdata(scores, axis=-1)[..., label].mean(axis=-1) - (positives + 1) / 2) / (~label).sum()


def overstatement(people: int, folds: int) -> dict[str, float]:
    ids, label = [f"p{number:04}" for number in range(people)], np.arange(people) % 5 < 2
    samples = pd.DataFrame({"sample_id": ids, "person_id": ids, "label": label.astype(int), "group": "all"})
    sides = make_splits(samples, folds=folds, seed=0).pivot(index="fold", columns="sample_id", values="split")
    random = np.random.default_rng(0)
    features = random.standard_normal((DRAWS, EXPERIMENTS, FEATURES, people), "f4") + SHIFT * label
    scores, true_aucs = [], []
    for side in sides.to_numpy():
        means = [features[..., (side == "train") & (label == it)].mean(axis=-1) for it in (True, False)]
        weights = (means[0] - means[1]) / np.linalg.norm(means[0] - means[1], axis=-1, keepdims=True)
        scores.append(np.einsum("def,defp->dep", weights, features - np.mean(means, axis=0)[..., None]))
        true_aucs.append(ndtr(SHIFT * weights.sum(axis=-1) / np.sqrt(2)))
    pooled, sides, labels = np.concatenate(scores, -1), sides.to_numpy().ravel(), np.tile(label, len(sides))
    measured = {
        side: auc(pooled[..., sides == side], labels[sides == side]) for side in ("validation", "test")
    }
    error = measured["test"] - np.mean(true_aucs, axis=0)
    return {side: error[np.arange(DRAWS), by.argmax(axis=1)].mean() for side, by in measured.items()}


if __name__ == "__main__":
    print(f"The best of {EXPERIMENTS} experiments: test AUC minus true AUC, over {DRAWS:,} simulated cohorts")
    for people in (60, 200, 1000):
        for folds in (0, 5):
            found = ", ".join(f"by {side} {cost:+.3f}" for side, cost in overstatement(people, folds).items())
            print(f"{people:,} people, folds: {folds}. Chosen {found}")
