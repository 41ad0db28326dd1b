"""The column of a user's table that gives the labels."""

import re

import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.account import Account
from fairrefuse.data.choices import ChoiceNeededError
from fairrefuse.data.cohort import Severity
from fairrefuse.data.formats.columns import bookkeeping
from fairrefuse.data.formats.delimited import abridge, find_column
from fairrefuse.data.formats.groups import is_gender
from fairrefuse.data.formats.instruments import instrument_of
from fairrefuse.data.formats.labels import labels_from_scores, parse_labels, parse_scores, severity_of
from fairrefuse.data.formats.missing import suspected_codes
from fairrefuse.data.formats.numbers import is_missing, is_mostly_numbers
from fairrefuse.params.ingest import ReadingSettings

_LIKELY = re.compile("label|depress|diagnos|mdd|outcome|target|phq|bdi|score|total|case|class", re.IGNORECASE)


def find_label_column(table: pd.DataFrame, id_column: str, where: str, settings: ReadingSettings) -> str:
    if column := find_column(table.columns, settings.label_column):
        return column
    others = table.columns.difference([id_column, *bookkeeping(table.columns)], sort=False)
    values = {name: table[name][~is_missing(table[name])].nunique() for name in others if not is_gender(name)}
    candidates = [
        it for it, number in values.items() if number == 2 or (number and is_mostly_numbers(table[it]))
    ]
    candidates.sort(key=lambda name: (not instrument_of(name), not _LIKELY.search(name), values[name] > 2))
    raise ChoiceNeededError(
        f"{where} has no column `{settings.label_column}`. Name the column of labels or scores in "
        f"`reading.label_column` (--label-column). The candidates are: {abridge(candidates or others)}.",
        label_column=next(iter(candidates), None),
    )


def read_labels(
    cells: pd.Series, ids: pd.Series, where: str, settings: ReadingSettings, account: Account
) -> tuple[pd.Series, Severity | None]:
    column, cutoff = str(cells.name), settings.cutoff
    if cutoff is None:
        account.use("column", [column], "the label", "reading.label_column")
        try:
            return parse_labels(cells, where, settings.positive_label), None
        except FairReFuseError as error:
            raise _with_suggestion(error, cells, settings) from None
    scores = parse_scores(cells, where, settings.score_range, settings.decimal)
    labels = labels_from_scores(scores, cutoff)
    if labels.count() and not labels.any():
        raise FairReFuseError(
            f"No `{column}` in {where} reaches `reading.cutoff`, {cutoff:g}. "
            "Lower it, or set it to null if the column holds labels."
        )
    severity = severity_of(scores.set_axis(ids), column, cutoff, settings.score_range)
    account.use("column", [column], f"the label: {cutoff:g} or more is depressed", "reading.cutoff")
    for code in suspected_codes(scores.to_numpy()) if severity.high is None else ():
        account.warn(
            "missing_code",
            f"`{column}` holds {code:g}, far outside its other scores, and that is taken for a score. "
            f"If it means missing, add '{column}={code:g}' to `reading.missing`. "
            "If not, set `reading.score_range`.",
            ids[scores == code],
        )
    return labels, severity


def _with_suggestion(error: FairReFuseError, cells: pd.Series, settings: ReadingSettings) -> FairReFuseError:
    values, instrument = cells[~is_missing(cells)].nunique(), instrument_of(str(cells.name))
    if settings.positive_label is None and values == 2 and not instrument:
        return ChoiceNeededError(
            f"{error} It holds {abridge(sorted(set(cells) - {''}))}.", positive_label=None
        )
    if settings.positive_label is None and (values > 4 or instrument) and is_mostly_numbers(cells):
        usual = f" For the {instrument.name}, {instrument.cutoff} is usual." if instrument else ""
        return ChoiceNeededError(
            f"`{cells.name}` holds scores. Give the lowest that counts as depressed in `reading.cutoff` "
            f"(--cutoff).{usual}",
            cutoff=instrument.cutoff if instrument else None,
        )
    return error
