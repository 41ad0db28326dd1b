"""Score each sample's consistency in one modality."""

import sys

from fairrefuse.params.base import load_params
from fairrefuse.params.methods import ConsistencyParams
from fairrefuse.pipeline.consistency import score_runs

score_runs(sys.argv[1], load_params(ConsistencyParams))
