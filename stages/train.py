"""Train one modality's encoder under one debiasing variant."""

import sys

from fairrefuse.config import load_params
from fairrefuse.steps.train import train_runs

modality, variant = sys.argv[1:]
train_runs(modality, [modality], variant, load_params())
