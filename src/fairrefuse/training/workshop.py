"""The folder in which a stage's fits are made."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairrefuse import layout


def local_folder(name: str) -> Path:
    """Under the workspace, also when DVC runs an experiment in a copy of it."""
    folder = Path(os.environ.get("DVC_ROOT", ".")).resolve() / layout.LOCAL / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def open_workshop() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=local_folder("scratch")) as folder:
        yield Path(folder)
