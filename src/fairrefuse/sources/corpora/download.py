"""A corpus as it was downloaded: files found by base name, in any folder or in its archives."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.finding import Finding
from fairrefuse.reading.archives import in_tar, in_zip
from fairrefuse.reading.files import File, on_disk, walk


class Download:
    """Names are matched whole, in any case. An unpacked file comes before its archive's."""

    def __init__(self, path: Path, archives: str | None = None) -> None:
        """`archives` matches the lower-case names of zip files that hold the whole corpus."""
        self._path = path
        self._paths: dict[str, list[Path]] = {}
        self._packed: dict[str, list[File]] = {}
        self.archive_errors: list[str] = []
        for found in walk(path) if path.is_dir() else [path]:
            self._paths.setdefault(found.name.lower(), []).append(found)
            if archives and (found == path or re.fullmatch(archives, found.name.lower())):
                try:
                    for member in in_zip(found):
                        self._packed.setdefault(member.name.lower(), []).append(member)
                except FairReFuseError as error:
                    self.archive_errors.append(str(error))

    def copies(self, name: str) -> list[File]:
        unpacked = [on_disk(path) for path in self._paths.get(name.lower(), [])]
        return unpacked or self._packed.get(name.lower(), [])

    def find(self, name: str) -> File | None:
        """Copies must agree."""
        files = self.copies(name)
        for copy in files[1:]:
            if copy.read() != files[0].read():
                raise FairReFuseError(f"{files[0].where} and {copy.where} differ. Move the wrong one away.")
        return files[0] if files else None

    def fetch(self, names: Collection[str], archive: str) -> dict[str, File]:
        """Those of `names` that exist. `archive` is opened, as zip or tar, only for what is not unpacked."""
        found = {name: file for name in names if (file := self.find(name))}
        wanted = {name.lower(): name for name in names if name not in found}
        for suffix in (".zip", ".tar.gz", ".tgz", ".tar"):
            if wanted and (paths := self._paths.get(archive.lower() + suffix)):
                for member in in_zip(paths[0]) if suffix == ".zip" else in_tar(paths[0], wanted.keys()):
                    if member.name.lower() in wanted:
                        found.setdefault(wanted[member.name.lower()], member)
                break
        return found

    def matching(self, pattern: str) -> Iterator[re.Match[str]]:
        """The lower-case base names that match a regular expression in full."""
        names = sorted(self._paths.keys() | self._packed.keys())
        return filter(None, map(re.compile(pattern).fullmatch, names))

    def sample_ids(self, pattern: str, example: str, advice: str) -> list[str]:
        """The ids that the pattern's first group captures. There must be one at least."""
        if ids := sorted({match[1] for match in self.matching(pattern)}):
            return ids
        raise self.lacks(example, advice)

    def lacks(self, what: str, advice: str) -> FairReFuseError:
        """A damaged archive is the likelier cause of a missing file."""
        return FairReFuseError(
            self.archive_errors[0] if self.archive_errors else f"{self._path} holds no {what}. {advice}"
        )


def untracked(path: Path) -> Finding:
    message = "A file is outside `data.path`, where DVC does not notice changes. Move it inside."
    return Finding("untracked_file", message, samples=(path.name,))


def whole_modalities(wanted: Mapping[str, Sequence[str]], found: Mapping[str, File]) -> dict[str, list[File]]:
    """A modality with none of its files is absent. One with only some is a broken download."""
    files = {}
    for modality, names in wanted.items():
        if not (missing := [name for name in names if name not in found]):
            files[modality] = [found[name] for name in names]
        elif len(missing) < len(names):
            raise FairReFuseError(
                f"{', '.join(missing)} is missing. Add it, or change `reading.{modality}_features`."
            )
    return files
