"""Probe each modality's embeddings for the group."""

import pandas as pd

from fairrefuse.core import paths
from fairrefuse.core.embedded import Embedded
from fairrefuse.core.fold import load_runs
from fairrefuse.core.storage import write_table
from fairrefuse.params.base import load_params
from fairrefuse.params.methods import ProbeParams
from fairrefuse.pipeline.probe import COLUMNS, probe_groups

params = load_params(ProbeParams)
tables = [
    table.assign(variant=variant, modality=modality, seed=run.seed, fold=run.fold)
    for run, fold in load_runs(params.seeds)
    for variant in params.methods
    for modality in params.modalities
    for table in probe_groups(Embedded.load(run.file(paths.EMBEDDINGS / modality / variant)), fold)
]
probes = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
write_table(probes[COLUMNS], paths.EVALUATION / "probe.parquet")
