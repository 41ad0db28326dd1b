"""Turn one modality's recordings or transcripts into features."""

import sys

from fairrefuse.params.base import load_params
from fairrefuse.params.extract import ExtractParams
from fairrefuse.pipeline.extract import extract

extract(sys.argv[1], load_params(ExtractParams))
