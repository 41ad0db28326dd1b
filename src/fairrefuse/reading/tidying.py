"""What is mended in any table as it is opened: responses that are no one's, and a date in three columns."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import pandas as pd
import pyarrow as pa

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.cohort.account import Account
from fairrefuse.reading.columns import date_parts, is_qualtrics
from fairrefuse.reading.delimited import Delimited

Content = TypeVar("Content", Delimited, pa.Table)
# Qualtrics's statuses, as words and as their codes: previews, tests and spam, also when imported or offline.
_NO_RESPONSE = re.compile(r".*(preview|test|spam).*|1|2|8|9|12|17", re.IGNORECASE)


def tidied(table: Content, where: str, account: Account) -> Content:
    """The table without previews and spam, and with a column `date` if it has a year, a month and a day."""
    columns = table.columns if isinstance(table, Delimited) else table.column_names
    usual = ("Status", "DistributionChannel") if is_qualtrics(columns) else ()
    marks: list[str] = [column for name in usual if (column := find_column(columns, name))]
    parts: Sequence[str] = [] if find_column(columns, "date") else date_parts(columns)
    if not marks and not parts:
        return table
    cells = table.text() if isinstance(table, Delimited) else table.select([*marks, *parts]).to_pandas()
    trials = cells[marks].astype("str").apply(lambda own: own.str.fullmatch(_NO_RESPONSE)).any(axis=1)
    dates = _dates(cells[~trials], parts, where) if parts else None
    if dates is None and not trials.any():
        return table
    account.set_aside("row", int(trials.sum()), "a preview, a test or spam, and no one's response")
    if not isinstance(table, Delimited):
        kept = table.filter(pa.array(~trials))
        return kept if dates is None else kept.append_column("date", pa.array(dates, pa.string()))
    cells = cells[~trials] if dates is None else cells[~trials].assign(date=dates)
    # Empty lines stand in for the rows that are gone, so that messages name the file's own lines.
    spaced = cells.reindex(range(table.first_line, max(cells.index, default=0) + 1), fill_value="")
    data = spaced.replace(r"\s*[\r\n]\s*", " ", regex=True).to_csv(
        index=False, header=False, sep=table.separator
    )
    data = re.sub(f"(?m)^{re.escape(table.separator)}+$", "", data.replace("\r\n", "\n"))
    return replace(table, header=list(cells.columns), data=data.encode(), start=0, quote='"')


def _dates(cells: pd.DataFrame, parts: Sequence[str], where: str) -> pd.Series | None:
    """ISO dates, or None if the columns hold something else, such as the years and months of an age."""
    units = ("year", "month", "day", "hour", "minute", "second")
    numbers = {
        unit: pd.to_numeric(cells[part], errors="coerce") for unit, part in zip(units, parts, strict=False)
    }
    names = pd.to_datetime(cells[parts[1]].astype("str").str[:3], format="%b", errors="coerce")
    frame = pd.DataFrame(numbers | {"month": numbers["month"].fillna(names.dt.month)}).astype(float)
    whole = frame.dropna()
    if whole.empty or not whole["year"].between(1900, 2100).mean() > 0.5:
        return None
    stamps = pd.to_datetime(whole.astype(int), errors="coerce")
    if stamps.isna().mean() > 0.5:
        return None
    if len(faulty := whole[stamps.isna()]):
        year, month, day = faulty.iloc[0, :3]
        raise FairReFuseError(
            f"{where} has a row with `{parts[0]}` {year:g}, `{parts[1]}` {month:g} and `{parts[2]}` {day:g}, "
            "which is no date. Correct it, or empty those cells."
        )
    text = stamps.dt.strftime("%Y-%m-%d %H:%M:%S" if len(parts) > 3 else "%Y-%m-%d")
    return text.reindex(cells.index, fill_value="").astype("str")
