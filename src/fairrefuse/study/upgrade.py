"""`fairrefuse upgrade`: bringing a study up to the installed version, without losing an edit."""

import shutil
from contextlib import chdir, suppress
from dataclasses import dataclass
from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import atomically
from fairrefuse.config import load_params
from fairrefuse.reading.plan import ReadPlan, write_plan
from fairrefuse.study import template
from fairrefuse.study.create import record_installation
from fairrefuse.study.moving_results import changes_since, keep_results
from fairrefuse.study.outputs import require_no_user_files
from fairrefuse.study.params_file import add_missing_keys
from fairrefuse.study.sharing import is_shared, share_model, with_sharing

KEPT_EDITS = Path("before-upgrade")


@dataclass(frozen=True)
class Upgrade:
    """What `upgrade` did.

    Args:
        changes: The number of files and keys that changed.
        moving: The results that will move when the study runs again, each with the reason.
        kept: Where the earlier model and report now are, if the code changed and there were any.
    """

    changes: int
    moving: list[str]
    kept: Path | None


def upgrade_study(folder: Path) -> Upgrade:
    """Update the pipeline's files, and add new keys to params.yaml."""
    if not (folder / paths.RECORD).exists():
        raise FairReFuseError(f"{folder / paths.RECORD} is missing. Run this in a study that `init` made.")
    with chdir(folder):
        record, files = template.read_record(Path()), template.managed_files()
        recorded, shared = record["files"], paths.PIPELINE.exists() and is_shared(Path())
        edited = {
            name for name in {*recorded, *files} if Path(name).is_file() and _edited(name, recorded, shared)
        }
        require_no_user_files(Path(), files[str(paths.PIPELINE)])
        changed = add_missing_keys(paths.PARAMS) + template.add_ignore_rules(Path())
        if not paths.READ_PLAN.exists():  # with nothing decided, ingest infers it all
            write_plan(ReadPlan(), paths.READ_PLAN)
            changed += 1
        moving = changes_since(record["version"], load_params())
        other_code = record.get("installed") != template.installed_digest()
        kept = keep_results(KEPT_EDITS, record["version"]) if other_code else None
        if record["format"] == 1:
            _remove_library(recorded, edited)
            edited = set()
        for name, content in files.items():
            changed += _update(name, content, recorded.get(name), edited=name in edited)
        for retired in map(Path, recorded.keys() - files.keys() - edited):
            if retired.is_file() and retired.resolve().is_relative_to(Path.cwd()):
                retired.unlink()
                changed += 1
        if shared:
            share_model(Path(), shared=True)
        record_installation(Path(), files)
    return Upgrade(changed, moving, kept)


def _edited(name: str, recorded: dict[str, str], shared: bool) -> bool:
    """Sharing the model does not count as editing dvc.yaml."""
    content = Path(name).read_bytes()
    # Format 1 recorded every file with this text replaced.
    forms = [content, content.replace(b"- data/model: {push: true}", b"- data/model: {push: false}")]
    if shared and Path(name) == paths.PIPELINE:
        forms.append(with_sharing(Path(), shared=False).encode())
    return recorded.get(name) not in [template.content_digest(form) for form in forms]


def _update(name: str, content: bytes, recorded: str | None, *, edited: bool) -> bool:
    target, beside = Path(name), Path(f"{name}.new")
    if beside.exists():
        warn(f"{beside} is still there. Merge it into {name}, and delete it.")
    if target.is_file() and template.content_digest(content) in (recorded, template.file_digest(target)):
        return False
    if edited:
        warn(f"you edited {name}, so it stays. Merge {beside.name} into it before you run the pipeline.")
    with atomically(beside if edited else target) as draft:
        draft.write_bytes(content)
    return True


def _remove_library(recorded: dict[str, str], edited: set[str]) -> None:
    """Format 1 held a copy of the library. Edits to it, or to the pipeline that ran it, can no longer run."""
    library = Path(template.SOURCE)
    added = {file.as_posix() for file in library.rglob("*") if file.is_file() and file.suffix != ".pyc"}
    moved = sorted(
        name for name in edited | (added - recorded.keys()) if Path(name).resolve().is_relative_to(Path.cwd())
    )
    if taken := [KEPT_EDITS / name for name in moved if (KEPT_EDITS / name).exists()]:
        raise FairReFuseError(f"{taken[0]} is where an edited file would be kept. Move it away.")
    for name in moved:
        (KEPT_EDITS / name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).rename(KEPT_EDITS / name)
        warn(f"{name} has your edits, which no longer run. It is now {KEPT_EDITS / name}.")
    shutil.rmtree(library, ignore_errors=True)
    with suppress(OSError):  # it holds the user's own code
        library.parent.rmdir()
