"""Train and apply the model that reads all modalities at once, under one debiasing variant."""

import sys

from fairrefuse.config import load_params
from fairrefuse.steps.train import embed_runs, train_runs

variant, params = sys.argv[1], load_params()
train_runs("cross_attention", params.modalities, variant, params)
embed_runs("cross_attention", [variant], params.seeds)
