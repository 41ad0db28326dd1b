"""The probe stage: how much of the group each embedding holds, and which inputs the model relies on."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.storage import write_json, write_table
from fairrefuse.cohort.fold import UNKNOWN, Fold, load_runs
from fairrefuse.config import Params
from fairrefuse.model.importance.linear_probe import ridge
from fairrefuse.networks.embedded import Embedded
from fairrefuse.steps.importance import importance_of

RIDGE = 1.0
COLUMNS = ["variant", "modality", "seed", "fold", "sample_id", "target", "score"]


def probe(params: Params, root: Path = Path()) -> None:
    """Write probe.parquet and importance.json into the study's data/evaluation."""
    tables = []
    for run, fold in load_runs(params.seeds, root):
        for variant, modality in product(params.methods, params.modalities):
            embedded = Embedded.load(run.file(root / paths.EMBEDDINGS / modality / variant))
            keys = {"variant": variant, "modality": modality, "seed": run.seed, "fold": run.fold}
            tables += [table.assign(**keys) for table in probe_groups(embedded, fold)]
    scores = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
    write_table(scores[COLUMNS], root / paths.EVALUATION / "probe.parquet")
    write_json(importance_of(params, root), root / paths.EVALUATION / "importance.json")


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
