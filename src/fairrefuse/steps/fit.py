"""The stages from ingest to export, run in this process on a cohort in memory."""

import tempfile
import warnings
from pathlib import Path
from typing import Any

from fairrefuse.base.wording import abridge
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.config import Params
from fairrefuse.model.stored import Model
from fairrefuse.reading.features import ASKED
from fairrefuse.steps.export import gather_model
from fairrefuse.steps.ingest import store_cohort
from fairrefuse.steps.refit import fit_methods

# No report is made, so no group is too small for one.
_OF_A_REPORT = ("small_cells", "one_group", "unknown_group", "summary_rows")


def fit_model(cohort: Cohort, params: Params) -> Model:
    """`cohort.subjects` is a samples table. Nobody is kept for a test."""
    with tempfile.TemporaryDirectory(prefix="fairrefuse-") as folder:
        root = Path(folder)
        _, found = store_cohort(cohort, cohort.subjects, params, root, test=False)
        for message in _warnings(found):
            warnings.warn(message, stacklevel=4)
        fit_methods(params, root)
        return gather_model(params, root).described(source=None)


def _warnings(found: dict[str, Any]) -> list[str]:
    """The checks' warnings, and the unused columns, as there is no report to name them."""
    messages = [
        finding["message"]
        for finding in found["findings"]
        if finding["warning"] and finding["kind"] not in _OF_A_REPORT
    ]
    for line in found["account"]:
        if line["unit"] == "column" and not line["used"] and line["role"] != ASKED:
            names = abridge(line["names"])
            if not any(names in message for message in messages):
                messages.append(f"Not used as features in `{line['source']}` ({line['role']}): {names}.")
    return messages
