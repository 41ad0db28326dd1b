"""The folder in which a stage's fits are made, and from which a killed stage resumes.

DVC deletes a stage's outputs before it runs, so this lies outside them. Its name is a digest of
all that the fits depend on: state made with other data, code or parameters is never found.
"""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock

from fairrefuse.core import paths, registry
from fairrefuse.params.training import TrainParams

_PACKAGE = Path(__file__).parents[1]
# What a fit runs: its stage's dependencies in dvc.yaml, as a test checks.
TRAINING_CODE = (
    "*.py",
    "features/*.py",
    "models/*.py",
    "params/base.py",
    "params/training.py",
    "training/*.py",
)


def local_folder(name: str) -> Path:
    """Under the workspace, also when DVC runs an experiment in a copy of it."""
    folder = Path(os.environ.get("DVC_ROOT", ".")).resolve() / paths.LOCAL / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def digest(files: Iterable[Path], *texts: str) -> str:
    whole = hashlib.sha256("\0".join(texts).encode())
    for path in files:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:32]


def code_digest(variant: str) -> str:
    files = sorted(file for pattern in TRAINING_CODE for file in _PACKAGE.glob(pattern))
    versions = (torch.__version__.partition("+")[0], np.__version__)
    return digest([*files, registry.locate("variants", variant)], *versions)


@dataclass(frozen=True)
class ResumeStore:
    folder: Path
    code: str

    @property
    def finished(self) -> Path:
        return self.folder / "finished"

    def checkpoint(self, fit: str) -> Path:
        return self.finished / f"{fit}.safetensors"

    def state(self, fit: str) -> Path:
        return self.folder / "running" / f"{fit}.safetensors"

    def tally(self, fit: str) -> Path:
        return self.folder / "running" / f"{fit}.epochs"


@contextmanager
def open_resume_store(
    name: str, modalities: Iterable[str], variant: str, params: TrainParams
) -> Iterator[ResumeStore]:
    """The folder outlives a failure, and is deleted on success."""
    tables = [
        paths.SAMPLES,
        paths.SPLITS,
        *(paths.modality_table(paths.FEATURES, it) for it in modalities),
    ]
    code = code_digest(variant)
    folder = local_folder("resume") / f"{name}-{variant}-{digest(tables, code, params.model_dump_json())}"
    # Two queued experiments may need the very same fits.
    with FileLock(local_folder("locks") / folder.name):
        folder.mkdir(exist_ok=True)
        yield ResumeStore(folder, code)
        shutil.rmtree(folder)
