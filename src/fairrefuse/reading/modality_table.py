"""One table that holds a modality for every sample."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column, name_key, named
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.choices import ChoiceNeededError
from fairrefuse.cohort.ids import match_ids
from fairrefuse.cohort.recording import Recording
from fairrefuse.reading import opensmile
from fairrefuse.reading.columns import EVENT_COLUMNS, ID_COLUMNS
from fairrefuse.reading.features import infer_features, once_a_sample
from fairrefuse.reading.frames import Frames, distinct_rows
from fairrefuse.reading.keys import order_columns, visit_ids
from fairrefuse.reading.modality import Modality, ModalityReader
from fairrefuse.reading.plan import ModalityPlan
from fairrefuse.reading.selection import selected_rows, where_columns
from fairrefuse.reading.table import Columns, Table
from fairrefuse.reading.timeline import Times, find_time, infer_time_format, time_cells


def find_id_column(
    table: Table, names: Sequence[str], sample_ids: Collection[str], reader: ModalityReader
) -> str:
    """The column of ids: one of the `names` or the usual ones, or else the first if it holds the ids."""
    if column := find_column(table.columns, *names, *ID_COLUMNS):
        return column
    for first in table.columns[:1]:
        ids = table.read([first], [first], "auto", reader.missing).text[first].unique()
        # Small numbers may be counts or row numbers, which match ids by chance.
        matched = [name for name in match_ids(ids, sample_ids) if not name.isdecimal() or len(name) > 3]
        if 2 * len(matched) > len(ids):
            return first
    raise ChoiceNeededError(
        f"{table.where} has no column `{names[0]}`, only {abridge(table.columns)}. "
        "Name its column of ids in `reading.id_column` (--id-column) or, if it is not a modality, "
        "list it in `reading.ignore` (--ignore).",
        ignore=[reader.account.source],
    )


def open_modality_table(table: Table, id_column: str, reader: ModalityReader) -> Modality:
    """The table's recordings by id, under a model's plan or the one that is inferred here."""
    if reader.planner.new_people:
        plan = reader.planner.known(reader.name)
    else:
        plan = reader.settle(_infer(table, id_column, reader))
    recordings = _apply(table, find_column(table.columns, plan.id or id_column) or id_column, plan, reader)
    return Modality({sample_id: partial(recordings.__getitem__, sample_id) for sample_id in recordings})


def _infer(table: Table, id_column: str, reader: ModalityReader) -> ModalityPlan:
    keys = _keys(table, id_column, reader)
    time = find_time(table, reader.settings, [id_column, reader.layout.get("visit")])
    counter = (
        []
        if time
        else [
            name
            for name in order_columns(table.columns)
            if name not in keys and table.first(name).replace(".", "").isdecimal()
        ][-1:]
    )
    time = time or counter
    columns, unused = reader.candidates(table, keys)
    rows = _rows(table, columns, keys, time, reader.quietly())
    codes, sample_ids = _samples(rows, id_column, reader, table.where)
    events = named(table.columns, EVENT_COLUMNS)
    sequence = len(sample_ids) < len(codes) and not _only_repeats(rows, [*columns, *time], codes)
    if sequence and events and set(time) <= set(events):
        sequence = (
            _filled(rows, [name for name in columns if name not in time]).groupby(codes).sum().max(axis=None)
            > 1
        )
    # With one row a sample it is an ordinary column, unless it says that a row comes after a label.
    dated = bool(reader.dates_single_rows and time and time[0] in table.dated_columns())
    time = time if sequence or dated else []
    columns = [name for name in columns if name not in time]
    text = once_a_sample(rows.text[[name for name in columns if name in rows.text]], codes)
    features, wordy = infer_features(columns, text, named(columns, reader.settings.categories))
    return ModalityPlan(
        id=id_column,
        sequence=bool(sequence),
        time=(time or None) if sequence else None,
        dated_by=None if sequence else (time or None),
        time_format=infer_time_format(time_cells(rows, time), reader.settings, reader.account)
        if time
        else None,
        features=features,
        unused={name: why for name, why in (unused | wordy).items() if name not in time},
    )


def _apply(
    table: Table, id_column: str, plan: ModalityPlan, reader: ModalityReader
) -> dict[str, Recording | Frames]:
    reader.account.use("column", [id_column], "ids", "reading.id_column")
    keys = _keys(table, id_column, reader)
    time = reader.time(table, plan, id_column)
    planned = None if reader.planner.new_people and not reader.dates_single_rows else plan.dated_by
    dated_by = list(filter(None, (find_column(table.columns, name) for name in planned or ())))
    encoding = reader.encoding(table, plan, [*keys, *time, *dated_by])
    rows = _rows(table, encoding.columns, keys, time or dated_by, reader, encoding.levels)
    codes, sample_ids = _samples(rows, id_column, reader, table.where)
    features, values = reader.encode(rows, encoding, table.where)
    if not time:
        taken = _taken(reader.times(rows, dated_by, plan, table.where), codes) if dated_by else {}
        if len(sample_ids) < len(codes):
            kept = distinct_rows(codes, values, reader.account)
            codes, by_sample = codes[kept], pd.DataFrame(values[kept]).groupby(codes[kept])
            spread = bool(named(table.columns, EVENT_COLUMNS)) and by_sample.count().max(axis=None) <= 1
            if len(sample_ids) < len(codes) and not spread:
                raise _repeated_rows(table, sample_ids[np.bincount(codes).argmax()])
            values = by_sample.first().to_numpy()  # REDCap spreads a record over its events
        return {
            name: Recording(features, values[row : row + 1], None, *taken.get(row, ()))
            for row, name in enumerate(sample_ids)
        }

    times = reader.times(rows, time, plan, table.where)
    from_tool = opensmile.wrote(table.columns) and name_key(time[-1]) in ("start", "frametime")
    recordings: dict[str, Recording | Frames] = {}
    for sample_id, own in zip(sample_ids, _rows_of_each(codes), strict=True):
        if from_tool:
            kept = opensmile.distinct_frames(times.seconds[own])
        else:
            kept = distinct_rows(
                times.seconds[own], values[own], reader.account, 0 if times.kind == "dates" else None
            )
        seconds, origin = times.take(own).take(kept).of_one_sample(reader.account)
        frames = _in_order(table.where, sample_id, features, values[own][kept], seconds)
        dated = replace(frames.as_recording(), origin=origin, utc_offsets=times.take(own).utc_offsets())
        recordings[sample_id] = frames if from_tool else dated
    return recordings


def _taken(times: Times, codes: np.ndarray) -> dict[int, tuple[float, tuple[tuple[float, float], ...]]]:
    """By the number of each sample whose row has a date, that moment and its offset from UTC."""
    latest = pd.Series(times.seconds).dropna().groupby(pd.Series(codes)).idxmax()
    return {
        int(code): (float(times.seconds[row]), times.take(slice(row, row + 1)).utc_offsets())
        for code, row in latest.items()
    }


def _keys(table: Table, id_column: str, reader: ModalityReader) -> list[str]:
    """The columns that say whose a row is, and whether to read it."""
    conditions = {**reader.planner.plan.preferred_rows, **reader.settings.where}
    return list(
        dict.fromkeys(
            [
                id_column,
                *filter(None, [reader.layout.get("visit")]),
                *where_columns(table.columns, conditions),
            ]
        )
    )


def _rows(
    table: Table,
    columns: Sequence[str],
    keys: Sequence[str],
    time: Sequence[str],
    reader: ModalityReader,
    categories: Collection[str] | None = None,
) -> Columns:
    """The rows that are wanted."""
    table.require_named(needed=[*columns, *keys])
    rows = reader.read(table, columns, keys=keys, time=time, categories=categories)
    preferred, wanted = reader.planner.plan.preferred_rows, reader.settings.where
    if where_columns(keys, {**preferred, **wanted}):
        rows = rows.take(
            selected_rows(rows.text[list(keys)], keys[0], wanted, preferred, table.where, reader.account)
        )
    if events := named(table.columns, EVENT_COLUMNS):
        # REDCap gives a record a row for each event and repeat, which is empty in other forms' columns.
        filled = _filled(rows, [name for name in (*columns, *time) if name not in events]).any(axis=1)
        reader.account.set_aside("row", int((~filled).sum()), "no feature has a value")
        rows = rows.take(filled.to_numpy())
    return rows


def _filled(rows: Columns, columns: Sequence[str]) -> pd.DataFrame:
    cells = {name: rows.column(name) for name in columns}
    return pd.DataFrame(
        {name: own.notna() & (own != "") for name, own in cells.items()}, index=rows.text.index
    )


def _only_repeats(rows: Columns, columns: Sequence[str], codes: np.ndarray) -> bool:
    """Whether each sample's rows are all the same."""
    first = np.unique(codes, return_index=True)[1][codes]
    return all(
        (cells := rows.column(name)).equals(cells.take(first).set_axis(cells.index)) for name in columns
    )


def _samples(
    rows: Columns, id_column: str, reader: ModalityReader, where: str
) -> tuple[np.ndarray, list[str]]:
    """Each row's number among the distinct samples, and their ids."""
    ids = rows.text[id_column]
    if visit := reader.layout.get("visit"):
        ids = visit_ids(ids, rows.text[visit], reader.settings).rename(id_column)
    if (ids == "").any():
        raise FairReFuseError(
            f"{where} has no `{ids.name}` in data row {(ids == '').argmax() + 1}. Give every row its id."
        )
    codes, names = pd.factorize(ids)
    # openSMILE's command line puts names in single quotes.
    return codes, [name[1:-1] if len(name) > 2 and name[0] == name[-1] == "'" else name for name in names]


def _rows_of_each(codes: np.ndarray) -> Sequence[slice | np.ndarray]:
    """Slices where each sample's rows are adjacent, so that a large table is not copied."""
    edges = np.append(0, np.cumsum(np.bincount(codes)))
    slices = [slice(start, stop) for start, stop in pairwise(edges)]
    if (np.diff(codes) >= 0).all():
        return slices
    order = np.argsort(codes, kind="stable")
    return [order[own] for own in slices]


def _repeated_rows(table: Table, sample_id: str) -> FairReFuseError:
    start = f"{table.where} has more than one row of {sample_id!r}."
    if event := find_column(table.columns, *EVENT_COLUMNS):
        return FairReFuseError(f"{start} Choose one `{event}` in `reading.where` (--where {event}=VALUE).")
    return FairReFuseError(
        f"{start} Delete the repeat or, for a sequence, add a column `time` or name one of "
        f"{abridge(table.columns)} in `reading.time_column` (--time-column)."
    )


def _in_order(
    where: str, sample_id: str, features: tuple[str, ...], values: np.ndarray, times: np.ndarray
) -> Frames:
    if not np.isfinite(times).all():
        raise FairReFuseError(
            f"{where} has a row of {sample_id!r} with no time. Fill it in, or delete the row."
        )
    if (np.diff(times) <= 0).any():
        order = np.argsort(times, kind="stable")
        values, times = values[order], times[order]
        if len(repeats := np.flatnonzero(np.diff(times) == 0)):
            raise FairReFuseError(
                f"{where} has more than one row of {sample_id!r} at time {times[repeats[0]]:g}. "
                "Delete the repeat, or save the times with more digits."
            )
    return Frames(where, features, values, times)
