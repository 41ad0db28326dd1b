"""What the entries of a user's folder are: tables of people, modalities, or neither."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, matching, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.ids import MEDIA, loose_id
from fairrefuse.config import ReadingSettings
from fairrefuse.reading import wrist
from fairrefuse.reading.columns import ID_COLUMNS
from fairrefuse.reading.files import listing, on_disk, required_path, walk
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.person_folders import by_modality
from fairrefuse.reading.sample_files import sample_suffix
from fairrefuse.reading.table import Table
from fairrefuse.reading.table_file import FORMATS, open_table, table_suffix
from fairrefuse.reading.times import are_dates

# The first that is there lists the samples.
PEOPLE_TABLES = ("subjects", "samples", "clips", "labels", "metadata", "participants", "patients", "people")
# Where two files hold one table, as after saving a workbook as CSV, one of these is read.
PLAIN = (".csv", ".tsv", ".parquet", ".arff", ".npy")
_DEPTH, _MOST_TABLES = 3, 200
_DOCUMENT = re.compile(
    r"(.*[\W_])?(readme|licen[cs]e|notes?|codebook|(data_?)?dictionary|changelog|of_details)([\W_].*)?"
    r"|.*\.(md|rst|pdf|docx?|odt|rtf|pptx?|html?|py|r|rmd|ipynb|sh|do|sps|log|ya?ml|cff|dvc|hog)"
    r"|.*_aligned|.*\.(png|svg)|docs?|code|scripts|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)


class Layout:
    """A user's data: one table, or a folder whose tables may lie in subfolders.

    Args:
        path: The table or the folder.
        settings: The user's options.
        modalities: Those that are wanted. A folder of such a name has a file for each sample.

    Attributes:
        folder: The folder that holds the data.
        files: Every file and folder that is one thing, so not a subfolder that merely sorts tables.
        entries: Those of them that can be read, by a name that is safe for a stage.
        by_person: The files of each modality that is spread over a folder for each person.
    """

    def __init__(
        self, path: Path | None, settings: ReadingSettings | None = None, modalities: Collection[str] = ()
    ) -> None:
        self.root, self.settings = required_path(path, "table"), settings or ReadingSettings()
        self._wanted = {name.lower() for name in modalities}
        self._columns: dict[Path, list[str]] = {}
        if self.root.is_dir():
            self.folder, self.files = self.root, list(self._flattened(self.root, _DEPTH))
        elif table_suffix(self.root.name):
            self.folder, self.files = self.root.parent, [self.root]
        else:
            raise FairReFuseError(
                f"{self.root} is in a format that cannot be read. Save it as {FORMATS}, or give a folder."
            )
        self.entries: dict[str, list[Path]] = {}
        numbered = [
            entry
            for entry in self.files
            if entry.is_dir()
            and re.search("[0-9]", entry.name)
            and _safe(entry.name) not in self._wanted
            and not self.is_ignored(entry)
        ]
        self.by_person = by_modality(numbered, self._wanted)
        if self.by_person:
            self.files = sorted(set(self.files) - set(numbered))
            self.entries = {name: [self.folder / "*" / name] for name in self.by_person}
        self._person_folders = numbered if self.by_person else []
        for entry in sorted(self.files, key=lambda entry: entry.parent != self.folder):
            if name := _entry_name(entry):
                if name in self.entries and self.entries[name][0].parent != entry.parent:
                    name = f"{_safe(entry.parent.name)}_{name}"
                self.entries.setdefault(name, []).append(entry)
        for name, own in self.entries.items():
            self.entries[name] = [entry for entry in own if not self.is_ignored(entry)] or own

    def _flattened(self, folder: Path, depth: int) -> Iterator[Path]:
        for entry in listing(folder):
            if depth and entry.is_dir() and not self.is_ignored(entry) and self._sorts_tables(entry):
                yield from self._flattened(entry, depth - 1)
            else:
                yield entry

    def _sorts_tables(self, folder: Path) -> bool:
        """Whether a folder holds tables of many people, rather than each sample's own files."""
        if _DOCUMENT.fullmatch(folder.name) or not os.access(folder, os.R_OK):
            return False
        inside = [entry for entry in listing(folder) if entry.is_dir() or table_suffix(entry.name)]
        if not inside or len(inside) > _MOST_TABLES:
            return False
        name, names = _safe(folder.name), {_safe(entry.name.partition(".")[0]) for entry in inside}
        if name in self._wanted:
            return name in names
        if names & {*self._wanted, *PEOPLE_TABLES}:
            return True
        if tables := [entry for entry in inside if entry.is_file() and not is_document(entry)]:
            return any(self._has_many_ids(table, alone=len(tables) < 5) for table in tables[:3])
        return (not _are_peoples_folders(inside) and any(map(_entry_name, inside))) or any(
            map(self._sorts_tables, inside[:3])
        )

    def _has_many_ids(self, path: Path, *, alone: bool) -> bool:
        with suppress(FairReFuseError):
            if wrist.open_export(on_disk(path), self.settings):  # one person's, and too large to load
                return False
            table = self.open(path)
            names = [*filter(None, [self.settings.id_column, self.settings.person_column]), *ID_COLUMNS]
            if column := find_column(
                table.columns, *(name for name in names if alone or name not in ("id", "name"))
            ):
                ids = table.read([column], [column], "auto", MissingCodes((), Account())).text[column]
                # New people may be one person, whose file is then not named for them.
                return ids.nunique() > 1 or (
                    alone
                    and len(ids) > 0
                    and loose_id(ids[0]) not in map(loose_id, _parts(path.name))
                    and column != "name"
                )
        return False

    def open(self, path: Path, account: Account | None = None, ids: Sequence[str] = ()) -> Table:
        """A table of many samples. `ids` are further names that its column of ids may have."""
        anchors = [self.settings.id_column, "sample_id", *ids]
        return Table.open(on_disk(path), anchors, ID_COLUMNS, self.settings, account or Account())

    def columns(self, path: Path) -> list[str]:
        if path not in self._columns:
            try:
                self._columns[path] = self.open(path).columns
            except FairReFuseError:
                if path.suffix.lower() != ".txt":  # which may be any note
                    raise
                self._columns[path] = []
        return self._columns[path]

    def path(self, name: str) -> Path:
        return single_file(self.entries[name.lower()])

    def shown(self, path: Path) -> str:
        """How the account and the options name an entry."""
        inside = path.is_relative_to(self.folder) and path != self.folder
        return (path.relative_to(self.folder).as_posix() if inside else path.name) + "/" * path.is_dir()

    def is_ignored(self, path: Path) -> bool:
        names = [name.rstrip("/") for name in self.settings.ignore]
        shown = path.relative_to(self.root).as_posix()
        return bool(names) and (shown in names or bool(ignored_entries([path], names)))

    def tables(self) -> list[Path]:
        """The tables of many samples that are not ignored."""
        paths = [self.path(name) for name in self.entries]
        return [path for path in paths if path.is_file() and not self.is_ignored(path)]

    def find(self, name: str) -> Path | None:
        """The table with this path or file name."""
        if (self.folder / name).is_file() and (self.root.is_dir() or self.folder / name == self.root):
            return self.folder / name
        return next((path for path in self.tables() if path.name.casefold() == name.casefold()), None)

    def usual_people_tables(self, modalities: Collection[str] = ()) -> list[Path]:
        """The tables with usual names: the one that lists the samples, then those that say more of them."""
        names = PEOPLE_TABLES if "subjects" in self.entries else (*PEOPLE_TABLES, "demographics")
        found = [self.path(name) for name in names if name in self.entries and name not in modalities]
        return [path for path in found if path.is_file() and not self.is_ignored(path)]

    def table_of(self, modality: str, *, required: bool) -> Path | None:
        """The table that has the most of the columns that `reading.modality_columns` gives a modality."""
        patterns = self.settings.modality_columns[modality]
        tables = sorted(self.tables(), key=lambda path: _entry_name(path) != modality.lower())
        found = {
            path: [bool(matching(self.columns(path), [pattern])) for pattern in patterns] for path in tables
        }
        best = max(found, key=lambda path: sum(found[path]), default=None)
        absent = [pattern for index, pattern in enumerate(patterns) if not (best and found[best][index])]
        if absent and required:
            raise FairReFuseError(
                f"`reading.modality_columns` (--modality) gives {modality} {abridge(absent)}, which "
                f"{self.shown(best) if best else self.root} lacks. They must be in one table"
                + (f", and that has {abridge(self.columns(best), 20)}." if best else ".")
            )
        return best if len(absent) < len(patterns) else None

    def name_unused(
        self,
        used: Collection[Path],
        ids: Iterable[str],
        unextracted: Callable[[Path], str | None],
        account: Account,
    ) -> None:
        """Account for every entry that is not `used`. One that may hold data is a warning.

        `unextracted` says why an entry of recordings or transcripts is not used, and is None for others.
        """
        unused = [
            entry
            for entry in self.files
            if not {entry, *entry.parents[: len(entry.parts) - len(self.folder.parts) - 1]} & set(used)
        ]
        asked = [entry for entry in unused if self.is_ignored(entry)]
        readable = {path: name for name, own in self.entries.items() for path in own}
        used_names = {readable.get(path) for path in used} - {None}
        known = set(map(loose_id, ids))
        spread = sum(len(files) for name, files in self.by_person.items() if self.path(name) in used)
        everything = sum(1 for folder in self._person_folders for _ in walk(folder, 3))
        account.of("(the folder)").set_aside(
            "file", everything - spread, "in a person's folder, and in no modality", "modalities"
        )
        for entry in unused:
            if entry in asked:
                reason, parameter = "as you asked", "reading.ignore"
            elif _DOCUMENT.fullmatch(entry.name) or _is_sidecar(entry):
                reason, parameter = "not data", ""
            elif readable.get(entry) in used_names:
                reason, parameter = "a file of the same name is read instead", ""
            elif why := unextracted(entry):
                reason, parameter = why, "extract"
            elif entry in readable:
                reason, parameter = "not among the modalities", "modalities"
            else:
                reason, parameter = "in a format that cannot be read", "reading.ignore"
            # The report shows the account, so a name that holds someone's id stays out of it.
            personal = any(loose_id(part) in known for part in _parts(entry.name))
            shown = self.shown(entry)
            place = account.of("(the folder)")
            place.set_aside(
                "file", 1 if personal else [shown], reason + ", named for a sample" * personal, parameter
            )
            if entry not in asked and parameter:
                subject = "Files named for a sample are" if personal else f"{shown} is"
                fix = _FIXES[parameter]
                message = f"{subject} not used: {reason}. {fix}, or list it in `reading.ignore` (--ignore)."
                account.warn("unused_files", message, [entry.name] * personal)


_FIXES = {
    "extract": "Add a modality under `extract` in params.yaml",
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


def _is_sidecar(path: Path) -> bool:
    """BIDS describes each table, and the whole data set, in JSON."""
    return path.suffix == ".json" and (
        path.with_suffix(".tsv").exists() or path.stem == "dataset_description"
    )


def _are_peoples_folders(entries: Sequence[Path]) -> bool:
    """Whether folders are each one person's, as p01 and p02 are, rather than each one modality's."""
    return all(entry.is_dir() for entry in entries) and (
        len(entries) > 8 or all(re.search("[0-9]", entry.name) for entry in entries)
    )


def _safe(name: str) -> str:
    return re.sub(r"[^a-z0-9_-]+", "_", name.lower()).strip("_-")


def is_document(path: Path) -> bool:
    return bool(_DOCUMENT.fullmatch(path.name)) and path.suffix.lower() not in PLAIN


def _entry_name(entry: Path) -> str | None:
    if entry.is_dir():
        readable = os.access(entry, os.R_OK) and any(
            sample_suffix(path.name) and not is_document(path) for path in walk(entry, 2)
        )
        stem = entry.name if readable and not _DOCUMENT.fullmatch(entry.name) else None
    else:
        suffix = table_suffix(entry.name)
        stem = entry.name[: -len(suffix)] if suffix and not is_document(entry) else None
    if stem is None:
        return None
    name = _safe(stem)
    if not name and (entry.is_dir() or entry.suffix.lower() in PLAIN):
        raise FairReFuseError(f"{entry} cannot name a modality. Rename it with the letters a to z.")
    return name


def files_by_sample(folder: Path, settings: ReadingSettings, account: Account) -> dict[str, Path]:
    """`p01.csv`, `p01.wav.csv` and `p01_FOLDER.csv` are all `p01`. A file in a subfolder is `p01/day2`."""
    files: dict[str, list[Path]] = {}
    ending = re.compile(rf"(?<=.)(\.({MEDIA})|_{re.escape(folder.name)})$", re.IGNORECASE)
    entries = listing(folder)
    if not any(sample_suffix(entry.name) for entry in entries):  # each sample has a folder
        entries = list(walk(folder, 2))
    ignored = set(ignored_entries(entries, [name for name in settings.ignore if "." in name]))
    for file in entries:
        if (suffix := sample_suffix(file.name)) and not is_document(file) and file not in ignored:
            name = file.relative_to(folder).as_posix()[: -len(suffix)]
            files.setdefault(ending.sub("", name), []).append(file)
    chosen = {sample_id: single_file(own) for sample_id, own in files.items()}
    for own in files.values():
        require_alike(own, settings.encoding, account)
    account.set_aside("file", len(ignored), "as you asked", "reading.ignore")
    others = sorted(set(entries) - set(chosen.values()) - ignored)
    for kind, number in Counter(
        "folders" if entry.is_dir() else entry.suffix.lower() for entry in others
    ).items():
        account.set_aside("file", number, f"holds no features that are read ({kind or 'no suffix'})")
    # A tool's input or log lies beside its output. Anything else may be a sample that is being lost.
    lost = [
        entry.name
        for entry in others
        if not _DOCUMENT.fullmatch(entry.name) and not _parts(entry.name) & chosen.keys()
    ]
    if lost:
        message = (
            f"Some entries of {account.source} are not used. Save each sample's as .npy or as {FORMATS}."
        )
        account.warn("unused_files", message, lost)
    return chosen


def unreadable_files(folder: Path) -> dict[str, Path]:
    """The files in a folder of samples whose format cannot be read, by their names without the suffix."""
    files = [file for file in listing(folder) if file.is_file() and not _DOCUMENT.fullmatch(file.name)]
    media = re.compile(rf"\.({MEDIA}|txt)", re.IGNORECASE)  # a tool's input and log
    return {
        file.stem: file for file in files if not sample_suffix(file.name) and not media.fullmatch(file.suffix)
    }


def single_file(paths: list[Path]) -> Path:
    paths = [path for path in paths if path.is_dir() or path.suffix.lower() in PLAIN] or paths
    if len(paths) > 1:
        raise FairReFuseError(f"{paths[0]} and {paths[1]} have the same name. Rename one, or move it away.")
    return paths[0]


def require_alike(paths: list[Path], encoding: str, account: Account) -> None:
    """Files of one name must hold one table. Otherwise the one that is read may be out of date."""
    if len(paths) > 1 and not all(_same_table(single_file(paths), path, encoding) for path in paths):
        *older, newest = sorted(paths, key=lambda path: path.stat().st_mtime)
        account.stop(
            "rival_files",
            "Files of the same name hold different tables.",
            [path.name for path in paths],
            detail=f"{newest.name} is newer. Delete one, or list it in `reading.ignore` (--ignore).",
            ignore=[path.name for path in older],
        )


def _same_table(one: Path, other: Path, encoding: str) -> bool:
    if one == other or one.is_dir() or not table_suffix(one.name):
        return one == other
    first, second = (
        open_table(on_disk(path), (), ID_COLUMNS, encoding=encoding).text() for path in (one, other)
    )
    return first.shape == second.shape and all(
        name in second and _same_cells(first[name], second[name]) for name in first
    )


def _same_cells(first: pd.Series, second: pd.Series) -> bool:
    """An export rounds numbers to the digits that were shown, and spells dates in its own way."""
    if are_dates(first) and are_dates(second):
        return True
    text = [
        cells.mask(is_missing(cells), "").str.replace(",", ".").str.casefold() for cells in (first, second)
    ]
    numbers = [pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan) for cells in text]
    rounding = 0.501 * 10.0 ** -text[0].str.partition(".")[2].str.len().max()
    return bool(
        ((text[0].to_numpy() == text[1].to_numpy()) | (abs(numbers[0] - numbers[1]) <= rounding)).all()
    )
