"""A source's files, named for messages and read only on demand."""

import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, cast

from fairrefuse.base import limits, paths
from fairrefuse.base.errors import FairReFuseError


@dataclass(frozen=True)
class File:
    """`where` is how messages name the file; `name` is its base name."""

    name: str
    where: str
    read: Callable[[], bytes]
    path: Path | None = None  # if it lies on disk, and not in an archive

    def size(self) -> int:
        """Its bytes, as stored."""
        return self.path.stat().st_size if self.path else len(self.read())

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        """The content, unzipped, for a reader that holds only a part at a time. It may have any size."""
        try:
            with self.path.open("rb") if self.path else io.BytesIO(self.read()) as stored:
                is_zipped = self.name.lower().endswith(".gz")
                yield cast("IO[bytes]", gzip.GzipFile(fileobj=stored) if is_zipped else stored)
        except (OSError, EOFError, zlib.error) as error:
            raise FairReFuseError(
                f"{self.where} cannot be read: {getattr(error, 'strerror', None) or error}."
            ) from None


def required_path(path: Path | None, source: str) -> Path:
    if path is None or path == paths.NO_PATH:
        raise FairReFuseError(f"The source {source} reads your files. Run `fairrefuse use {source} PATH`.")
    if not path.exists():
        raise FairReFuseError(
            f"{path} does not exist. Run `fairrefuse use {source} PATH` with the data's path."
        )
    return path


def is_clutter(name: str) -> bool:
    """Hidden files, macOS sidecars and the lock files of open spreadsheets."""
    return name.startswith((".", "~$", "__MACOSX"))


def listing(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_clutter(path.name))


def walk(folder: Path, depth: int = 4) -> Iterator[Path]:
    """The files under a folder, shallowest first. The depth also ends loops of links."""
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    visible = [entry for entry in entries if not is_clutter(entry.name)]
    yield from (Path(entry) for entry in visible if not entry.is_dir())
    for entry in visible:
        if depth and entry.is_dir() and os.access(entry, os.R_OK | os.X_OK):
            yield from walk(Path(entry), depth - 1)


def on_disk(path: Path) -> File:
    return File(path.name, str(path), partial(_read_file, path), path)


def _read_file(path: Path) -> bytes:
    try:
        limits.check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise FairReFuseError(f"{path} cannot be read: {error.strerror}.") from None
