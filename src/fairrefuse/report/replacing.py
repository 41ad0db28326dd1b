"""Writing into a folder where users keep files of their own, and edit ours."""

import hashlib
import re
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from fairrefuse.base.errors import warn
from fairrefuse.base.storage import write_text

# dvc.yaml names these as outputs that persist, as their files vary from study to study.
SUBFOLDERS = ("tables", "figures", "paper")
# It hides every other file from DVC, which would push it, and delete it at the next checkout.
LIST = ".dvcignore"
# `dvc exp run` starts with a forced checkout, which would discard an edited draft. So DVC does not cache
# paper/, and a checkout may leave it newer than the list. This copy of the list is hidden from DVC.
LAST_LIST = ".last-report"
_HEADER = (
    "# The report replaces the files that are named here. DVC and fairrefuse leave the others alone.\n"
    "# A file whose SHA-256 is no longer the one below was edited, and is kept under another name.\n"
)
_NAME = r"(?:\w+/)?\w+\.\w+"
_WITH_DIGEST = re.compile(rf"^# ([0-9a-f]{{64}}) ({_NAME})$", re.MULTILINE)
_SHOWN_TO_DVC = re.compile(rf"^!/({_NAME})$", re.MULTILINE)

Version = tuple[str, str]  # a file's name within the folder, and the digest of what the report wrote there


@contextmanager
def replacing_our_files(folder: Path) -> Iterator[Path]:
    """Yield an empty draft. If the block succeeds, its files replace the last report's.

    No word of the user's is lost: a file that they made or edited is renamed if it is in the way.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as temporary:
        draft = Path(temporary)
        yield draft
        names = sorted(file.relative_to(draft).as_posix() for file in draft.rglob("*") if file.is_file())
        latest, earlier = _versions(draft, names), _earlier_versions(folder, names)
        retired = {name for name, _ in earlier}.difference(names)
        for name, _ in sorted(_versions(folder, [*names, *retired]) - earlier - latest):
            _keep_aside(folder / name)
        # Both reports' files are listed meanwhile, so that an interruption leaves none unaccounted for.
        _write_list(latest | earlier, folder)
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (draft / name).replace(folder / name)
        for name in retired:
            (folder / name).unlink(missing_ok=True)
        _write_list(latest, folder)


def _versions(folder: Path, names: Collection[str]) -> set[Version]:
    present = [name for name in names if (folder / name).is_file()]
    return {(name, hashlib.sha256((folder / name).read_bytes()).hexdigest()) for name in present}


def _earlier_versions(folder: Path, names: list[str]) -> set[Version]:
    listing = "".join(
        (folder / name).read_text("utf-8") for name in (LIST, LAST_LIST) if (folder / name).is_file()
    )
    if recorded := _WITH_DIGEST.findall(listing):
        return {(name, digest) for digest, name in recorded}
    # Earlier releases recorded no digests. Their last file dates their report, and later files are edits.
    table = folder / "tables/performance.tex"
    if listing:
        last = folder / LIST
        names = [
            *_SHOWN_TO_DVC.findall(listing),
            *(name for name in names if not name.startswith(SUBFOLDERS)),
        ]
    elif table.is_file() and table.read_bytes().startswith(b"% Headline "):
        last = folder / "report.html" if (folder / "report.html").is_file() else table
    else:
        return set()
    # Copying a folder resets its dates, so the draft that is there to be edited is always kept.
    return {
        (name, digest)
        for name, digest in _versions(folder, names)
        if (folder / name).stat().st_mtime < last.stat().st_mtime + 5 and not name.startswith("paper/methods")
    }


def _write_list(versions: set[Version], folder: Path) -> None:
    shown = sorted({name for name, _ in versions if name.startswith(SUBFOLDERS)})
    lines = [
        *(f"/{subfolder}/*" for subfolder in SUBFOLDERS),
        *(f"!/{name}" for name in shown),
        *(f"# {digest} {name}" for name, digest in sorted(versions)),
    ]
    for name in (LIST, LAST_LIST):
        write_text(_HEADER + "\n".join(lines) + "\n", folder / name)


def _keep_aside(file: Path) -> None:
    kept, number = file.with_stem(f"{file.stem}-yours"), 1
    while kept.exists():
        number += 1
        kept = file.with_stem(f"{file.stem}-yours-{number}")
    file.rename(kept)
    warn(f"{file} is not as the report wrote it, so that version is kept: it is now {kept.name}.")
