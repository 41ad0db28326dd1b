"""Export one modality's embeddings and class probabilities."""

import sys

from fairrefuse.params.base import load_params
from fairrefuse.params.methods import MethodParams
from fairrefuse.pipeline.train import embed_runs

params = load_params(MethodParams)
for variant in params.methods:
    embed_runs(sys.argv[1], variant, params.seeds)
