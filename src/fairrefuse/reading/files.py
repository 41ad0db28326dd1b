"""A source's files, on disk or inside zip archives. Members go to memory: nothing is ever unpacked."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from fairrefuse import layout
from fairrefuse.errors import FairReFuseError
from fairrefuse.reading import limits

# zipfile raises the last two for encrypted members and unknown compression methods.
_ZIP_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
    NotImplementedError,
)


@dataclass(frozen=True)
class File:
    """`where` is how messages name the file; `name` is its base name."""

    name: str
    where: str
    read: Callable[[], bytes]


def required_path(path: Path | None, source: str) -> Path:
    if path is None or path == layout.NO_PATH:
        raise FairReFuseError(f"The source {source} reads your files. Run `fairrefuse use {source} PATH`.")
    if not path.exists():
        raise FairReFuseError(
            f"{path} does not exist. Run `fairrefuse use {source} PATH` with the data's place."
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
    return File(path.name, str(path), partial(_read_file, path))


def _read_file(path: Path) -> bytes:
    try:
        limits.check_size(path.stat().st_size, str(path))
        return path.read_bytes()
    except OSError as error:
        raise FairReFuseError(f"{path} cannot be read: {error.strerror}.") from None


def in_zip(path: Path) -> list[File]:
    """The archive stays open for as long as any of its members is held."""
    try:
        archive = zipfile.ZipFile(path)
    except _ZIP_FAULTS as error:
        raise damaged(str(path), error) from None
    members = []
    for member in archive.infolist():
        name = PurePosixPath(member.filename.replace("\\", "/")).name
        if not member.is_dir() and not is_clutter(name):
            where = f"{path}:{member.filename}"
            members.append(File(name, where, partial(_read_member, archive, member, where)))
    return members


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, where: str) -> bytes:
    limits.check_size(member.file_size, where)
    limits.check_expansion(member.compress_size, member.file_size, where)
    try:
        with archive.open(member) as stream:
            # Asking for the declared size bounds memory even if the declaration lies.
            return stream.read(member.file_size)
    except _ZIP_FAULTS as error:
        raise damaged(where, error) from None


def damaged(where: str, error: Exception) -> FairReFuseError:
    return FairReFuseError(f"{where} is truncated or damaged ({error}). Download it again.")
