"""Long tables, with a row for each measurement and a column that says what was measured."""

from collections.abc import Collection, Sequence
from functools import partial

import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.reading.modality import ModalityReader
from fairrefuse.reading.numbers import is_missing, is_mostly_numbers, parse_numbers
from fairrefuse.reading.table import Table
from fairrefuse.reading.timeline import find_time

_TYPES = (
    "type", "variable", "measure", "metric", "feature", "parameter", "analyte", "test", "item", "question",
    "data_type", "record_type", "sensor", "key", "variable_name", "test_name", "measurement", "name",
)  # fmt: skip
_VALUES = ("value", "result", "value_num", "response", "answer", "reading", "quantity")


def long_columns(table: Table, reader: ModalityReader) -> list[str]:
    """The table's columns of types and of values, if it is long. Otherwise none."""
    planned = reader.planner.known(reader.name)
    if reader.planner.new_people and not planned.long and find_column(table.columns, *planned.features or ()):
        return []  # the model takes these columns as they are
    for names in filter(None, [reader.settings.long_columns, planned.long]):
        if all(found := [find_column(table.columns, name) for name in names]):
            return list(filter(None, found))
    types, values = find_column(table.columns, *_TYPES), find_column(table.columns, *_VALUES)
    return [types, values] if types and values else []


def long_cells(
    table: Table, long: Sequence[str], keys: Collection[str], reader: ModalityReader
) -> pd.DataFrame:
    """The text of the columns that `widened` needs. The account names the others."""
    time = find_time(table, reader.settings, [*keys, *long])
    if not time and (dated := [name for name in table.dated_columns() if name not in keys]):
        time = [next((name for name in dated if name.casefold().startswith("start")), dated[0])]
    unit = find_column(table.columns, "unit", "units")
    wanted = list(dict.fromkeys([*keys, *time, *long, *filter(None, [unit])]))
    others = [name for name in table.columns if name not in wanted]
    reader.account.set_aside("column", others, "a long table gives only its types and values")
    return table.read(wanted, wanted, reader.settings.decimal, reader.missing).text[wanted]


def widened(cells: pd.DataFrame, long: Sequence[str], where: str, reader: ModalityReader) -> Table:
    """The table with a column for each type, and a row for each combination of the other columns."""
    (types, values), account = long, reader.account
    cells = cells[cells[types] != ""]
    if unit := find_column(cells.columns, "unit", "units"):
        _require_one_unit(cells[cells[unit] != ""].groupby(types)[unit].unique(), where)
        cells = cells.drop(columns=unit)
    account.use("column", long, "a long table: each type is a feature", "reading.long_columns")
    account.set_aside("row", int((repeats := cells.duplicated()).sum()), "an exact repeat of another row")
    cells = cells[~repeats]
    keys = [name for name in cells if name not in long]
    rows = cells.groupby(keys, sort=False).ngroup()
    wide = cells[keys].set_axis(rows)[~rows.duplicated().to_numpy()]
    columns = {}
    for name, own in cells[values].groupby(cells[types]):
        own = reader.missing.in_text(own.rename(name))
        if is_mostly_numbers(own):
            place = partial(_place, where, str(name))
            numbers = pd.Series(parse_numbers(own, place, decimal=reader.settings.decimal), rows[own.index])
            account.use(
                "row", int(numbers.index.duplicated().sum()), "averaged with another of its type and time"
            )
            columns[name] = numbers.groupby(level=0).mean()
        else:
            columns[name] = own[~is_missing(own)].groupby(rows).first()
    if reader.planner.new_people:  # someone may never have had one of the types
        for feature in reader.planner.known(reader.name).features or ():
            if not find_column(columns, name := feature.partition("=")[0]):
                columns[name] = pd.Series(dtype=float)
    return Table.of(pd.concat([wide, pd.DataFrame(columns, index=wide.index)], axis=1), where)


def _place(where: str, name: str, row: int) -> str:
    return f"{where}, value {row + 1} of `{name}`"


def _require_one_unit(units: pd.Series, where: str) -> None:
    for name, own in units.items():
        if len({unit.casefold() for unit in own}) > 1:
            raise FairReFuseError(
                f"{where} gives `{name}` in several units: {abridge(list(own))}. Convert them to one."
            )
