"""The files that a study is made from: this repository's pipeline, with hashes in place of its source."""

import hashlib
import json
import re
from pathlib import Path
from typing import Any

from fairrefuse.base import paths
from fairrefuse.base.errors import warn
from fairrefuse.base.ignoring import add_rules
from fairrefuse.base.library import PACKAGE, digest, files_in, package_hash
from fairrefuse.base.migrations import NEWEST_FORMAT
from fairrefuse.base.version import __version__

_WHEEL_COPY = PACKAGE.with_name("fairrefuse_template")
ROOT = _WHEEL_COPY if _WHEEL_COPY.is_dir() else PACKAGE.parents[1]
_STARTERS = (".dvc/config", ".dvc/.gitignore", "plugins/README.md")
SOURCE = "src/fairrefuse/"
_GIT_RULES = re.compile(rb"(?ms)^# From fairrefuse:.*?^# End of fairrefuse's rules[.]\r?\n")


def starter_files() -> dict[str, bytes]:
    """What is written once, and is the user's from then on.

    The parameters come from the schema, as an experiment in a checkout changes its params.yaml.
    """
    from fairrefuse.config.reference import default_params_file  # late, as every command imports this module

    copied = {name: (ROOT / name).read_bytes() for name in _STARTERS}
    return {str(paths.PARAMS): default_params_file().encode(), **copied}


def managed_files() -> dict[str, bytes]:
    """What `upgrade` keeps current, by its place in a study."""
    from fairrefuse.study.sharing import with_sharing  # late, as every command imports this module

    files = {file.relative_to(ROOT).as_posix(): file.read_bytes() for file in files_in(ROOT / paths.STAGES)}
    pipeline = with_sharing(ROOT, shared=False)
    files[paths.CODE_PLACE.as_posix()] = f"code: {paths.CODE_HASHES.as_posix()}\n".encode()
    for package in sorted(set(re.findall(r"\$\{code\}/(\w+)", pipeline))):
        files[(paths.CODE_HASHES / package).as_posix()] = package_hash(package).encode()
    return {str(paths.PIPELINE): pipeline.encode(), **files}


def add_ignore_rules(study: Path) -> int:
    """Bring the study's rules for git and DVC up to date, and count those that changed.

    Our block goes first in .gitignore, so that the user's own rules have the last word.
    """
    from fairrefuse.base.storage import atomically  # late, as it brings numpy

    (block,) = _GIT_RULES.findall((ROOT / paths.GITIGNORE).read_bytes())
    file = study / paths.GITIGNORE
    before = file.read_bytes() if file.exists() else b""
    after = block + _GIT_RULES.sub(b"", before)
    with atomically(file) as draft:
        draft.write_bytes(after)
    changed = int(after != before)
    for name in (paths.DVCIGNORE, paths.GITATTRIBUTES):
        changed += bool(add_rules(study / name, (ROOT / name).read_text().splitlines()))
    return changed


def content_digest(content: bytes) -> str:
    """The hash by which the record knows a file."""
    return hashlib.sha256(content).hexdigest()


def file_digest(file: Path) -> str | None:
    """The same for a file on disk, or None if it is absent."""
    return content_digest(file.read_bytes()) if file.is_file() else None


def installed_digest() -> str:
    """One hash of the installed code and pipeline."""
    return digest([*files_in(PACKAGE), *files_in(ROOT / paths.STAGES), ROOT / paths.PIPELINE])


def write_record(study: Path, files: dict[str, bytes]) -> None:
    """Store the installed version, and the digests of the `files` that it gave the study."""
    digests = {name: content_digest(content) for name, content in files.items()}
    record = {
        "format": NEWEST_FORMAT,
        "version": __version__,
        "installed": installed_digest(),
        "files": digests,
    }
    (study / paths.RECORD).write_text(json.dumps(record, indent=2) + "\n")


def read_record(study: Path) -> dict[str, Any]:
    """What `write_record` stored."""
    from fairrefuse.base.storage import (
        check_format,  # late, as it brings numpy
        read_json,  # late, as it brings numpy
    )

    return check_format(read_json(study / paths.RECORD), study / paths.RECORD)


def warn_of_mismatch(study: Path) -> None:
    """Warn if the study was made with other code than is installed."""
    if (study / paths.RECORD).exists() and (record := read_record(study)).get(
        "installed"
    ) != installed_digest():
        warn(
            f"this study was made with other code (fairrefuse {record['version']}) than the installed "
            f"{__version__}. `fairrefuse upgrade` brings it up to date."
        )
