"""The built-in sources, one module each. A source takes a corpus and gives a `Cohort`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import ModuleType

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
from fairrefuse.reading.over_time import over_time
from fairrefuse.reading.plan import ReadPlan
from fairrefuse.reading.planner import Planner
from fairrefuse.recordings.interviewer import speaker_findings
from fairrefuse.recordings.modalities import with_extractions


def open_source(
    params: Params,
    *,
    labelled: bool,
    trained: ReadPlan | None = None,
    kept: ReadPlan | None = None,
    survey: bool = True,
    whole: bool = False,
) -> Cohort:
    """The source's cohort with its plan, and its subjects in the order of their ids.

    Args:
        params: They name the source, and hold the user's options.
        labelled: Whether labels and groups are needed.
        trained: A model's plan. The people are then new, and are read by it.
        kept: The study's plan, whose edits overrule what is inferred.
        survey: Whether to look for missing codes and padding, which takes a pass over the values.
        whole: Whether to leave recordings uncut, so that the caller can choose the windows.
    """
    source, planner = params.data.source, Planner(trained, kept, survey=survey)
    module = registry.load("sources", source, params.plugins.sources.get(source))
    if hasattr(module, "open_planned"):  # it reads a user's tables, and decides about their columns
        cohort: Cohort = module.open_planned(params, planner, labelled=labelled)
        _require_subjects(cohort, source, labelled=labelled)
    else:
        open_own = partial(_open_cleaned, module, planner, labelled)
        new_people = planner.new_people or not labelled
        cohort = (
            with_extractions(open_own, params, new_people=new_people) if params.extract else open_own(params)
        )
    if cohort.extractions:
        cohort.findings.extend(speaker_findings(cohort.extractions, cohort.subjects))
    ids = cohort.subjects["sample_id"].astype("str")
    order = sorted(range(len(ids)), key=[natural_order(sample_id) for sample_id in ids].__getitem__)
    subjects = cohort.subjects.assign(sample_id=ids).iloc[order].reset_index(drop=True)
    cohort = replace(cohort, subjects=subjects)
    return cohort if whole else over_time(cohort, params.reading, planner)


def _open_cleaned(module: ModuleType, planner: Planner, labelled: bool, params: Params) -> Cohort:
    """A source may set `SURVEYED_SAMPLES`, if it knows its own codes or is slow to read."""
    cohort, source = module.open_cohort(params, labelled=labelled), params.data.source
    _require_subjects(cohort, source, labelled=labelled)
    if params.reading.missing:
        missing = MissingCodes(params.reading.missing, Account(source, cohort.findings))
        cohort = replace(cohort, read=partial(_without_codes, cohort.read, missing))
    most = getattr(module, "SURVEYED_SAMPLES", None) if params.modalities else 0
    return cleaned(cohort, params, planner, most=most)


def _require_subjects(cohort: Cohort, source: str, *, labelled: bool) -> None:
    for column in ("sample_id", "label") if labelled else ("sample_id",):
        if column not in cohort.subjects:
            raise FairReFuseError(
                f"The source {source} gives no `{column}`. Add it to the cohort's subjects."
            )
    ids = cohort.subjects["sample_id"].astype("str")
    if ids.empty or ids.isna().any() or ids.duplicated().any():
        raise FairReFuseError(f"The source {source} must give at least one sample, and each its own id.")


def _without_codes(read: Callable[[str], Readings], missing: MissingCodes, sample_id: str) -> Readings:
    return {
        name: replace(reading, values=missing.in_numbers(np.asarray(reading.values), reading.features))
        if isinstance(reading, Recording)
        else reading
        for name, reading in read(sample_id).items()
    }
