"""Questions that take several answers, saved in one cell as `1,3` or `Therapy,Medication`."""

from itertools import islice

import pandas as pd

from fairrefuse.reading.delimited import Delimited
from fairrefuse.reading.numbers import is_missing
from fairrefuse.reading.numeric_table import read_cells
from fairrefuse.reading.table import Table

# A feature `treatment=includes 2` is 1 where that is among the answers.
INCLUDES = "includes "
_MOST_CHOICES, _FEWEST_CELLS, _BYTES_LOOKED_AT = 40, 10, 2**20


def choices_in(cell: str) -> list[str]:
    return [choice.strip() for choice in cell.split(",") if choice.strip()]


def is_multiple_choice(cells: pd.Series) -> bool:
    """Whether a column of text lists choices between commas, and holds neither decimals nor sentences."""
    filled = cells[~is_missing(cells)]
    answers = [choices_in(cell) for cell in filled.unique()[:2000]]
    several = [answer for answer in answers if len(answer) > 1]
    choices = {choice for answer in answers for choice in answer}
    if len(filled) < _FEWEST_CELLS or not several or len(choices) > _MOST_CHOICES:
        return False
    alone = {answer[0] for answer in answers if len(answer) == 1}
    if not all(choice.isdecimal() for choice in choices):
        # Otherwise the comma is part of one answer, as in "Yes, often".
        return any(set(answer) <= alone for answer in several)
    if any(choice[0] == "0" or len(choice) > 2 for choice in choices):
        return False
    numbers = [list(map(int, answer)) for answer in several]
    if any(answer != sorted(set(answer)) for answer in numbers):  # a tool lists them in order, each once
        return any(len(answer) > 2 for answer in numbers)
    # Halves, as in 1,5 and 2,5, and a narrow range of tenths are in order too.
    halves = all(answer[1:] == [5] for answer in numbers)
    varied = len({answer[0] for answer in numbers}) > 1 or all(set(answer) <= alone for answer in several)
    return any(len(answer) > 2 for answer in numbers) or (varied and not halves)


def multiple_choice_columns(table: Table, columns: list[str]) -> list[str]:
    """Those of a text table's `columns` that must not be read as numbers with a decimal comma."""
    content = table.content
    if not isinstance(content, Delimited):
        text = [name for name in columns if "string" in str(content.schema.field(name).type)]
        cells = content.select(text).to_pandas().astype("str")
    elif (b'"' if content.separator == "," else b",") in content.data[
        content.start : content.start + _BYTES_LOOKED_AT
    ]:
        # Decimals show themselves in the first rows, which spares reading a large table twice.
        first = pd.DataFrame(
            [row for _, row in islice(content.rows(pad=True), 50)], columns=content.header, dtype="str"
        )
        first = first.loc[:, ~first.columns.duplicated()]
        unclear = [name for name in columns if first[name].str.fullmatch(r"([1-9][0-9]?(, ?|$))*|NA").all()]
        cells = read_cells(content, unclear) if unclear else pd.DataFrame()
    else:
        return []
    return [name for name in cells if is_multiple_choice(cells[name].fillna(""))]
