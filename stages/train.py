"""Train one modality's encoder under one debiasing variant."""

import sys

from fairrefuse.errors import exit_on_error
from fairrefuse.params.base import load_params
from fairrefuse.params.training import TrainParams
from fairrefuse.training.stage import train_runs

with exit_on_error():
    modality, variant = sys.argv[1:]
    train_runs(modality, [modality], variant, load_params(TrainParams))
