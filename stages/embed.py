"""Export one modality's embeddings and class probabilities."""

import sys

from fairrefuse.core import paths
from fairrefuse.core.errors import exit_on_error
from fairrefuse.core.storage import atomically
from fairrefuse.params.base import load_params
from fairrefuse.params.methods import MethodParams
from fairrefuse.pipeline.train import embed_runs

with exit_on_error():
    modality = sys.argv[1]
    params = load_params(MethodParams)
    with atomically(paths.EMBEDDINGS / modality) as draft:
        for variant in params.methods:
            embed_runs(modality, variant, params.seeds, draft / variant)
