"""Keeping people's rows out of git. `dvc exp run` commits every input of a stage that git does not ignore."""

import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.commands import run
from fairrefuse.base.errors import FairReFuseError, warn


def add_rules(file: Path, rules: Iterable[str]) -> int:
    """Append the lines that an ignore file lacks. Returns how many there were."""
    content = file.read_bytes() if file.exists() else b""
    missing = [line for line in map(str.encode, rules) if line not in content.splitlines()]
    if missing:
        ending = b"\n" if content and not content.endswith(b"\n") else b""
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(content + ending + b"\n".join(missing) + b"\n")
    return len(missing)


def keep_out_of_git(study: Path, path: Path) -> None:
    """Make git ignore `path`, if it lies in the study.

    The rule goes into .gitignore, which a clone gets, and into a local file, which no checkout can undo.
    """
    root, place = study.resolve(), (study / path).resolve()
    if root not in place.parents:
        return
    name = place.relative_to(root).as_posix()
    try:
        answers = run(study, "git", "rev-parse", "--git-path", "info/exclude", "--show-prefix").split("\n")
    except FairReFuseError:  # no repository
        return
    added = not _ignored_in_a_clone(study, name) and add_rules(study / paths.GITIGNORE, [_rule(name)])
    if added:
        add_rules(study / answers[0], [_rule(answers[1] + name)])
    if run(study, "git", "--literal-pathspecs", "ls-files", "--", name):
        warn(
            f"{name} holds people's rows, and git already tracks it. Run `git rm -r --cached -- "
            f"{shlex.quote(name)}` and commit. Earlier commits keep it: remove it from them before you push."
        )
    elif added:
        warn(f"{name} holds people's rows, so it is now in {paths.GITIGNORE}. Commit that file.")


def _rule(name: str) -> str:
    return "/" + re.sub(r"([][*?\\ ])", r"\\\1", name)


def _ignored_in_a_clone(study: Path, name: str) -> bool:
    with suppress(FairReFuseError):  # it fails unless a rule matches
        match = run(study, "git", "check-ignore", "--no-index", "--verbose", "--", f"./{name}")
        return re.match(r"([^/:][^:]*/)?\.gitignore:\d+:[^!]", match) is not None
    return False
