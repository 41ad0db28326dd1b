"""DVC deletes a stage's outputs before it runs, so no file of the user's may lie among them."""

import hashlib
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.yaml_limits import parse_yaml, read_yaml

_CACHE = Path(".dvc/cache/files/md5")
# What file browsers leave in folders. .dvcignore lists the same.
_LITTER = (".DS_Store", "._*", "Thumbs.db", "desktop.ini")


def require_no_user_files(study: Path, pipeline: bytes | None = None) -> None:
    """Refuse a study in which a stage would delete a file that no stage wrote.

    `pipeline` is the dvc.yaml that the study is about to get, if not the one that it has.
    """
    written = set(_outputs(_read(study / paths.LOCK)))
    stages = parse_yaml(pipeline, paths.PIPELINE) if pipeline else _read(study / paths.PIPELINE)
    patterns = _outputs(stages, deleted=True)
    for output in (found for pattern in patterns for found in study.glob(str(pattern))):
        for file in sorted([output, *output.rglob("*")]):
            if any(map(file.match, _LITTER)):
                continue
            if file.is_file() and not _made_by_a_stage(study, file.relative_to(study), written):
                raise FairReFuseError(
                    f"`dvc repro` would delete {file}, as the pipeline writes {output}. "
                    "Move it to a folder of your own, such as data/raw."
                )


def require_apart_from_outputs(study: Path, data: Path) -> None:
    """Refuse a folder of data that holds the study's outputs, or lies among them."""
    data = data.expanduser().resolve()
    for output in [paths.SAMPLES, *_outputs(_read(study / paths.PIPELINE))]:
        place = study.joinpath(*takewhile(lambda part: "*" not in part, output.parts)).resolve()
        if place.is_relative_to(data) or data.is_relative_to(place):
            raise FairReFuseError(
                f"{data} {'holds' if place.is_relative_to(data) else 'is among'} this study's outputs, "
                "which DVC deletes before each run. Move the data into a folder of its own, such as data/raw."
            )


def _read(file: Path) -> Any:
    return read_yaml(file) if file.is_file() else None


def _outputs(pipeline: Any, *, deleted: bool = False) -> Iterator[Path]:
    """The outputs in a dvc.yaml or dvc.lock, with `*` for a variable. `deleted` omits those that persist."""
    for stage in (pipeline or {}).get("stages", {}).values():
        body = stage.get("do", stage)
        for entry in [*body.get("outs", []), *body.get("metrics", [])]:
            if isinstance(entry, dict) and {"persist": True} in entry.values():
                continue  # DVC keeps it, and the report replaces only its own files there
            name = entry if isinstance(entry, str) else entry.get("path") or next(iter(entry))
            persists = deleted and isinstance(entry, dict) and (entry[name] or {}).get("persist")
            # A stage of the user's own may write anywhere.
            if not persists and name.startswith(("data/", "metrics/", "reports/")):
                yield Path(re.sub(r"\$\{.*?\}", "*", name))


def _made_by_a_stage(study: Path, file: Path, written: set[Path]) -> bool:
    if file in written or any(part.startswith(".") and part.endswith(".partial") for part in file.parts):
        return True
    if not (study / _CACHE).is_dir():  # it was erased or lies elsewhere, so only the lock can tell
        return not written.isdisjoint(file.parents)
    with (study / file).open("rb") as content:
        md5 = hashlib.file_digest(content, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    return (study / _CACHE / md5[:2] / md5[2:]).exists()
