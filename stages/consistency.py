"""Score each sample's consistency in one modality."""

import sys

from fairrefuse import layout
from fairrefuse.consistency import score_cohort
from fairrefuse.embedded import Embedded
from fairrefuse.errors import exit_on_error
from fairrefuse.features.pooled import Pooled
from fairrefuse.params.base import load_params
from fairrefuse.params.methods import ConsistencyParams
from fairrefuse.roster import load_runs
from fairrefuse.storage import atomically, nest, write_arrays

with exit_on_error():
    modality = sys.argv[1]
    params = load_params(ConsistencyParams)
    pooled = Pooled.load(layout.modality_table(layout.POOLED, modality))
    with atomically(layout.CONSISTENCY / modality) as draft:
        for run, roster in load_runs(params.seeds):
            for variant in params.methods:
                embedded = Embedded.load(run.file(layout.EMBEDDINGS / modality / variant))
                bank, scores = score_cohort(embedded, pooled, roster, params.consistency)
                write_arrays({**scores, **nest("bank", bank.arrays())}, run.file(draft / variant))
