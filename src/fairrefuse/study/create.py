"""`fairrefuse init`: making a study."""

import shutil
import sys
from collections.abc import Mapping
from contextlib import ExitStack, chdir, suppress
from pathlib import Path
from typing import Any

from fairrefuse.base import paths
from fairrefuse.base.commands import run
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.ignoring import keep_out_of_git
from fairrefuse.base.storage import write_text
from fairrefuse.study import template
from fairrefuse.study.outputs import require_no_user_files
from fairrefuse.study.use import use_source


def init_study(
    folder: Path,
    source: str = "simulated",
    path: Path | None = None,
    *,
    attribute: str | None = None,
    reading: Mapping[str, Any] | None = None,
) -> None:
    """Make a study of `source` in `folder`, and commit it. `attribute` and `reading` are the user's options.

    Files that are already in `folder` stay as they are, and stay out of the first commit.
    """
    run(Path(), "git", "--version")  # fail before anything is written
    managed = template.managed_files()
    files = template.starter_files() | managed
    names = [*files, str(paths.RECORD), str(paths.READ_PLAN)]
    if taken := [name for name in names if (folder / name).exists()]:
        raise FairReFuseError(
            f"{folder / taken[0]} already exists. Choose a new folder, or use `fairrefuse upgrade`."
        )
    path = path and path.expanduser().resolve()
    require_no_user_files(folder, managed[str(paths.PIPELINE)])
    with ExitStack() as undo:
        for name, content in files.items():
            for parent in reversed((folder / name).parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(shutil.rmtree, parent)
            undo.callback((folder / name).unlink, missing_ok=True)
            (folder / name).write_bytes(content)
        with chdir(folder):
            use_source(source, path, attribute=attribute, reading=reading)
        undo.pop_all()
    record_installation(folder, managed)
    template.add_ignore_rules(folder)
    run(folder, "git", "init", "--quiet")
    if path:
        keep_out_of_git(folder, path)
    _first_commit(folder, [*names, *map(str, (paths.GITIGNORE, paths.GITATTRIBUTES, paths.DVCIGNORE))])


def record_installation(folder: Path, managed: dict[str, bytes]) -> None:
    """Note which version made the `managed` files, and which Python runs it."""
    template.write_record(folder, managed)
    # Where stages/run finds this environment when it is not activated.
    write_text(sys.executable, folder / paths.LOCAL / "python")


def _first_commit(folder: Path, names: list[str]) -> None:
    identity = ["-c", "user.name=fairrefuse", "-c", "user.email="]
    with suppress(FairReFuseError):
        run(folder, "git", "var", "GIT_COMMITTER_IDENT")
        identity = []
    run(folder, "git", "add", "--force", "--", *names)
    run(folder, "git", *identity, "commit", "--quiet", "--message", "Start a fairrefuse study", "--", *names)
