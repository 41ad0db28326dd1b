"""Probe each modality's embeddings for the group."""

import pandas as pd

from fairrefuse import layout
from fairrefuse.embedded import Embedded
from fairrefuse.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.methods import ProbeParams
from fairrefuse.probe import COLUMNS, probe_groups
from fairrefuse.roster import load_runs
from fairrefuse.storage import write_table

with exit_on_error():
    params = load_params(ProbeParams)
    tables = [
        table.assign(variant=variant, modality=modality, seed=run.seed, fold=run.fold)
        for run, roster in load_runs(params.seeds)
        for variant in params.methods
        for modality in params.modalities
        for table in probe_groups(Embedded.load(run.file(layout.EMBEDDINGS / modality / variant)), roster)
    ]
    probes = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=COLUMNS)
    write_table(probes[COLUMNS], layout.EVALUATION / "probe.parquet")
