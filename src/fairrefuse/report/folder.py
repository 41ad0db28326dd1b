"""Writing into a folder where users keep files of their own."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairrefuse.core.errors import warn
from fairrefuse.core.storage import write_text

# dvc.yaml names these as outputs that persist, as their files vary from study to study.
SUBFOLDERS = ("tables", "figures", "paper")
# It hides every other file from DVC, which would push it, and delete it at the next checkout.
LIST = ".dvcignore"
_HEADER = "# The report replaces the files that are named here. DVC and fairrefuse leave the others alone.\n"
_OURS = re.compile(rf"^!/((?:{'|'.join(SUBFOLDERS)})/\w+\.\w+)$", re.MULTILINE)


@contextmanager
def replacing_our_files(folder: Path) -> Iterator[Path]:
    """Yield an empty draft. If the block succeeds, its files replace the last report's, and no others."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=folder) as name:
        draft = Path(name)
        yield draft
        files = sorted(file.relative_to(draft).as_posix() for file in draft.rglob("*") if file.is_file())
        listed = [file for file in files if file.startswith(SUBFOLDERS)]
        earlier = _earlier_files(folder, listed)
        for file in listed:
            if file not in earlier and (folder / file).exists():
                _set_aside(folder / file)
        # Both reports' files are listed meanwhile, so that an interruption leaves none unaccounted for.
        _write_list(sorted({*listed, *earlier}), folder)
        for file in files:
            (folder / file).parent.mkdir(exist_ok=True)
            (draft / file).replace(folder / file)
        for file in earlier - set(files):
            (folder / file).unlink(missing_ok=True)
        _write_list(listed, folder)


def _earlier_files(folder: Path, listed: list[str]) -> set[str]:
    if (folder / LIST).is_file():
        return set(_OURS.findall((folder / LIST).read_text("utf-8")))
    # Version 0.1 kept no list. One of its tables shows that files with our names are ours.
    table = folder / "tables/performance.tex"
    return set(listed) if table.is_file() and table.read_bytes().startswith(b"% Headline ") else set()


def _write_list(files: list[str], folder: Path) -> None:
    rules = [*(f"/{subfolder}/*" for subfolder in SUBFOLDERS), *(f"!/{file}" for file in files)]
    write_text(_HEADER + "\n".join(rules) + "\n", folder / LIST)


def _set_aside(file: Path) -> None:
    kept = file
    while kept.exists():
        kept = kept.with_stem(f"{kept.stem}-yours")
    file.rename(kept)
    warn(f"the report now writes {file}, so your file of that name is now {kept.name}.")
