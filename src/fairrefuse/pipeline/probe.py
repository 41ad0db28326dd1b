"""How well an embedding predicts the group: a linear probe, fitted on training people."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from fairrefuse.core.embedded import Embedded
from fairrefuse.core.fold import UNKNOWN, Fold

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
    ridge = Ridge(RIDGE, fit_intercept=False).fit(inputs[train], targets.membership, targets.shares)
    sample_ids = [fold.sample_ids[row] for row in test]
    for group, weights in zip(fold.group_names, np.atleast_2d(ridge.coef_), strict=True):
        yield pd.DataFrame({"sample_id": sample_ids, "target": group, "score": inputs[test] @ weights})
