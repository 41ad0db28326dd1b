"""Outcomes stored by the content of their input, so that no recording is extracted twice."""

import hashlib
import os
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.library import digest
from fairrefuse.base.storage import read_arrays, read_json, write_arrays, write_json
from fairrefuse.cohort.recording import Recording
from fairrefuse.recordings.inputs import Input
from fairrefuse.recordings.running import Outcome
from fairrefuse.recordings.turns import Turn

_DIGESTS = "files.json"


def study_cache() -> Path | None:
    """In the workspace, also when DVC runs an experiment in a copy of it. None outside a study."""
    root = Path(os.environ.get("DVC_ROOT", "."))
    return root.resolve() / paths.LOCAL / "extracted" if (root / paths.PIPELINE).exists() else None


class Cache:
    """A folder of one file for each outcome. Without a folder, outcomes stay in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._held: dict[str, Outcome] = {}
        self._digests: dict[str, list] = {}
        if folder:
            with suppress(FairReFuseError, OSError):
                self._digests = read_json(folder / _DIGESTS)

    def key(self, step: str, found: Input) -> str:
        """Of the outcome of the step with this digest on `found`."""
        content = self._file_digest(found.path) if found.path else ""
        return f"{step}/{digest([], content, repr((found.segments, found.stretch)), repr(found.turns))}"

    def _file_digest(self, path: Path) -> str:
        """A file is hashed again only once the file system says that it has changed."""
        status, name = path.stat(), hashlib.sha256(bytes(path)).hexdigest()[:32]
        state = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        if self._digests.get(name, [])[1:] != state:
            self._digests[name] = [digest([path]), *state]
        return self._digests[name][0]

    def save_digests(self) -> None:
        if self._folder:
            write_json(self._digests, self._folder / _DIGESTS)

    def get(self, key: str) -> Outcome | None:
        """A damaged entry counts as missing."""
        if not self._folder:
            return self._held.get(key)
        try:
            arrays, details = read_arrays(self._folder / f"{key}.safetensors")
        except (FairReFuseError, OSError):
            return None
        recording = (
            Recording(tuple(details["features"]), arrays["values"], arrays.get("times")) if arrays else None
        )
        turns = tuple(Turn(*turn) for turn in details["turns"])
        return Outcome(recording, turns, details["quality"], details["error"])

    def put(self, key: str, outcome: Outcome) -> None:
        if not self._folder:
            self._held[key] = outcome
            return
        made = outcome.recording
        arrays = {"values": made.values, "times": made.times} if made else {}
        details = {
            "features": made.features if made else [],
            "turns": [astuple(turn) for turn in outcome.turns],
            "quality": outcome.quality,
            "error": outcome.error,
        }
        present = {name: array for name, array in arrays.items() if array is not None}
        write_arrays(present, self._folder / f"{key}.safetensors", details)
