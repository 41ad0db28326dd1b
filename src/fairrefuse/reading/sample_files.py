"""A modality with each sample's rows in a file, or a DataFrame, of its own."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np
import pandas as pd

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.recording import Recording
from fairrefuse.reading import openface, opensmile, wrist
from fairrefuse.reading.columns import ORDER_COLUMNS, TIME_COLUMNS
from fairrefuse.reading.delimited import Delimited, refuse_repeats
from fairrefuse.reading.feature_names import numbered
from fairrefuse.reading.features import ASKED, PARAMETERS, infer_features, once_a_sample
from fairrefuse.reading.files import File
from fairrefuse.reading.frames import Frames, at_rate, at_times, distinct_rows
from fairrefuse.reading.modality import Modality, ModalityReader
from fairrefuse.reading.npy import read_npy
from fairrefuse.reading.plan import ModalityPlan
from fairrefuse.reading.table import Table
from fairrefuse.reading.table_file import table_suffix
from fairrefuse.reading.timeline import find_time, infer_time_format, time_cells
from fairrefuse.reading.times import are_dates, has_open_order

_ANCHORS = ("time", "timestamp", "confidence", *opensmile.ANCHORS)
# One sample's rows, as they were given.
SampleRows: TypeAlias = File | pd.DataFrame
_Opened: TypeAlias = Table | Frames | Recording
_EXPORTS_KEPT = 256


def sample_suffix(name: str) -> str:
    """Empty if the file holds no features. A .txt file here is a tool's log, or a transcript."""
    own = (suffix for suffix in (".npy", *wrist.SUFFIXES) if name.lower().endswith(suffix))
    suffix = next(own, table_suffix(name))
    return "" if suffix == ".txt" else suffix


def open_sample_files(samples: Mapping[str, SampleRows], reader: ModalityReader) -> Modality:
    """The samples' recordings, under a model's plan or the one that is inferred here."""
    if reader.planner.new_people:
        plan = reader.planner.known(reader.name)
    else:
        epoch = wrist.common_epoch(
            (rows for rows in samples.values() if isinstance(rows, File)), reader.settings
        )
        plan = reader.settle(_infer(samples.values(), reader, epoch))
    opened = partial(_open, reader=reader, epoch=plan.epoch)
    # Epochs are small and slow to make, and each of a person's windows asks for them.
    cached = lru_cache(_EXPORTS_KEPT)(opened) if plan.epoch else opened
    entries = {
        sample_id: partial(_apply, rows, cached if isinstance(rows, File) else opened, plan, reader)
        for sample_id, rows in samples.items()
    }
    return Modality(entries, slow=any(isinstance(rows, File) for rows in samples.values()))


def _infer(samples: Iterable[SampleRows], reader: ModalityReader, epoch: float | None) -> ModalityPlan:
    """The first file is enough if it has only numbers and clear dates. Categories need every file."""
    trial, settings = reader.quietly(), reader.settings
    columns, unused, time = dict[str, None](), dict[str, str](), list[str]()
    text: dict[str, list[pd.Series]] = {}
    times: list[pd.Series] = []
    numbers, sequence = Counter[str](), bool(reader.layout.get("sequence"))
    for rows in samples:
        with suppress(FairReFuseError):  # reading it will say why
            table = _open(rows, trial, epoch)
            if not isinstance(table, Table):
                ignored = dict.fromkeys(named(table.features, settings.ignore), ASKED)
                kept = [name for name in table.features if name not in ignored]
                return ModalityPlan(
                    sequence=table.times is not None, features=kept, unused=ignored, epoch=epoch
                )
            own_time = find_time(table, settings)
            candidates, others = trial.candidates(table, ())
            typed = trial.read(table, candidates, time=own_time)
            columns |= dict.fromkeys(candidates) if not columns or not typed.text.empty else {}
            unused |= others
            sequence |= len(typed.values) > 1 or not isinstance(rows, File)
            filled = np.isfinite(typed.values).any(axis=0)
            numbers.update(np.array(typed.numeric, dtype=object)[filled])
            for name, cells in once_a_sample(typed.text, np.zeros(len(typed.text))).items():
                text.setdefault(name, []).append(cells[:100])
            if own_time and len(typed.values) and own_time == (time := time or own_time):
                times.append(time_cells(typed, time))
            settled = all(are_dates(parts[0]) for name, parts in text.items() if name not in time)
            if times and times[-1].dtype.kind != "f":
                settled &= not has_open_order(times[-1])
            if settled and filled.all() and len(typed.values) and (sequence or not time):
                break
    time = time if sequence else []  # with one row a sample, it is an ordinary column
    names = [name for name in columns if name not in time]
    # Text in a column that is numbers in most files is that file's fault.
    words = {name: pd.concat(parts) for name, parts in text.items() if len(parts) > numbers[name]}
    features, wordy = infer_features(names, words, named(names, settings.categories))
    alike = [cells for cells in times if cells.dtype == times[0].dtype]
    return ModalityPlan(
        sequence=sequence or None,
        time=time or None,
        time_format=infer_time_format(pd.concat(alike), settings, reader.account) if time else None,
        features=features,
        unused={name: why for name, why in (unused | wordy).items() if name not in time},
    )


def _apply(
    rows: SampleRows, open_rows: Callable[[SampleRows], _Opened], plan: ModalityPlan, reader: ModalityReader
) -> Recording | Frames:
    table, account = open_rows(rows), reader.account
    if isinstance(table, Table):
        found = _read_table(table, plan, reader, in_memory=not isinstance(rows, File))
    else:
        unused = dict.fromkeys(named(table.features, reader.settings.ignore), ASKED) | plan.unused
        if not all(kept := [name not in unused for name in table.features]):
            for name in (name for name in table.features if name in unused):
                account.set_aside("column", [name], unused[name], PARAMETERS.get(unused[name], ""))
            features = tuple(name for name in table.features if name not in unused)
            table = replace(table, features=features, values=table.values[:, kept])
        account.use("column", table.features, "features", "reading.ignore")
        found = replace(table, values=reader.missing.in_numbers(table.values, table.features))
    if isinstance(rows, File):
        account.use("file", 1, "one for each sample")
        if found.times is None and len(found.values):
            account.warn(
                "summary_rows",
                f"The {reader.name} files hold one summary row each, not frames, so no dynamics can be "
                "learned. For frames from openSMILE, use -lldcsvoutput or LowLevelDescriptors.",
            )
    return found


def _read_table(
    table: Table, plan: ModalityPlan, reader: ModalityReader, *, in_memory: bool
) -> Recording | Frames:
    time = reader.time(table, plan)
    encoding = reader.encoding(table, plan, time)
    table.require_named(needed=[*encoding.columns, *time])
    typed = reader.read(table, encoding.columns, time=time, categories=encoding.levels)
    limits.check_recording(len(typed.values), len(encoding.columns), table.where)
    features, values = reader.encode(typed, encoding, table.where)
    if time:
        times = reader.times(typed, time, plan, table.where)
        kept = distinct_rows(times.seconds, values, reader.account, 0 if times.kind == "dates" else None)
        times, values = times.take(kept), values[kept]
        seconds, origin = times.of_one_sample(reader.account)
        recording = at_times(table.where, features, values, seconds).as_recording()
        return replace(recording, origin=origin, utc_offsets=times.utc_offsets())
    if in_memory:
        return at_rate(table.where, features, values, reader.settings.array_rate)
    values = values[~np.isnan(values).all(axis=1)]
    if len(values) > 1:
        raise FairReFuseError(
            f"{table.where} has {len(values)} rows and no times. Add a column `time`, or name one of "
            f"{abridge(table.columns)} in `reading.time_column` (--time-column)."
        )
    return Recording(features, values)


def _open(rows: SampleRows, reader: ModalityReader, epoch: float | None) -> _Opened:
    """A user's own table, or the rows of an array, a device or a tool, whose columns need no plan."""
    if not isinstance(rows, File):
        return Table.of(rows, f"`{reader.name}`")
    if rows.name.lower().endswith(".npy"):
        values = read_npy(rows)
        features = numbered("f", values.shape[-1])
        if values.ndim == 1:
            return Recording(features, values[np.newaxis])
        return at_rate(rows.where, features, values, reader.settings.array_rate)
    if export := wrist.open_export(rows, reader.settings):
        return export.read(epoch or export.epoch or wrist.USUAL_EPOCH)
    table = _open_table(rows, reader)
    if isinstance(text := table.content, Delimited):
        if openface.is_openface(text):
            return _read_openface(text, reader)
        own_time = find_column(
            text.columns, *filter(None, [reader.settings.time_column]), "time", "timestamp"
        )
        is_own = own_time or (table.dated_columns() and not opensmile.wrote(text.columns))
        if text.quote == "'" or (opensmile.is_opensmile(text) and not is_own):
            refuse_repeats(text.columns, text.columns, text.where)
            return opensmile.read_opensmile(text, reader.settings)
    return table


def _open_table(file: File, reader: ModalityReader) -> Table:
    data, settings = file.read(), reader.settings
    # A binary HTK file starts with its number of frames, in four bytes.
    if data.startswith(b"\0") and settings.encoding == "utf-8":
        raise FairReFuseError(
            f"{file.where} is binary, not a table: openSMILE's -O writes HTK with some configurations. "
            "Extract it with -lldcsvoutput or -csvoutput."
        )
    anchors = [*filter(None, [settings.time_column]), *_ANCHORS]
    usual = (*TIME_COLUMNS, *ORDER_COLUMNS)
    table = Table.open(replace(file, read=lambda: data), anchors, usual, settings, reader.account)
    if isinstance(text := table.content, Delimited):
        limits.check_recording(text.lines, len(text.header), text.where)
        numbers = any(
            re.fullmatch(r"[+-]?\d*[.,]?\d+(e[+-]?\d+)?", name, re.IGNORECASE) for name in text.header
        )
        if numbers and not find_column(text.columns, *anchors, *usual):
            raise FairReFuseError(f"{file.where} has no header. Save it with the names of its columns.")
    return table


def _read_openface(table: Delimited, reader: ModalityReader) -> Frames | Recording:
    settings, account = reader.settings, reader.account
    refuse_repeats(table.columns, table.columns, table.where)
    found: Frames | Recording
    if find_column(table.columns, "timestamp"):
        found = openface.read_openface(table, settings, settings.visual_features, account)
    else:
        found = openface.read_still(table, settings, settings.visual_features)
    unchosen = openface.unchosen(table.columns, found.features)
    account.set_aside("column", unchosen, "not among the chosen sets", "reading.visual_features")
    return found
