"""Probe each modality's embeddings for the group, and find the inputs that the model relies on."""

import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.storage import write_json, write_table
from fairrefuse.cohort.fold import load_runs
from fairrefuse.config import load_params
from fairrefuse.model.importance.study import importance_of
from fairrefuse.networks.embedded import Embedded
from fairrefuse.steps.probe import COLUMNS, probe_groups

params = load_params()
tables = [
    table.assign(variant=variant, modality=modality, seed=run.seed, fold=run.fold)
    for run, fold in load_runs(params.seeds)
    for variant in params.methods
    for modality in params.modalities
    for table in probe_groups(Embedded.load(run.file(paths.EMBEDDINGS / modality / variant)), fold)
]
probes = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
write_table(probes[COLUMNS], paths.EVALUATION / "probe.parquet")
write_json(importance_of(params), paths.EVALUATION / "importance.json")
