"""One sample's features in a file of its own. The content tells which tool wrote it."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.recording import Recording
from fairrefuse.data.formats import limits, openface, opensmile
from fairrefuse.data.formats.delimited import (
    Delimited,
    find_column,
    find_header,
    header_names,
    leading_lines,
    name_key,
    open_headerless,
    split_line,
)
from fairrefuse.data.formats.feature_names import numbered
from fairrefuse.data.formats.files import File
from fairrefuse.data.formats.frames import Frames, at_rate, at_times
from fairrefuse.data.formats.npy import read_npy
from fairrefuse.data.formats.numeric_table import read_columns
from fairrefuse.params.ingest import ReadingSettings

SUFFIXES = (".csv", ".tsv", ".arff", ".npy")
_ANCHORS = ("time", "timestamp", "confidence", *opensmile.ANCHORS)


def read_sample_file(file: File, settings: ReadingSettings, not_features: Collection[str]) -> Recording:
    """A tool's frames are averaged down to `reading.rate`. The user's own times are kept."""
    if file.name.lower().endswith(".npy"):
        values = read_npy(file)
        features = numbered("f", values.shape[-1])
        if values.ndim == 1:
            return Recording(features, values[np.newaxis])
        return at_rate(file.where, features, values, settings.array_rate).slowed_to(settings.rate)
    table = _open(file)
    found: Frames | Recording
    if openface.is_openface(table):
        read = openface.read_openface if find_column(table.columns, "timestamp") else openface.read_still
        found = read(table, settings, settings.visual_features)
    elif table.quote == "'" or (opensmile.is_opensmile(table) and not find_column(table.columns, "time")):
        found = opensmile.read_opensmile(table, settings)
    else:
        return _read_plain(table, settings, not_features)
    return found.slowed_to(settings.rate) if isinstance(found, Frames) else found


def _open(file: File) -> Delimited:
    data = file.read()
    # A binary HTK file starts with its number of frames, in four bytes.
    if data.startswith(b"\0"):
        raise FairReFuseError(
            f"{file.where} is binary, not a table: openSMILE's -O writes HTK with some configurations. "
            "Extract it with -lldcsvoutput or -csvoutput."
        )
    if opensmile.is_arff(data):
        return opensmile.open_arff(data, file.where)
    if table := find_header(data, file.where, _ANCHORS):
        return table
    table = open_headerless(replace(file, read=lambda: data))
    number, line, end = next(leading_lines(data, file.where))
    cells = split_line(line, table.separator)
    if any(re.fullmatch(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", cell, re.IGNORECASE) for cell in cells):
        raise FairReFuseError(f"{file.where} has no header. Save it with the names of its columns.")
    return Delimited(file.where, table.separator, header_names(cells, file.where), data, end, number + 1)


def _read_plain(table: Delimited, settings: ReadingSettings, not_features: Collection[str]) -> Recording:
    limits.check_recording(table.lines, len(table.header), table.where)
    time = find_column(table.columns, "time", "timestamp")
    barred = {name_key(name) for name in (*not_features, "sample_id", settings.id_column, "frame")}
    features = [name for name in table.columns if name != time and name_key(name) not in barred]
    if not features:
        raise FairReFuseError(f"{table.where} has no feature columns. Add some.")
    cells, _ = read_columns(table, [*features, *filter(None, [time])], decimal=settings.decimal)
    if time:
        return at_times(table.where, features, cells[:, :-1], cells[:, -1]).as_recording()
    cells = cells[~np.isnan(cells).all(axis=1)]
    if len(cells) > 1:
        raise FairReFuseError(
            f"{table.where} has {len(cells)} rows and no times. Add a column `time`, in seconds."
        )
    return Recording(tuple(features), cells)
