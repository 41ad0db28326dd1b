"""Train and apply the model that reads all modalities at once, under one debiasing variant."""

import sys

from fairrefuse.core import paths
from fairrefuse.core.errors import exit_on_error
from fairrefuse.core.storage import atomically
from fairrefuse.params.base import load_params
from fairrefuse.params.training import JointParams
from fairrefuse.pipeline.train import embed_runs, train_runs

NAME = "cross_attention"

with exit_on_error():
    variant = sys.argv[1]
    params = load_params(JointParams)
    train_runs(NAME, params.modalities, variant, params)
    with atomically(paths.EMBEDDINGS / NAME / variant) as draft:
        embed_runs(NAME, variant, params.seeds, draft)
