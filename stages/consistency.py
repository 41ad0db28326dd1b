"""Score each sample's consistency in one modality."""

import sys

from fairrefuse.config import load_params
from fairrefuse.steps.consistency import score_runs

score_runs(sys.argv[1], load_params())
