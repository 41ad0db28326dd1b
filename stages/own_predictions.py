"""Check one of the user's own predictions files against the splits, and store it for the report."""

import sys

from fairrefuse.config import load_params
from fairrefuse.steps.own_predictions import admit_own_predictions

# The path is read here, not passed, so that no shell sees it.
name = sys.argv[1]
admit_own_predictions(name, load_params().own_predictions[name])
