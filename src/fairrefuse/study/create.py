"""Making a study, and bringing one up to the installed version."""

import shutil
import sys
from collections.abc import Mapping
from contextlib import ExitStack, chdir, suppress
from pathlib import Path
from typing import Any

from fairrefuse.core import paths
from fairrefuse.core.commands import run
from fairrefuse.core.errors import FairReFuseError, warn
from fairrefuse.core.ignoring import keep_out_of_git
from fairrefuse.core.storage import atomically, write_text
from fairrefuse.study import template
from fairrefuse.study.params_file import add_missing_keys
from fairrefuse.study.sharing import is_shared, share_model
from fairrefuse.study.use import use_source


def init_study(
    folder: Path,
    source: str = "simulated",
    path: Path | None = None,
    *,
    attribute: str | None = None,
    reading: Mapping[str, Any] | None = None,
) -> None:
    """Files that are already in `folder` stay as they are, and stay out of the first commit."""
    run(Path(), "git", "--version")  # fail before anything is written
    files = {**{name: template.ROOT / name for name in template.STARTERS}, **template.managed_files()}
    names = [*files, str(template.RECORD)]
    if taken := [name for name in names if (folder / name).exists()]:
        raise FairReFuseError(
            f"{folder / taken[0]} already exists. Choose a new folder, or use `fairrefuse upgrade`."
        )
    path = path and path.expanduser().resolve()
    with ExitStack() as undo:
        for name, file in files.items():
            for parent in reversed((folder / name).parents):
                if not parent.exists():
                    parent.mkdir()
                    undo.callback(shutil.rmtree, parent)
            undo.callback((folder / name).unlink, missing_ok=True)
            shutil.copyfile(file, folder / name)
        with chdir(folder):
            use_source(source, path, attribute=attribute, reading=reading)
        undo.pop_all()
    share_model(folder, shared=False)
    _record_installation(folder)
    _first_commit(folder, names)
    if path:
        keep_out_of_git(folder, path)


def upgrade_study(folder: Path) -> int:
    """Replace the study's copy of fairrefuse, and count the changes. An edited file is never replaced."""
    if not (folder / template.RECORD).exists():
        raise FairReFuseError(f"{folder / template.RECORD} is missing. Run this in a study that `init` made.")
    _, recorded = template.read_record(folder)
    files, installed = template.managed_files(), template.installed_digests()
    changed, shared = add_missing_keys(folder / paths.PARAMS), is_shared(folder)
    for name in sorted(files):
        present = template.digest(folder / name)
        if (folder / f"{name}.new").exists():
            warn(f"{name}.new is still there. Merge it into {name}, and delete it.")
        if present == installed[name] or (present and recorded.get(name) == installed[name]):
            continue
        target = folder / name
        if present not in (None, recorded.get(name)):
            target = target.with_name(f"{target.name}.new")
            warn(f"you edited {name}, so it stays. Merge {target.name} into it before you run the pipeline.")
        with atomically(target) as draft:
            shutil.copyfile(files[name], draft)
        changed += 1
    for name in recorded.keys() - files.keys():
        retired = (folder / name).resolve()
        if retired.is_relative_to(folder.resolve()) and template.digest(retired) == recorded[name]:
            retired.unlink()
            changed += 1
    if shared:
        share_model(folder, shared=True)
    _record_installation(folder)
    return changed


def _record_installation(folder: Path) -> None:
    template.write_record(folder)
    # Where stages/run finds this environment when it is not activated.
    write_text(sys.executable, folder / paths.LOCAL / "python")


def _first_commit(folder: Path, names: list[str]) -> None:
    run(folder, "git", "init", "--quiet")
    identity = ["-c", "user.name=fairrefuse", "-c", "user.email="]
    with suppress(FairReFuseError):
        run(folder, "git", "var", "GIT_COMMITTER_IDENT")
        identity = []
    run(folder, "git", "add", "--force", "--", *names)
    run(folder, "git", *identity, "commit", "--quiet", "--message", "Start a fairrefuse study", "--", *names)
