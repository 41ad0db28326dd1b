"""Keeping people's rows out of git. `dvc exp run` commits every input of a stage that git does not ignore."""

import re
from contextlib import suppress
from pathlib import Path

from fairrefuse.core.commands import run
from fairrefuse.core.errors import FairReFuseError, warn


def keep_out_of_git(study: Path, path: Path) -> None:
    """Make git ignore `path`, if it lies in the study. The entry is local, so no checkout can undo it."""
    root, place = study.resolve(), (study / path).resolve()
    if root not in place.parents:
        return
    name = place.relative_to(root).as_posix()
    with suppress(FairReFuseError):  # it fails unless the path is ignored
        run(study, "git", "check-ignore", "--no-index", "--", f"./{name}")
        return
    try:
        answers = run(study, "git", "rev-parse", "--git-path", "info/exclude", "--show-prefix").split("\n")
    except FairReFuseError:  # no repository
        return
    excludes = study / answers[0]
    excludes.parent.mkdir(exist_ok=True)
    with excludes.open("a", encoding="utf-8") as file:
        file.write("\n/" + re.sub(r"([][*?\\ ])", r"\\\1", answers[1] + name) + "\n")
    warn(f"{name} holds people's rows, so git now ignores it (in {answers[0]}).")
