"""What `stages/run` starts: `python -m fairrefuse.pipeline STAGE [ARGUMENT...]`. Keep this name."""

import runpy
import sys

from fairrefuse.core import paths
from fairrefuse.core.errors import exit_on_error
from fairrefuse.core.library import require_recorded_code

with exit_on_error():
    stage = sys.argv.pop(1)
    require_recorded_code(paths.STAGES / f"{stage}.lock")
    runpy.run_path(str(paths.STAGES / f"{stage}.py"), run_name="__main__")
