"""What `stages/run` starts: `python -m fairrefuse.pipeline STAGE [ARGUMENT...]`."""

import atexit
import gc
import runpy
import sys

from fairrefuse.base import paths
from fairrefuse.base.errors import exit_on_error
from fairrefuse.base.library import require_recorded_code
from fairrefuse.base.warm_process import run_warm


def run_stage() -> None:
    """Run the script of the stage that the arguments name, in this process."""
    with exit_on_error():
        stage = sys.argv.pop(1)
        require_recorded_code()
        runpy.run_path(str(paths.STAGES / f"{stage}.py"), run_name="__main__")


if __name__ == "__main__":
    if (status := run_warm("fairrefuse.pipeline")) is not None:
        sys.exit(status)
    from fairrefuse.base import workers

    workers.may_fork = True
    atexit.register(gc.freeze)  # or Python would look for garbage in all of torch and pandas as it exits
    run_stage()
