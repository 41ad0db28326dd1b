"""A folder with each sample's features in a file of its own. The content tells which tool wrote it."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.recording import Recording
from fairrefuse.reading import openface, opensmile
from fairrefuse.reading.categories import Encoding
from fairrefuse.reading.columns import ORDER_COLUMNS, TIME_COLUMNS
from fairrefuse.reading.delimited import Delimited, refuse_repeats
from fairrefuse.reading.feature_names import numbered
from fairrefuse.reading.feature_table import FeatureReader, last_date, once_a_sample
from fairrefuse.reading.files import File
from fairrefuse.reading.frames import Frames, at_rate, at_times, without_padding
from fairrefuse.reading.npy import read_npy
from fairrefuse.reading.table_file import table_suffix
from fairrefuse.reading.times import are_dates
from fairrefuse.reading.typed_table import FeatureFile

_ANCHORS = ("time", "timestamp", "confidence", *opensmile.ANCHORS)


def sample_suffix(name: str) -> str:
    """Empty if the file holds no features. A .txt file here is a tool's log, or a transcript."""
    suffix = ".npy" if name.lower().endswith(".npy") else table_suffix(name)
    return "" if suffix == ".txt" else suffix


@dataclass(frozen=True)
class SampleFiles:
    """Reads every file of a folder alike. Without `timed`, each is one row, whose `time` is a feature."""

    reader: FeatureReader
    encoding: Encoding = Encoding()  # noqa: RUF009
    timed: bool = True

    @classmethod
    def survey(cls, files: Iterable[File], reader: FeatureReader) -> Self:
        """Find the files' categories. The first file is enough if it has only numbers and dates."""
        if reader.expected is not None:
            return cls(reader, timed=reader.sequence is not False)
        trial = replace(reader, account=Account())
        text: dict[str, list[pd.Series]] = {}
        numbers, timed = Counter[str](), False
        for file in files:
            with suppress(FairReFuseError):  # reading it will say why
                if file.name.lower().endswith(".npy") or _tool(opened := _open(file, trial), trial):
                    return cls(reader)
                time = trial.time_column(opened)
                columns = trial.candidates(opened, ())
                table = trial.read(opened, columns, (), None, None)
                timed |= len(table.values) > 1
                filled = np.isfinite(table.values).any(axis=0)
                numbers.update(np.array(table.numeric, dtype=object)[filled])
                for name, cells in once_a_sample(table.text, np.zeros(len(table.text))).items():
                    text.setdefault(name, []).append(cells[:100])
                settled = all(are_dates(parts[0]) for name, parts in text.items() if name != time)
                if settled and filled.all() and len(table.values) and (timed or not time):
                    return cls(reader, cls._learn(text, numbers, reader))
        return cls(reader, cls._learn(text, numbers, reader), timed)

    @staticmethod
    def _learn(text: dict[str, list[pd.Series]], numbers: Counter[str], reader: FeatureReader) -> Encoding:
        """Text in a column that is numbers in most files is that file's fault."""
        worded = {name: pd.concat(parts) for name, parts in text.items() if len(parts) > numbers[name]}
        return Encoding.learn(worded, named(list(worded), reader.settings.categories))

    def read(self, file: File) -> Recording | Frames:
        """A tool's `Frames` are yet to be cleaned and averaged down. The user's own times are kept."""
        reader, settings = self.reader, self.reader.settings
        found: Frames | Recording
        if file.name.lower().endswith(".npy"):
            values = read_npy(file)
            features = numbered("f", values.shape[-1])
            one_row = Recording(features, values[np.newaxis])
            found = (
                one_row if values.ndim == 1 else at_rate(file.where, features, values, settings.array_rate)
            )
        elif (table := _tool(opened := _open(file, reader), reader)) is None:
            return self._read_plain(opened)
        else:
            found = _read_tool(table, reader)
        if ignored := named(found.features, settings.ignore):
            reader.account.set_aside("column", ignored, "as you asked", "reading.ignore")
            kept = [name not in ignored for name in found.features]
            features = tuple(name for name in found.features if name not in ignored)
            found = replace(found, features=features, values=found.values[:, kept])
        reader.account.use("column", found.features, "features", "reading.ignore")
        found = replace(found, values=reader.missing.in_numbers(found.values, found.features))
        return self._trimmed(found) if isinstance(found, Frames) else found

    def _trimmed(self, frames: Frames) -> Frames:
        return without_padding(frames, self.reader.account) if self.reader.settings.trim_padding else frames

    def _read_plain(self, file: FeatureFile) -> Recording:
        reader = self.reader
        time = reader.time_column(file) if self.timed else None
        columns = reader.candidates(file, [time])
        encoding = (
            self.encoding if reader.expected is None else Encoding.of_features(reader.expected, columns)
        )
        table = reader.read(file, columns, (), time, encoding)
        limits.check_recording(len(table.values), len(columns), file.where)
        features, values = reader.encode(file, table, columns, encoding)
        if time:
            stamps, kind = reader.times(table, time, file.where)
            frames = at_times(file.where, features, values, reader.timeline(stamps, kind))
            return replace(self._trimmed(frames).as_recording(), last_date=last_date(stamps, kind))
        values = values[~np.isnan(values).all(axis=1)]
        if len(values) > 1:
            raise FairReFuseError(
                f"{file.where} has {len(values)} rows and no times. Add a column `time`, or name one of "
                f"{abridge(file.columns)} in `reading.time_column` (--time-column)."
            )
        return Recording(features, values)


def _open(file: File, reader: FeatureReader) -> FeatureFile:
    data, settings = file.read(), reader.settings
    # A binary HTK file starts with its number of frames, in four bytes.
    if data.startswith(b"\0") and settings.encoding == "utf-8":
        raise FairReFuseError(
            f"{file.where} is binary, not a table: openSMILE's -O writes HTK with some configurations. "
            "Extract it with -lldcsvoutput or -csvoutput."
        )
    anchors = [*filter(None, [settings.time_column]), *_ANCHORS]
    usual = (*TIME_COLUMNS, *ORDER_COLUMNS)
    opened = FeatureFile.open(replace(file, read=lambda: data), anchors, usual, settings, reader.account)
    if isinstance(table := opened.content, Delimited):
        limits.check_recording(table.lines, len(table.header), table.where)
        numbers = any(re.fullmatch(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", it, re.IGNORECASE) for it in table.header)
        if numbers and not find_column(table.columns, *anchors, *usual):
            raise FairReFuseError(f"{file.where} has no header. Save it with the names of its columns.")
    return opened


def _tool(file: FeatureFile, reader: FeatureReader) -> Delimited | None:
    """The table, if OpenFace or openSMILE wrote it."""
    if not isinstance(table := file.content, Delimited):
        return None
    own_time = find_column(table.columns, *filter(None, [reader.settings.time_column]), "time", "timestamp")
    own = own_time or (file.dated_columns() and not opensmile.wrote(table.columns))
    by_opensmile = table.quote == "'" or (opensmile.is_opensmile(table) and not own)
    return table if by_opensmile or openface.is_openface(table) else None


def _read_tool(table: Delimited, reader: FeatureReader) -> Frames | Recording:
    settings, account = reader.settings, reader.account
    refuse_repeats(table.columns, table.columns, table.where)
    if not openface.is_openface(table):
        return opensmile.read_opensmile(table, settings)
    found: Frames | Recording
    if find_column(table.columns, "timestamp"):
        found = openface.read_openface(table, settings, settings.visual_features, account)
    else:
        found = openface.read_still(table, settings, settings.visual_features)
    unchosen = openface.unchosen(table.columns, found.features)
    account.set_aside("column", unchosen, "not among the chosen sets", "reading.visual_features")
    return found
