"""Score each sample's consistency in one modality."""

import sys

from fairrefuse.core import paths
from fairrefuse.core.embedded import Embedded
from fairrefuse.core.errors import exit_on_error
from fairrefuse.core.fold import load_runs
from fairrefuse.core.pooled import Pooled
from fairrefuse.core.storage import atomically, nest, write_arrays
from fairrefuse.fusion.consistency import score_cohort
from fairrefuse.params.base import load_params
from fairrefuse.params.methods import ConsistencyParams

with exit_on_error():
    modality = sys.argv[1]
    params = load_params(ConsistencyParams)
    pooled = Pooled.load(paths.modality_table(paths.POOLED, modality))
    with atomically(paths.CONSISTENCY / modality) as draft:
        for run, fold in load_runs(params.seeds):
            for variant in params.methods:
                embedded = Embedded.load(run.file(paths.EMBEDDINGS / modality / variant))
                bank, scores = score_cohort(embedded, pooled, fold, params.consistency)
                write_arrays({**scores, **nest("bank", bank.arrays())}, run.file(draft / variant))
