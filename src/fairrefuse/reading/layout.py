"""What the entries of a user's folder are: tables of people, modalities, or neither."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.ids import MEDIA, loose_id
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.columns import ID_COLUMNS
from fairrefuse.reading.files import listing, on_disk, required_path
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.sample_files import sample_suffix
from fairrefuse.reading.table_file import FORMATS, open_table, table_suffix
from fairrefuse.reading.times import are_dates

# The first that is there lists the samples.
PEOPLE_TABLES = ("subjects", "samples", "clips", "labels", "metadata", "participants", "patients", "people")
# Where two files hold one table, as after saving a workbook as CSV, one of these is read.
PLAIN = (".csv", ".tsv", ".parquet", ".arff", ".npy")
_DOCUMENT = re.compile(
    r"(.*[\W_])?(readme|licen[cs]e|notes?|codebook|(data_?)?dictionary|changelog|of_details)([\W_].*)?"
    r"|.*\.(md|rst|pdf|docx?|odt|rtf|pptx?|html?|py|r|rmd|ipynb|sh|do|sps|log|ya?ml|cff|dvc|hog)"
    r"|.*_aligned|.*\.(png|svg)|docs?|code|scripts|thumbs\.db|desktop\.ini",
    re.IGNORECASE,
)


class Layout:
    """`entries` are the folder's tables and folders of features, by a name that is safe for a stage."""

    def __init__(self, path: Path | None, ignore: Collection[str] = ()) -> None:
        self.folder = required_path(path, "table")
        if not self.folder.is_dir():
            raise FairReFuseError(f"{self.folder} is a file. Give the folder that holds the tables.")
        self.entries: dict[str, list[Path]] = {}
        for entry in listing(self.folder):
            if name := _entry_name(entry):
                self.entries.setdefault(name, []).append(entry)
        for name, own in self.entries.items():
            self.entries[name] = [entry for entry in own if entry not in ignored_entries(own, ignore)] or own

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
        tables.sort(
            key=lambda name: not re.search("|".join(usual[:-1] for usual in PEOPLE_TABLES), name.lower())
        )
        start = f"{self.folder} has no {chosen or 'subjects.csv'}."
        if not tables:
            return FairReFuseError(f"{start} Add it, with sample_id, label and gender, as {FORMATS}.")
        return ChoiceNeededError(
            f"{start} Name the table of labels and groups in `reading.subjects_file` (--subjects-file). "
            f"The candidates are: {abridge(tables)}.",
            subjects_file=tables[0],
        )

    def name_unused(
        self,
        used: Collection[Path],
        ignore: Collection[str],
        ids: Iterable[str],
        unextracted: Callable[[Path], str | None],
        account: Account,
    ) -> None:
        """Account for every entry that is not `used`. One that may hold data is a warning.

        `unextracted` says why an entry of recordings or transcripts is not used, and is None for others.
        """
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


def files_by_sample(folder: Path, settings: ReadingSettings, account: Account) -> dict[str, Path]:
    """`p01.csv`, `p01.wav.csv` and `p01_FOLDER.csv` are all of `p01`."""
    files: dict[str, list[Path]] = {}
    ending = re.compile(rf"(?<=.)(\.({MEDIA})|_{re.escape(folder.name)})$", re.IGNORECASE)
    entries = listing(folder)
    ignored = set(ignored_entries(entries, [name for name in settings.ignore if "." in name]))
    for file in entries:
        if (suffix := sample_suffix(file.name)) and not is_document(file) and file not in ignored:
            files.setdefault(ending.sub("", file.name[: -len(suffix)]), []).append(file)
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
