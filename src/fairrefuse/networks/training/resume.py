"""The folder in which a stage's fits are made, and from which a killed stage resumes.

DVC deletes a stage's outputs before it runs, so this lies outside them. Its name is a digest of
all that the fits depend on: state made with other data, code or parameters is never found.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from filelock import FileLock

from fairrefuse.base import paths, registry
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.library import PACKAGE, digest, files_in
from fairrefuse.base.storage import read_arrays
from fairrefuse.config import Params

# What a fit runs. A test compares this with the train stage's imports.
TRAINING_CODE = ("base", "config", "cohort", "networks", "steps")
TRAINING_KEYS: dict[str, Any] = {
    **dict.fromkeys(("lr", "batch_size", "epochs", "seeds", "encoder", "train"), True),
    "plugins": {"encoders", "variants"},
}


def local_folder(name: str, root: Path) -> Path:
    """Under the workspace, also when DVC runs an experiment in a copy of it. An absolute `root` stays."""
    folder = (os.environ.get("DVC_ROOT", ".") / root).resolve() / paths.LOCAL / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def code_digest(variant: str, params: Params) -> str:
    """Of the code, plugins and libraries that train `variant`."""
    files = [file for part in TRAINING_CODE for file in files_in(PACKAGE / part)]
    encoders = [registry.locate("encoders", name) for name in (params.encoder.sequences, params.encoder.rows)]
    versions = (torch.__version__.partition("+")[0], np.__version__)
    return digest([*files, *encoders, registry.locate("variants", variant)], *versions)


@dataclass(frozen=True)
class ResumeStore:
    """Where each fit, by its name, keeps its files. `code` is the digest that a worker must match."""

    folder: Path
    code: str

    def checkpoint(self, fit: str) -> Path:
        return self.folder / "finished" / f"{fit}.safetensors"

    def state(self, fit: str) -> Path:
        return self.folder / "running" / f"{fit}.safetensors"

    def tally(self, fit: str) -> Path:
        return self.folder / "running" / f"{fit}.epochs"


@contextmanager
def open_resume_store(
    name: str, modalities: Iterable[str], variant: str, params: Params, root: Path
) -> Iterator[ResumeStore]:
    """The folder outlives a failure, and is deleted on success."""
    tables = [
        paths.SAMPLES,
        paths.SPLITS,
        *(paths.modality_table(paths.FEATURES, modality) for modality in modalities),
    ]
    code = code_digest(variant, params)
    key = digest([root / table for table in tables], code, params.model_dump_json(include=TRAINING_KEYS))
    folder = local_folder("resume", root) / f"{name}-{variant}-{key}"
    # Two queued experiments may need the very same fits.
    with FileLock(local_folder("locks", root) / folder.name):
        folder.mkdir(exist_ok=True)
        _discard_damaged(folder)
        yield ResumeStore(folder, code)
        shutil.rmtree(folder)


def _discard_damaged(folder: Path) -> None:
    """A power cut can leave a renamed file without its content."""
    for file in sorted(folder.rglob("[!.]*.safetensors")):
        try:
            read_arrays(file)
        except (FairReFuseError, ValueError):
            warn(f"{file} is damaged, so that fit starts again.")
            file.unlink()
