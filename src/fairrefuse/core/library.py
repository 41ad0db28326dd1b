"""Hashes of the installed code. A study records them, so that DVC sees when a stage's code has changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from fairrefuse.core.errors import FairReFuseError

PACKAGE = Path(__file__).parents[1]


def files_in(path: Path) -> list[Path]:
    """The file itself, or a folder's files without hidden and compiled ones."""
    found = [path] if path.is_file() else sorted(path.rglob("[!.]*"))
    return [file for file in found if file.is_file() and file.suffix != ".pyc"]


def digest(files: Iterable[Path], *texts: str) -> str:
    whole = hashlib.sha256("\0".join(texts).encode())
    for path in files:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()[:32]


def code_hashes(parts: Iterable[str]) -> str:
    """A line with the hash and name of each of these files or folders of the package."""
    return "".join(f"{digest(files_in(PACKAGE / part))} {part}\n" for part in parts)


def require_recorded_code(record: Path) -> None:
    """Refuse to run other code than dvc.lock would name. The repository itself has no record."""
    if record.exists() and (recorded := record.read_text()) != code_hashes(recorded.split()[1::2]):
        raise FairReFuseError(
            f"The installed fairrefuse is not the code that {record} records. "
            "Run `fairrefuse upgrade`, or install the version that fairrefuse.json names."
        )
