"""DataFrames as a cohort, read as the same tables would be from files."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TypeAlias

import pandas as pd

from fairrefuse.cohort.account import Account
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.config import Params
from fairrefuse.reading.cleaning import cleaned
from fairrefuse.reading.modality import ModalityReader, read_entries
from fairrefuse.reading.modality_table import open_modality_table
from fairrefuse.reading.plan import ReadPlan
from fairrefuse.reading.planner import Planner
from fairrefuse.reading.sample_files import open_sample_files
from fairrefuse.reading.table import Table

# A table of many samples with a column `sample_id`, or each sample's frames by its id.
Tables: TypeAlias = pd.DataFrame | Mapping[str, pd.DataFrame]


def open_frames(
    tables: Mapping[str, Tables], sample_ids: Sequence[str], params: Params, trained: ReadPlan | None = None
) -> Cohort:
    """The cohort of some DataFrames. Its subjects have only their ids.

    Args:
        tables: By modality. Frames without a column of time are `reading.array_rate` to a second.
        sample_ids: Every sample, in order.
        params: Its `reading` holds the user's options.
        trained: A model's plan, for new people. Without it, a plan is inferred.
    """
    account, planner, entries = Account(), Planner(trained), {}
    for name, given in tables.items():
        reader = ModalityReader(name, params, planner, account.of(name))
        if isinstance(given, pd.DataFrame):
            entries[name] = open_modality_table(Table.of(given, f"`{name}`"), "sample_id", reader).entries
        else:
            entries[name] = open_sample_files(given, reader).entries
    subjects = pd.DataFrame({"sample_id": sample_ids}, dtype="str")
    return cleaned(Cohort(subjects, partial(read_entries, entries), account.findings), params, planner)
