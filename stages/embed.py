"""Export one modality's embeddings and class probabilities."""

import sys

from fairrefuse import layout
from fairrefuse.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.methods import MethodParams
from fairrefuse.storage import atomically
from fairrefuse.training.stage import embed_runs

with exit_on_error():
    modality = sys.argv[1]
    params = load_params(MethodParams)
    with atomically(layout.EMBEDDINGS / modality) as draft:
        for variant in params.methods:
            embed_runs(modality, variant, params.seeds, draft / variant)
