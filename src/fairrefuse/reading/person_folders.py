"""Data sorted by person first, as in `p01/steps.csv` and `sub-01/beh/sub-01_task-rest_physio.tsv`."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from fairrefuse.cohort.ids import MEDIA
from fairrefuse.reading.files import walk
from fairrefuse.reading.sample_files import sample_suffix


def by_modality(folders: Sequence[Path], wanted: Collection[str]) -> dict[str, dict[str, Path]]:
    """Each modality's files, by a name that starts with their folder's. Empty unless they are people's.

    They are if they outnumber the kinds of file in them, or hold a modality that is `wanted`.
    """
    found: dict[str, dict[str, Path]] = {}
    for folder in folders:
        for file in walk(folder, 3):
            if re.fullmatch(rf"\.({MEDIA})", file.suffix, re.IGNORECASE):
                return {}
            inner = file.relative_to(folder)
            if (suffix := sample_suffix(file.name)) and (name := _kind(inner, suffix, folder.name)):
                found.setdefault(name, {})[f"{folder.name}/{inner.as_posix()}"] = file
    return found if len(folders) > max(2, len(found)) or found.keys() & set(wanted) else {}


def _kind(inner: Path, suffix: str, person: str) -> str:
    """The words of a file's name, or else of its folder's, without the person, dates and numbers."""
    for part in (inner.name[: -len(suffix)], *reversed(inner.parent.parts)):
        pieces = re.split("[_. ]", part.replace(person, "").lower())
        if words := [piece.strip("-") for piece in pieces if re.fullmatch("[-a-z]*[a-z][-a-z]*", piece)]:
            return "_".join(words)
    return ""
