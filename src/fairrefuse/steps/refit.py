"""The export stage's model: with folds, one more fit on everyone, by the pipeline's own stages.

What trains is imported late, so that exporting a single split does not wait for torch.
"""

import tempfile
from pathlib import Path
from typing import Any

from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import auc
from fairrefuse.assessment.reliance import importance_rows, relied_on
from fairrefuse.base import paths
from fairrefuse.base.storage import read_json, read_table, write_table
from fairrefuse.cohort.splits import split_without_test
from fairrefuse.config import Params
from fairrefuse.fusion.methods import choose_method
from fairrefuse.model.stored import Model
from fairrefuse.steps.export import gather_model

INPUTS_NAMED = 5


def export_model(params: Params, root: Path = Path()) -> Model:
    """With several folds, a fit on everyone. With one split, its first run."""
    folds = read_table(root / paths.SPLITS)["fold"].nunique()
    model = refit_on_everyone(params, root) if folds > 1 else gather_model(params, root)
    return model.described(**_measured(model.description.method, root))


def _measured(method: str, root: Path) -> dict[str, Any]:
    """For the card: the method's AUC on test people, and the inputs that it owes most to."""
    tested = read_table(root / paths.PREDICTIONS, where={"method": [method], "split": ["test"]})
    if tested["label"].nunique() < 2:
        return {}
    area = auc(Predictions.of(tested))
    importance = root / paths.EVALUATION / "importance.json"
    return {
        "test_auc": {limit: round(getattr(area, limit), 4) for limit in ("value", "low", "high")},
        "relies_on": relied_on(importance_rows(read_json(importance)["rows"]))[:INPUTS_NAMED]
        if importance.exists()
        else [],
    }


def refit_on_everyone(params: Params, root: Path = Path()) -> Model:
    """The study's chosen method at its first seed, fitted as in each fold, but with no test people."""
    from fairrefuse.networks.training.resume import local_folder

    method = choose_method(params, params.model.method)
    plus = params.fusion.plus.model_copy(update={"frontier": []})
    alone = {
        "methods": {method.variant: [method.rule]},
        "seeds": params.seeds[:1],
        "baselines": [],
        "cross_attention": [],
        "consistency": params.consistency.model_copy(update={"sweep": []}),
        "fusion": params.fusion.model_copy(update={"plus": plus}),
    }
    params = params.model_copy(update=alone)
    # Inside the study, which is the folder that a cluster's workers share.
    with tempfile.TemporaryDirectory(prefix="refit-", dir=local_folder("scratch", root)) as folder:
        refit = Path(folder)
        splits = split_without_test(read_table(root / paths.SAMPLES), seed=params.split_seed)
        write_table(splits, refit / paths.SPLITS)
        for path in (paths.SAMPLES, paths.FEATURES, paths.POOLED, paths.FINDINGS, paths.EXTRACTED):
            (refit / path).symlink_to((root / path).resolve())
        fit_methods(params, refit, in_process=False)
        return gather_model(params, refit).described(refitted=True)


def fit_methods(params: Params, root: Path, *, in_process: bool = True) -> None:
    """From what ingest wrote under `root` to the predictions of every method that fuses modalities."""
    from fairrefuse.steps.consistency import score_runs
    from fairrefuse.steps.fuse import fuse_runs
    from fairrefuse.steps.train import embed_runs, train_runs

    for modality in params.modalities:
        for variant in params.methods:
            train_runs(modality, [modality], variant, params, root, in_process=in_process)
        embed_runs(modality, list(params.methods), params.seeds, root, in_process=in_process)
        score_runs(modality, params, root, in_process=in_process)
    fuse_runs(params, root, in_process=True)
