"""Export one modality's embeddings and class probabilities."""

import sys

from fairrefuse.config import load_params
from fairrefuse.steps.train import embed_runs

params = load_params()
embed_runs(sys.argv[1], list(params.methods), params.seeds)
