"""An Actiwatch's exports: Actiware's CSV of several sections, and the older AWD."""

import csv
import re
from functools import partial

import numpy as np
import pandas as pd

from fairrefuse.base import limits
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.windows import DAY
from fairrefuse.config import ReadingSettings
from fairrefuse.reading.files import File
from fairrefuse.reading.wrist.counts import numbers_in, worn_epochs
from fairrefuse.reading.wrist.export import Export, moment

ACTIWARE_SIGNATURE, AWD_SUFFIX = "Actiware Export File", ".awd"
_ACTIWARE_FEATURES = ("Activity", "White Light", "Red Light", "Green Light", "Blue Light", "Sleep/Wake")
_DATE_ORDERS = ("%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d/%m/%y", "%m/%d/%y", "%d/%b/%Y", "%d/%b/%y")
_CLOCKS = ("%H:%M:%S", "%I:%M:%S %p", "%H:%M", "%I:%M %p")
_AWD_HEADER_LINES = 7
_AWD_EPOCHS = {"1": 15, "2": 30, "4": 60, "8": 120, "20": 300, "81": 2, "C1": 5, "C2": 10}


def open_actiware(file: File, lines: list[str], settings: ReadingSettings) -> Export:
    """`lines` are the file's first."""
    if not (found := re.search(r'(?m)^"?Epoch Length:"?([,;\t])"?([1-9]\d*)', "\n".join(lines))):
        raise FairReFuseError(
            f"{file.where} is Actiware's, but gives no `Epoch Length`. Export it in English."
        )
    return Export(int(found[2]), partial(_read_actiware, file, found[1], int(found[2]), settings))


def _read_actiware(
    file: File, delimiter: str, own_epoch: int, settings: ReadingSettings, epoch: float
) -> Recording:
    with file.stream() as stream:
        rows = list(csv.reader((line.decode("latin-1") for line in stream), delimiter=delimiter))
    if not (headers := [n for n, row in enumerate(rows) if {"Line", "Date", "Time", "Activity"} <= set(row)]):
        raise FairReFuseError(
            f"{file.where} has no Epoch-by-Epoch Data. Export it from Actiware with its epochs."
        )
    names = rows[headers[-1]]
    cells = pd.DataFrame([row for row in rows[headers[-1] + 1 :] if any(row)], dtype="str")
    cells = (
        cells.rename(columns=dict(enumerate(names))).reindex(columns=list(filter(None, names))).astype("str")
    )
    values = numbers_in(cells[[name for name in ("Line", *_ACTIWARE_FEATURES) if name in cells]], file.where)
    line = values.pop("Line")
    if not (line.diff()[1:] > 0).all():
        raise FairReFuseError(f"The epochs of {file.where} are out of order. Export it again.")
    limits.check_recording(int(line.iloc[-1] - line.iloc[0]), len(values.columns), file.where)
    for column, mark in (("Off-Wrist Status", "1"), ("Interval Status", "EXCLUDED")):
        if column in cells:
            values.loc[cells[column] == mark] = np.nan
    values.index = (line - line.iloc[0]).astype(int)
    return worn_epochs(
        values.reindex(range(values.index[-1] + 1)),
        movement=["Activity"],
        summed=["Activity"],
        own_epoch=own_epoch,
        epoch=epoch,
        start=_start(cells, values.index[-1] * own_epoch, settings, file.where),
        where=file.where,
    )


def _start(cells: pd.DataFrame, seconds: float, settings: ReadingSettings, where: str) -> float | None:
    """Dates are as the user's computer writes them. The right order makes the rows last `seconds`."""
    first, last = (
        re.sub(r"[.-]", "/", cells["Date"].iloc[row]) + " " + cells["Time"].iloc[row] for row in (0, -1)
    )
    starts = {}
    for order in _DATE_ORDERS:
        start, end = (moment(text, *(f"{order} {clock}" for clock in _CLOCKS)) for text in (first, last))
        if start is not None and end is not None and abs(end - start - seconds) < DAY / 2:
            starts[order] = start
    if not starts:
        raise FairReFuseError(
            f"{where} runs from {first} to {last}, which its epochs do not fill. Export it again."
        )
    chosen = [start for order, start in starts.items() if (settings.time_format or "").startswith(order[:2])]
    if len(possible := set(chosen or starts.values())) == 1:
        return possible.pop()
    if settings.label_time:
        raise FairReFuseError(
            f"{where} holds only the date {first}, in which the day or the month may come first. "
            "Give the form in `reading.time_format` (--time-format), such as %d/%m/%Y."
        )
    return None


def open_awd(file: File, lines: list[str]) -> Export:
    """The header's lines are a name, the date, the time, a code for the epoch, an age, a serial and a sex."""
    _, date, time, code = [*(line.strip() for line in lines), "", "", "", ""][:4]
    days = ("%d-%b-%Y", "%d-%b-%y", "%Y-%m-%d")
    start = moment(f"{date} {time}", *(f"{day} {clock}" for day in days for clock in _CLOCKS))
    if start is None or code.upper() not in _AWD_EPOCHS:
        raise FairReFuseError(
            f"{file.where} lacks an AWD header: lines 2 to 4 should be a date such as 14-Mar-2024, a time, "
            f"and a code for the epoch ({', '.join(_AWD_EPOCHS)}). Export it again."
        )
    return Export(_AWD_EPOCHS[code.upper()], partial(_read_awd, file, start, _AWD_EPOCHS[code.upper()]))


def _read_awd(file: File, start: float, own_epoch: int, epoch: float) -> Recording:
    """A row is a count, perhaps the light after a comma, and perhaps M for a pressed marker."""
    lines = file.read().decode("latin-1").rstrip("\x1a \r\n").splitlines()[_AWD_HEADER_LINES:]
    cells = pd.DataFrame([line.rstrip(" M").split(",")[:2] for line in lines], dtype="str")
    values = numbers_in(cells.rename(columns={0: "Activity", 1: "White Light"}), file.where)
    return worn_epochs(
        values,
        movement=["Activity"],
        summed=["Activity"],
        own_epoch=own_epoch,
        epoch=epoch,
        start=start,
        where=file.where,
    )
