"""The built-in sources, one module each. A source takes a corpus and gives a `Cohort`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.cohort import Cohort, Readings
from fairrefuse.cohort.ids import natural_order
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Params
from fairrefuse.reading.cleaning import cleaned
from fairrefuse.reading.missing import MissingCodes
from fairrefuse.recordings.interviewer import speaker_findings
from fairrefuse.recordings.modalities import with_extractions


def open_source(params: Params, *, labelled: bool) -> Cohort:
    """The source's cohort, with its subjects in the order of their ids."""
    source = params.data.source
    open_cohort = registry.load("sources", source, params.plugins.sources.get(source)).open_cohort
    if params.extract and source != "table":
        open_cohort = partial(with_extractions, open_cohort)
    cohort: Cohort = open_cohort(params, labelled=labelled)
    for column in ("sample_id", "label") if labelled else ("sample_id",):
        if column not in cohort.subjects:
            raise FairReFuseError(
                f"The source {source} gives no `{column}`. Add it to the cohort's subjects."
            )
    ids = cohort.subjects["sample_id"].astype("str")
    if ids.empty or ids.isna().any() or ids.duplicated().any():
        raise FairReFuseError(f"The source {source} must give at least one sample, and each its own id.")
    order = sorted(range(len(ids)), key=[natural_order(sample_id) for sample_id in ids].__getitem__)
    if cohort.extractions:
        cohort.findings.extend(speaker_findings(cohort.extractions, cohort.subjects))
    if params.reading.missing and source != "table":  # which applies them before it averages frames
        missing = MissingCodes(params.reading.missing, Account(source, cohort.findings))
        cohort = replace(cohort, read=partial(_without_codes, cohort.read, missing))
    subjects = cohort.subjects.assign(sample_id=ids).iloc[order].reset_index(drop=True)
    return cleaned(replace(cohort, subjects=subjects), params)


def _without_codes(read: Callable[[str], Readings], missing: MissingCodes, sample_id: str) -> Readings:
    return {
        name: replace(reading, values=missing.in_numbers(np.asarray(reading.values), reading.features))
        if isinstance(reading, Recording)
        else reading
        for name, reading in read(sample_id).items()
    }
