"""Train one modality's encoder under one debiasing variant."""

import sys

from fairrefuse.params.base import load_params
from fairrefuse.params.training import TrainParams
from fairrefuse.pipeline.train import train_runs

modality, variant = sys.argv[1:]
train_runs(modality, [modality], variant, load_params(TrainParams))
