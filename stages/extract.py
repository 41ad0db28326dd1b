"""Turn one modality's recordings or transcripts into features."""

import sys

from fairrefuse.config import load_params
from fairrefuse.steps.extract import extract

extract(sys.argv[1], load_params())
