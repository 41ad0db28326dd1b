"""Export one modality's embeddings and class probabilities."""

import sys

from fairrefuse.params.base import load_params
from fairrefuse.params.methods import MethodParams
from fairrefuse.pipeline.train import embed_runs

params = load_params(MethodParams)
embed_runs(sys.argv[1], list(params.methods), params.seeds)
