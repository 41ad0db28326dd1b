"""Members of zip and tar archives. They go to memory, so no name in an archive can reach the disk."""

import copy
import tarfile
import zipfile
from collections.abc import Collection
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from isal import igzip, isal_zlib

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.reading.files import File, is_clutter

# zipfile raises RuntimeError for encrypted members and unknown compression methods.
_READ_ERRORS: tuple[Any, ...] = (
    zipfile.BadZipFile,
    tarfile.TarError,
    isal_zlib.error,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
)


def in_zip(path: Path) -> list[File]:
    """The archive stays open for as long as any of its members is held."""
    try:
        archive = zipfile.ZipFile(path)
    except _READ_ERRORS as error:
        raise _damaged(str(path), error) from None
    members = []
    for member in archive.infolist():
        name = _base_name(member.filename)
        if not member.is_dir() and not is_clutter(name):
            where = f"{path}:{member.filename}"
            members.append(File(name, where, partial(_read_member, archive, member, where)))
    return members


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, where: str) -> bytes:
    limits.check_size(member.file_size, where)
    limits.check_expansion(member.compress_size, member.file_size, where)
    try:
        if member.compress_type == zipfile.ZIP_DEFLATED:
            return _inflate(archive, member)
        with archive.open(member) as stream:
            return stream.read(member.file_size)
    except _READ_ERRORS as error:
        raise _damaged(where, error) from None


def _inflate(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """ISA-L inflates twice as fast as zlib, so zipfile is only asked for the packed bytes."""
    packed = copy.copy(member)
    packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
    del packed.CRC  # it is the checksum of the unpacked bytes
    # Stopping at the declared size bounds memory even if the declaration is false.
    data = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS).decompress(
        archive.read(packed), member.file_size + 1
    )
    if (len(data), isal_zlib.crc32(data)) != (member.file_size, member.CRC):
        raise zipfile.BadZipFile("Bad CRC-32")
    return data


def _damaged(where: str, error: Exception) -> FairReFuseError:
    cause = str(error).partition("\n")[0].rstrip(":") or "it ends early"
    return FairReFuseError(f"{where} is truncated or damaged ({cause}). Download it again.")


def in_tar(path: Path, wanted: Collection[str]) -> list[File]:
    """The members with these lower-case base names. A tar has no index, so it is read up to the last one."""
    members: dict[str, File] = {}
    try:
        unpack = open if path.suffix.lower() == ".tar" else igzip.open
        with unpack(path, "rb") as unpacked, tarfile.open(fileobj=unpacked, mode="r:") as archive:
            for member in archive:
                limits.check_expansion(path.stat().st_size, member.offset_data + member.size, str(path))
                name, where = _base_name(member.name), f"{path}:{member.name}"
                if name.lower() in wanted and member.isfile() and (stream := archive.extractfile(member)):
                    limits.check_size(member.size, where)
                    members[name.lower()] = File(name, where, partial(bytes, stream.read()))
                    if len(members) == len(wanted):
                        break
    except _READ_ERRORS as error:
        raise _damaged(str(path), error) from None
    return list(members.values())


def _base_name(member: str) -> str:
    return PurePosixPath(member.replace("\\", "/")).name
