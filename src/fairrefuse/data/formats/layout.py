"""What the entries of a user's folder are: tables of people, modalities, or neither."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording
from fairrefuse.data.account import Account
from fairrefuse.data.choices import ChoiceNeededError
from fairrefuse.data.formats.columns import named
from fairrefuse.data.formats.delimited import abridge
from fairrefuse.data.formats.files import listing, required_path
from fairrefuse.data.formats.ids import MEDIA, loose_id
from fairrefuse.data.formats.sample_file import sample_suffix
from fairrefuse.data.formats.table_file import FORMATS, table_suffix
from fairrefuse.data.media.presets import unextracted

# The first that is there lists the samples.
PEOPLE_TABLES = ("subjects", "samples", "clips", "labels", "metadata", "participants", "patients", "people")
# Where two files have one name, as after saving a workbook as CSV, one of these is read.
PLAIN = (".csv", ".tsv", ".parquet", ".arff", ".npy")
_DOCUMENT = re.compile(
    r"(.*[\W_])?(readme|licen[cs]e|notes?|codebook|(data_?)?dictionary|changelog|of_details)([\W_].*)?"
    r"|.*\.(md|rst|pdf|docx?|odt|rtf|pptx?|html?|py|r|rmd|ipynb|sh|do|sps|log|ya?ml|cff|dvc|hog)"
    r"|.*_aligned|.*\.(png|svg)|docs?|code|scripts|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)

# A recording that is already in memory, or the way to read it.
Entry = Recording | Callable[[], Recording]


@dataclass(frozen=True)
class Modality:
    """`path` is the user's file or folder that it comes from. `entries` are by id, as that spells them."""

    path: Path
    entries: Mapping[str, Entry]
    by_person: bool = False  # the ids are known to be people's, whichever samples' they resemble


class Layout:
    """`entries` are the folder's tables and folders of features, by a name that is safe for a stage."""

    def __init__(self, path: Path | None) -> None:
        self.folder = required_path(path, "table")
        if not self.folder.is_dir():
            raise FairReFuseError(f"{self.folder} is a file. Give the folder that holds the tables.")
        self.entries: dict[str, list[Path]] = {}
        for entry in listing(self.folder):
            if name := _entry_name(entry):
                self.entries.setdefault(name, []).append(entry)

    def path(self, name: str) -> Path:
        return single_file(self.entries[name.lower()])

    def people_tables(self, chosen: str | None = None, modalities: Collection[str] = ()) -> list[Path]:
        """The table that lists the samples, then those that say more of them."""
        names = PEOPLE_TABLES if "subjects" in self.entries else (*PEOPLE_TABLES, "demographics")
        found = [self.path(name) for name in names if name in self.entries and name not in modalities]
        found = [path for path in found if path.is_file()]
        if chosen and (first := self.folder / chosen).is_file():
            return [first, *(path for path in found if path != first)]
        return found

    def no_people_table(self, chosen: str | None) -> FairReFuseError:
        tables = [path.name for own in self.entries.values() for path in own if path.is_file()]
        tables.sort(key=lambda name: not re.search("|".join(it[:-1] for it in PEOPLE_TABLES), name.lower()))
        start = f"{self.folder} has no {chosen or 'subjects.csv'}."
        if not tables:
            return FairReFuseError(f"{start} Add it, with sample_id, label and gender, as {FORMATS}.")
        return ChoiceNeededError(
            f"{start} Name the table of labels and groups in `reading.subjects_file` (--subjects-file). "
            f"The candidates are: {abridge(tables)}.",
            subjects_file=tables[0],
        )

    def name_unused(
        self, used: Collection[Path], ignore: Collection[str], ids: Iterable[str], account: Account
    ) -> None:
        """Account for every entry that is not `used`. One that may hold data is a warning."""
        unused = [entry for entry in listing(self.folder) if entry not in used]
        asked = ignored_entries(unused, ignore)
        readable = {path: name for name, own in self.entries.items() for path in own}
        used_names = {readable.get(path) for path in used} - {None}
        known = set(map(loose_id, ids))
        for entry in unused:
            if entry in asked:
                reason, parameter = "as you asked", "reading.ignore"
            elif _DOCUMENT.fullmatch(entry.name):
                reason, parameter = "not data", ""
            elif readable.get(entry) in used_names:
                reason, parameter = "a file of the same name is read instead", ""
            elif why := unextracted(entry):
                reason, parameter = why, "extract"
            elif entry in readable:
                reason, parameter = "not among the modalities", "modalities"
            else:
                reason, parameter = "not in a form that can be read", "reading.ignore"
            # The report shows the account, so a name that holds someone's id stays out of it.
            personal = any(loose_id(part) in known for part in _parts(entry.name))
            shown = entry.name + "/" * entry.is_dir()
            place = account.of("(the folder)")
            place.set_aside(
                "file", 1 if personal else [shown], reason + ", named for a sample" * personal, parameter
            )
            if entry not in asked and reason != "not data":
                subject = "Files named for a sample are" if personal else f"{shown} is"
                fix = _FIXES.get(parameter, "Move one away")
                message = f"{subject} not used: {reason}. {fix}, or list it in `reading.ignore` (--ignore)."
                account.warn("unused_files", message, [entry.name] * personal)


_FIXES = {
    "extract": "Add a modality under `extract`, as docs/recordings.md shows",
    "modalities": "Add it to `modalities`",
    "reading.ignore": f"Save it as {FORMATS}, or as a folder of such files or of .npy files",
}


def _parts(name: str) -> set[str]:
    """Every run of a name's words, any of which may be an id."""
    edges = [0, *(place for mark in re.finditer(r"[\W_]", name) for place in mark.span()), len(name)]
    return {name[start:stop] for start in edges[::2] for stop in edges[1::2] if start < stop}


def ignored_entries(entries: Collection[Path], ignore: Collection[str]) -> list[Path]:
    names = named([entry.name for entry in entries], [name.rstrip("/") for name in ignore])
    return [entry for entry in entries if entry.name in names]


def is_document(path: Path) -> bool:
    return bool(_DOCUMENT.fullmatch(path.name)) and path.suffix.lower() not in PLAIN


def _entry_name(entry: Path) -> str | None:
    if entry.is_dir():
        stem = entry.name if any(sample_suffix(path.name) for path in listing(entry)) else None
    else:
        suffix = table_suffix(entry.name)
        stem = entry.name[: -len(suffix)] if suffix and not is_document(entry) else None
    if stem is None:
        return None
    name = re.sub(r"[^a-z0-9_-]+", "_", stem.lower()).strip("_-")
    if not name and (entry.is_dir() or entry.suffix.lower() in PLAIN):
        raise FairReFuseError(f"{entry} cannot name a modality. Rename it with the letters a to z.")
    return name


def files_by_sample(folder: Path, account: Account) -> dict[str, Path]:
    """`p01.csv`, `p01.wav.csv` and `p01_FOLDER.csv` are all of `p01`."""
    files: dict[str, list[Path]] = {}
    ending = re.compile(rf"(?<=.)(\.({MEDIA})|_{re.escape(folder.name)})$", re.IGNORECASE)
    for file in (entries := listing(folder)):
        if (suffix := sample_suffix(file.name)) and not is_document(file):
            files.setdefault(ending.sub("", file.name[: -len(suffix)]), []).append(file)
    chosen = {sample_id: single_file(own) for sample_id, own in files.items()}
    others = sorted(set(entries) - set(chosen.values()))
    for kind, number in Counter("folders" if it.is_dir() else it.suffix.lower() for it in others).items():
        account.set_aside("file", number, f"holds no features that are read ({kind or 'no suffix'})")
    # A tool's input or log lies beside its output. Anything else may be a sample that is being lost.
    lost = [
        it.name for it in others if not _DOCUMENT.fullmatch(it.name) and not _parts(it.name) & chosen.keys()
    ]
    if lost:
        message = (
            f"Some entries of {account.source} are not used. Save each sample's as .npy or as {FORMATS}."
        )
        account.warn("unused_files", message, lost)
    return chosen


def single_file(paths: list[Path]) -> Path:
    paths = [path for path in paths if path.is_dir() or path.suffix.lower() in PLAIN] or paths
    if len(paths) > 1:
        raise FairReFuseError(f"{paths[0]} and {paths[1]} have the same name. Rename one, or move it away.")
    return paths[0]
