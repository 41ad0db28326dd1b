"""Train and apply the model that reads all modalities at once, under one debiasing variant."""

import sys

from fairrefuse.params.base import load_params
from fairrefuse.params.training import JointParams
from fairrefuse.pipeline.train import embed_runs, train_runs

variant, params = sys.argv[1], load_params(JointParams)
train_runs("cross_attention", params.modalities, variant, params)
embed_runs("cross_attention", [variant], params.seeds)
