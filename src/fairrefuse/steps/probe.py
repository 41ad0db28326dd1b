"""How well an embedding predicts the group: a linear probe, fitted on training people."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairrefuse.cohort.fold import UNKNOWN, Fold
from fairrefuse.networks.embedded import Embedded

RIDGE = 1.0
COLUMNS = ["variant", "modality", "seed", "fold", "sample_id", "target", "score"]


def probe_groups(embedded: Embedded, fold: Fold) -> Iterator[pd.DataFrame]:
    """For each group, the test samples' scores for belonging to it, by ridge regression on its indicator."""
    train = np.flatnonzero((fold.split == "train") & embedded.present & (fold.groups != UNKNOWN))
    test = np.flatnonzero((fold.split == "test") & embedded.present)
    if not len(train):
        return
    targets = fold.targets(train, balanced=False)
    embeddings = embedded.embeddings.astype(np.float64)
    spread = embeddings[train].std(axis=0)
    inputs = (embeddings - np.average(embeddings[train], 0, targets.shares)) / np.where(spread > 0, spread, 1)
    # No intercept: it would differ between folds, whose scores are pooled into one AUC.
    slopes = ridge(inputs[train], targets.membership, targets.shares, RIDGE)
    sample_ids = [fold.sample_ids[row] for row in test]
    for group, weights in zip(fold.group_names, slopes.T, strict=True):
        yield pd.DataFrame({"sample_id": sample_ids, "target": group, "score": inputs[test] @ weights})


def ridge(inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, penalty: float) -> np.ndarray:
    """Slopes as [input, target], with no intercept. scikit-learn takes longer to import than this."""
    inputs, targets = (np.sqrt(weights)[:, None] * it for it in (inputs, targets))
    rows, columns = inputs.shape
    if rows < columns:
        return inputs.T @ np.linalg.solve(inputs @ inputs.T + penalty * np.eye(rows), targets)
    return np.linalg.solve(inputs.T @ inputs + penalty * np.eye(columns), inputs.T @ targets)
