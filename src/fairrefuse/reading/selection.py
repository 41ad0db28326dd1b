"""The rows of a table that `reading.where` asks for."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.ids import loose_id


def where_columns(columns: Sequence[str], wanted: Mapping[str, str]) -> dict[str, str]:
    """The conditions of `reading.where` that a table has the columns for."""
    return {column: value for name, value in wanted.items() if (column := find_column(columns, name))}


def selected_rows(
    cells: pd.DataFrame,
    id_column: str,
    wanted: Mapping[str, str],
    preferred: Mapping[str, str],
    where: str,
    account: Account,
) -> np.ndarray:
    """Which rows to read. Whether one is read depends only on the rows of its own id.

    A row must have the `wanted` values. A model's `preferred` ones choose among a new sample's rows, as
    among its visits, and leave alone a sample that offers no choice, such as one from another site.
    """
    kept = np.ones(len(cells), dtype=bool)
    preferred = {column: value for column, value in preferred.items() if column not in wanted}
    for conditions, required in ((wanted, True), (preferred, False)):
        for column, value in where_columns(list(cells.columns), conditions).items():
            values = cells[column].unique()
            matching = (
                cells[column].isin([cell for cell in values if loose_id(cell) == loose_id(value)]).to_numpy()
            )
            if not required:
                choices = cells[column].where(kept).groupby(cells[id_column]).transform("nunique")
                matching = matching | (choices <= 1).to_numpy()
            elif not (kept & matching).any():
                raise FairReFuseError(
                    f"{where} has no row whose `{column}` is {value!r}, only {abridge(values)}. "
                    "Correct `reading.where` (--where)."
                )
            reason = f"`{column}` is not {value}"
            account.set_aside("row", int((kept & ~matching).sum()), reason, "reading.where")
            kept &= matching
    return kept
