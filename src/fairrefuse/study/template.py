"""The files that a study is made from: this repository's own, and the package itself."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from fairrefuse import __version__
from fairrefuse.core.errors import warn
from fairrefuse.study.sharing import PRIVATE, SHARED

# The version and digests of the files that fairrefuse put in a study.
RECORD = Path("fairrefuse.json")
_PACKAGE = Path(__file__).parents[1]
_WHEEL_COPY = _PACKAGE.with_name("fairrefuse_template")
ROOT = _WHEEL_COPY if _WHEEL_COPY.is_dir() else _PACKAGE.parents[1]
# Written once, and the user's from then on.
STARTERS = ("params.yaml", ".gitignore", ".dvcignore", ".dvc/config", ".dvc/.gitignore", "plugins/README.md")


def managed_files() -> dict[str, Path]:
    """What `upgrade` keeps current, by its place in a study."""
    files = {"dvc.yaml": ROOT / "dvc.yaml"}
    for place, folder in (("stages", ROOT / "stages"), ("src/fairrefuse", _PACKAGE)):
        for file in sorted(folder.rglob("[!.]*")):
            if file.is_file() and "__pycache__" not in file.parts:
                files[f"{place}/{file.relative_to(folder).as_posix()}"] = file
    return files


def digest(file: Path) -> str | None:
    """Sharing the model does not count as editing dvc.yaml."""
    return hashlib.sha256(file.read_bytes().replace(SHARED, PRIVATE)).hexdigest() if file.is_file() else None


def installed_digests() -> dict[str, str | None]:
    return {name: digest(file) for name, file in managed_files().items()}


def write_record(study: Path) -> None:
    from fairrefuse.core.storage import FORMAT_VERSION, write_json

    write_json(
        {"format": FORMAT_VERSION, "version": __version__, "files": installed_digests()}, study / RECORD
    )


def read_record(study: Path) -> tuple[str, Mapping[str, str]]:
    # Late, as every command imports this module and storage brings numpy.
    from fairrefuse.core.storage import check_format, read_json

    record = check_format(read_json(study / RECORD), study / RECORD)
    return record["version"], record["files"]


def warn_of_mismatch(study: Path) -> None:
    if (study / RECORD).exists():
        version, files = read_record(study)
        if files != installed_digests():
            warn(
                f"this study runs its own copy of fairrefuse {version}, which differs from the installed "
                f"{__version__}. `fairrefuse upgrade` brings it up to date."
            )
