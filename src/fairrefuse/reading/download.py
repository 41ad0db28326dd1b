"""A corpus as it was downloaded: files found by base name, in any folder or in the named archives."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from fairrefuse.errors import FairReFuseError
from fairrefuse.reading.files import File, in_zip, on_disk, walk


class Download:
    def __init__(self, path: Path, archives: str) -> None:
        """`archives` is a lower-case pattern for the zip files to look into."""
        paths = list(walk(path)) if path.is_dir() else [path]
        self._on_disk = _by_name([on_disk(found) for found in paths])
        self._packed: dict[str, list[File]] = {}
        self.faults: list[str] = []
        for found in paths:
            if found == path or fnmatchcase(found.name.lower(), archives):
                try:
                    self._packed |= _by_name(in_zip(found))
                except FairReFuseError as error:
                    self.faults.append(str(error))

    def find(self, name: str) -> File | None:
        """An unpacked file comes before its archive's. Unpacked copies must agree."""
        files = self._on_disk.get(name.lower()) or self._packed.get(name.lower(), [])
        for copy in files[1:]:
            if copy.read() != files[0].read():
                raise FairReFuseError(f"{files[0].where} and {copy.where} differ. Move the wrong one away.")
        return files[0] if files else None

    def matching(self, pattern: str) -> Iterator[re.Match[str]]:
        """The lower-case base names that match a regular expression in full."""
        compiled = re.compile(pattern)
        return filter(None, map(compiled.fullmatch, sorted(self._on_disk.keys() | self._packed.keys())))

    def lacks(self, what: str, path: Path, advice: str) -> FairReFuseError:
        """A damaged archive is the likelier cause of a missing file."""
        return FairReFuseError(self.faults[0] if self.faults else f"{path} holds no {what}. {advice}")


def _by_name(files: list[File]) -> dict[str, list[File]]:
    named: dict[str, list[File]] = {}
    for file in files:
        named.setdefault(file.name.lower(), []).append(file)
    return named
