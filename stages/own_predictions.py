"""Check one of the user's own predictions files against the splits, and store it for the report."""

import sys
from pathlib import Path

from fairrefuse.errors import exit_on_error
from fairrefuse.report.own import admit_own_predictions

with exit_on_error():
    name, path = sys.argv[1:]
    admit_own_predictions(name, Path(path))
