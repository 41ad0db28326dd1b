"""Running git and DVC, which the library never imports."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from fairrefuse.base.errors import FairReFuseError


def run(root: Path, *command: str, **variables: str) -> str:
    """The command's output. It and its stages use this interpreter's environment, activated or not."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    environment = {**os.environ, **variables, "PATH": path, "DVC_ROOT": str(root.resolve())}
    if not shutil.which(command[0], path=path):
        raise FairReFuseError(f"{command[0]} is not on the PATH. Install {command[0]}.")
    done = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise FairReFuseError(f"`{' '.join(command)}` failed in {root}:\n{done.stderr.strip()}")
    return done.stdout


def dvc(root: Path, *arguments: str, **variables: str) -> str:
    """The output of a DVC command in `root`, with `variables` added to its environment."""
    return run(root, sys.executable, "-m", "dvc", *arguments, **variables)
