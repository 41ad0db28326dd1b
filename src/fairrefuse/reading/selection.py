"""The rows of a table that `reading.where` asks for."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.names import find_column
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.ids import loose_id
from fairrefuse.config import ReadingSettings


def where_columns(columns: Sequence[str], wanted: Mapping[str, str]) -> dict[str, str]:
    """The conditions of `reading.where` that a table has the columns for."""
    return {column: value for name, value in wanted.items() if (column := find_column(columns, name))}


def selected_rows(
    cells: pd.DataFrame, id_column: str, settings: ReadingSettings, where: str, account: Account
) -> np.ndarray:
    """Which rows to read. Whether one is read depends only on the rows of its own id.

    A condition of a model's training data chooses among a new sample's rows, as among its visits.
    It leaves alone a sample that offers no choice, such as one from another site.
    """
    kept = np.ones(len(cells), dtype=bool)
    for conditions, required in ((settings.where, True), (settings.trained_where, False)):
        for column, value in where_columns(list(cells.columns), conditions).items():
            values = cells[column].unique()
            matching = cells[column].isin([it for it in values if loose_id(it) == loose_id(value)]).to_numpy()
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
