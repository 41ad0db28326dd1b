"""The stages from ingest to export, run in this process on a cohort in memory."""

import tempfile
from dataclasses import replace
from pathlib import Path

from fairrefuse.data.cohort import Cohort
from fairrefuse.model.stored import Model
from fairrefuse.params.export import ExportParams
from fairrefuse.pipeline.consistency import score_runs
from fairrefuse.pipeline.export import gather_model
from fairrefuse.pipeline.fuse import fuse_runs
from fairrefuse.pipeline.ingest import store_cohort
from fairrefuse.pipeline.train import embed_runs, train_runs


def fit_model(cohort: Cohort, params: ExportParams) -> Model:
    """`cohort.subjects` is a samples table. Nobody is kept for a test."""
    with tempfile.TemporaryDirectory(prefix="fairrefuse-") as folder:
        root = Path(folder)
        store_cohort(cohort, cohort.subjects, params, root, test=False)
        fit_methods(params, root)
        model = gather_model(params, root)
    return replace(model, description=model.description.model_copy(update={"source": None}))


def fit_methods(params: ExportParams, root: Path) -> None:
    """From what ingest wrote under `root` to the predictions of every method that fuses modalities."""
    for modality in params.modalities:
        for variant in params.methods:
            train_runs(modality, [modality], variant, params, root, in_process=True)
        embed_runs(modality, list(params.methods), params.seeds, root, in_process=True)
        score_runs(modality, params, root, in_process=True)
    fuse_runs(params, root)
