"""Linked folders in the data. They are read, but DVC's hash of `data.path` does not follow them."""

import os
from pathlib import Path

from fairrefuse.cohort.finding import Finding
from fairrefuse.config import Params
from fairrefuse.reading.layout import ignored_entries


def find_linked_folders(params: Params) -> list[Finding]:
    """A link to another place in the data does no harm, as DVC watches that place."""
    data = params.data.path
    links = []
    for parent, names, _ in os.walk(data):
        folders = [Path(parent, name) for name in names]
        ignored = ignored_entries(folders, params.reading.ignore)
        names[:] = [folder.name for folder in folders if folder not in ignored and folder.name[0] != "."]
        links += [
            link.relative_to(data).as_posix()
            for link in (Path(parent, name) for name in names)
            if link.is_symlink() and not link.resolve().is_relative_to(data.resolve())
        ]
    if not links:
        return []
    message = (
        "DVC does not watch a folder that is a symbolic link, so results would stay as they are after a "
        "change there, until `dvc repro --force`."
    )
    detail = "Move or copy the folder into the data, or link its files one by one, as `cp -rs` does."
    # A folder may be named after a person, so the names stay out of the message.
    return [Finding("linked_folder", message, True, tuple(sorted(links)), "stops", detail=detail)]
