"""Hashes of the installed code. A study records them, so that DVC sees when a stage's code has changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError

PACKAGE = Path(__file__).parents[1]


def files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's files without hidden and compiled ones."""
    found = [path] if path.is_file() else sorted(path.rglob("[!.]*"))
    return [file for file in found if file.is_file() and file.suffix != ".pyc"]


def digest(files: Iterable[Path], *texts: str) -> str:
    """One hash of the files' contents and the texts, in their order."""
    whole = hashlib.sha256("\0".join(texts).encode())
    for path in files:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:32]


def package_hash(name: str) -> str:
    """The hash of one of the installed packages, such as `fusion`, as a line of text."""
    folder = PACKAGE / name
    files = files_in(folder)
    return digest(files, *(file.relative_to(folder).as_posix() for file in files)) + "\n"


def require_recorded_code() -> None:
    """In a study, refuse to run other code than its hashes, and so dvc.lock, would name."""
    if not paths.RECORD.exists():  # fairrefuse's own repository, where stages depend on the code itself
        return
    hashes = {file.name: file.read_text() for file in files_in(paths.CODE_HASHES)}
    if not hashes or any(recorded != package_hash(name) for name, recorded in hashes.items()):
        raise FairReFuseError(
            "The installed fairrefuse is not the code that this study records. "
            f"Run `fairrefuse upgrade`, or install the version that {paths.RECORD} names."
        )
