"""The rows of a table that `reading.where` asks for."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.data.account import Account
from fairrefuse.data.formats.delimited import abridge, find_column
from fairrefuse.data.formats.ids import loose_id


def where_columns(columns: Sequence[str], wanted: Mapping[str, str]) -> dict[str, str]:
    """The conditions of `reading.where` that a table has the columns for."""
    return {column: value for name, value in wanted.items() if (column := find_column(columns, name))}


def selected_rows(
    cells: pd.DataFrame, wanted: Mapping[str, str], where: str, account: Account, *, required: bool
) -> np.ndarray:
    """Unless it is `required`, a condition that no row meets is dropped."""
    kept = np.ones(len(cells), dtype=bool)
    for column, value in where_columns(list(cells.columns), wanted).items():
        values = cells[column].unique()
        matching = cells[column].isin([it for it in values if loose_id(it) == loose_id(value)]).to_numpy()
        if (kept & matching).any():
            account.set_aside(
                "row", int((kept & ~matching).sum()), f"`{column}` is not {value}", "reading.where"
            )
            kept &= matching
        elif required:
            raise FairReFuseError(
                f"{where} has no row whose `{column}` is {value!r}, only {abridge(values)}. "
                "Correct `reading.where` (--where)."
            )
    return kept
