"""The stages from ingest to export, run in this process on a cohort in memory."""

import tempfile
from pathlib import Path

from fairrefuse.data.cohort import Cohort
from fairrefuse.model.stored import Model
from fairrefuse.params.export import ExportParams
from fairrefuse.pipeline.export import gather_model
from fairrefuse.pipeline.ingest import store_cohort
from fairrefuse.pipeline.refit import fit_methods


def fit_model(cohort: Cohort, params: ExportParams) -> Model:
    """`cohort.subjects` is a samples table. Nobody is kept for a test."""
    with tempfile.TemporaryDirectory(prefix="fairrefuse-") as folder:
        root = Path(folder)
        store_cohort(cohort, cohort.subjects, params, root, test=False)
        fit_methods(params, root)
        return gather_model(params, root).described(source=None)
