"""One table that holds a modality for every sample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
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
from fairrefuse.reading.categories import Encoding
from fairrefuse.reading.columns import EVENT_COLUMNS, ID_COLUMNS
from fairrefuse.reading.feature_table import FeatureReader, last_date, once_a_sample
from fairrefuse.reading.files import File
from fairrefuse.reading.frames import Frames, without_padding
from fairrefuse.reading.selection import selected_rows, where_columns
from fairrefuse.reading.subjects import Subjects
from fairrefuse.reading.typed_table import FeatureFile, TypedTable


def open_modality_table(
    file: File, reader: FeatureReader, subjects: Subjects | None
) -> tuple[FeatureFile, str]:
    """The table and its column of ids: one with a known name, or else the first if it holds the ids."""
    own = [subjects.id_column, subjects.person_column] if subjects else []
    names = [reader.settings.id_column, "sample_id", *filter(None, own)]
    opened = FeatureFile.open(file, names, ID_COLUMNS, reader.settings, reader.account)
    id_column = find_column(opened.columns, *names, *ID_COLUMNS)
    if id_column is None and subjects and opened.columns:
        first = opened.columns[0]
        ids = opened.read([first], [first], "auto", reader.missing).text[first].unique()
        # Small numbers may be counts or row numbers, which match ids by chance.
        matched = [
            it for it in match_ids(ids, subjects.table["sample_id"]) if not it.isdecimal() or len(it) > 3
        ]
        id_column = first if 2 * len(matched) > len(ids) else None
    if id_column is None:
        raise ChoiceNeededError(
            f"{file.where} has no column `{names[0]}`, only {abridge(opened.columns)}. "
            "Name its column of ids in `reading.id_column` (--id-column) or, if it is not a modality, "
            "list it in `reading.ignore` (--ignore).",
            ignore=[file.name],
        )
    return opened, id_column


def read_modality_table(
    opened: FeatureFile, id_column: str, reader: FeatureReader
) -> Mapping[str, Recording | Frames]:
    """Each id's rows. A tool's `Frames` are yet to be cleaned and averaged down."""
    settings, account, where = reader.settings, reader.account, opened.where
    account.use("column", [id_column], "ids", "reading.id_column")
    time = reader.time_column(opened, other_than=id_column)
    conditions = where_columns(opened.columns, {**settings.trained_where, **settings.where})
    keys = [id_column, *(it for it in conditions if it != id_column)]
    columns = reader.candidates(opened, keys)
    encoding = None if reader.expected is None else Encoding.of_features(reader.expected, columns)
    table = reader.read(opened, columns, keys, time, encoding)
    if len(keys) > 1:
        table = table.rows(selected_rows(table.text[keys], id_column, settings, where, account))
    if events := named(opened.columns, EVENT_COLUMNS):
        table = _without_other_instruments(
            table, [it for it in (*columns, time) if it and it not in events], reader
        )

    codes, sample_ids = _samples(table.text[id_column], where)
    repeated = len(sample_ids) < len(codes)
    if not (repeated if reader.sequence is None else reader.sequence):
        time = None  # an ordinary column
    columns = [name for name in columns if name != time]
    if encoding is None:
        text = table.text[[name for name in columns if name in table.text]]
        encoding = Encoding.learn(once_a_sample(text, codes), named(columns, settings.categories))
    features, values = reader.encode(opened, table, columns, encoding)

    rows = dict(zip(sample_ids, _rows_of_each(codes), strict=True))
    if (
        repeated
        and events
        and not reader.sequence
        and time in (None, *events)
        and (merged := _merged(values, codes)) is not None
    ):
        return {it: Recording(features, merged[code : code + 1]) for code, it in enumerate(sample_ids)}
    if time is None:
        if repeated:
            raise _repeated_rows(opened, sample_ids[np.bincount(codes).argmax()])
        return {sample_id: Recording(features, values[own]) for sample_id, own in rows.items()}
    times, kind = reader.times(table, time, where)
    from_tool = opensmile.wrote(opened.columns) and name_key(time) in ("start", "frametime")
    recordings: dict[str, Recording | Frames] = {}
    for sample_id, own in rows.items():
        kept = opensmile.distinct_frames(times[own]) if from_tool else slice(None)
        seconds = reader.timeline(times[own][kept], kind)
        frames = _in_order(where, sample_id, features, values[own][kept], seconds)
        frames = without_padding(frames, account) if settings.trim_padding else frames
        own_times = replace(frames.as_recording(), last_date=last_date(times[own], kind))
        recordings[sample_id] = frames if from_tool else own_times
    return recordings


def _samples(ids: pd.Series, where: str) -> tuple[np.ndarray, list[str]]:
    if (ids == "").any():
        raise FairReFuseError(
            f"{where} has no `{ids.name}` in data row {(ids == '').argmax() + 1}. Give every row its id."
        )
    codes, spellings = pd.factorize(ids)
    # openSMILE's command line puts names in single quotes.
    return codes, [it[1:-1] if len(it) > 2 and it[0] == it[-1] == "'" else it for it in spellings]


def _rows_of_each(codes: np.ndarray) -> Sequence[slice | np.ndarray]:
    """Slices where each sample's rows are adjacent, so that a large table is not copied."""
    edges = np.append(0, np.cumsum(np.bincount(codes)))
    slices = [slice(start, stop) for start, stop in pairwise(edges)]
    if (np.diff(codes) >= 0).all():
        return slices
    order = np.argsort(codes, kind="stable")
    return [order[own] for own in slices]


def _without_other_instruments(
    table: TypedTable, columns: Sequence[str], reader: FeatureReader
) -> TypedTable:
    """REDCap gives a record a row for each event and repeat, which is empty in other forms' columns."""
    filled = ~np.isnan(table.values[:, [name in columns for name in table.numeric]]).all(axis=1)
    filled |= (table.text[[name for name in columns if name in table.text]] != "").any(axis=1).to_numpy()
    reader.account.set_aside("row", int((~filled).sum()), "no feature has a value")
    return table.rows(filled)


def _merged(values: np.ndarray, codes: np.ndarray) -> np.ndarray | None:
    """One row a sample, if no feature was given twice."""
    by_sample = pd.DataFrame(values).groupby(codes)
    return by_sample.first().to_numpy() if by_sample.count().to_numpy().max() <= 1 else None


def _repeated_rows(file: FeatureFile, sample_id: str) -> FairReFuseError:
    start = f"{file.where} has more than one row of {sample_id!r}."
    if event := find_column(file.columns, *EVENT_COLUMNS):
        return FairReFuseError(f"{start} Choose one `{event}` in `reading.where` (--where {event}=VALUE).")
    return FairReFuseError(
        f"{start} Delete the repeat or, for a sequence, add a column `time` or name one of "
        f"{abridge(file.columns)} in `reading.time_column` (--time-column)."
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
