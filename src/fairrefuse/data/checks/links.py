"""Linked folders in the data. They are read, but DVC's hash of `data.path` does not follow them."""

import os
from pathlib import Path

from fairrefuse.data.cohort import Finding


def find_linked_folders(data: Path) -> list[Finding]:
    folders = (Path(parent, name) for parent, names, _ in os.walk(data) for name in names)
    if not (links := sorted(it.relative_to(data).as_posix() for it in folders if it.is_symlink())):
        return []
    message = (
        "DVC does not watch a folder that is a symbolic link. After a change there, results are stale "
        "until `dvc repro --force`. It does watch linked files, as `cp -rs` makes them."
    )
    # A folder may be named after a person, so the names stay out of the message.
    return [Finding("linked_folder", message, warning=True, samples=tuple(links))]
