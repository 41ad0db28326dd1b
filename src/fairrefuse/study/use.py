"""`fairrefuse use` and `check`: point a study at data, and settle all that reading it needs."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import write_text
from fairrefuse.cohort.choices import ChoiceNeededError, Outcome, asking_once, require_settled, with_command
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.screening import LEAKING_MODALITY, scan_source
from fairrefuse.config import Params
from fairrefuse.reading.links import find_linked_folders
from fairrefuse.reading.plan import ReadPlan, write_plan
from fairrefuse.reading.samples import build_samples
from fairrefuse.recordings.interviewer import asks_only_for_a_rule
from fairrefuse.sources import open_source
from fairrefuse.steps.check import gather_findings, is_quick_to_read
from fairrefuse.study.draft import Draft
from fairrefuse.study.outputs import require_apart_from_outputs, require_no_user_files
from fairrefuse.study.sizing import fit_to_size
from fairrefuse.study.yaml_file import dump, load


def use_source(
    source: str | None,
    path: Path | None,
    *,
    attribute: str | None = None,
    reading: Mapping[str, Any] | None = None,
    params_file: Path = paths.PARAMS,
) -> Params:
    """Rewrite a study's params.yaml and reading.yaml for a source. They change only if nothing stops.

    Args:
        source: With None, the study keeps its source and every setting that is not given here.
        path: The source's data, if it reads files.
        attribute: The attribute to debias and audit.
        reading: The user's other options. Those that are None stay as they are.
        params_file: The study's params.yaml.

    Returns:
        The new parameters.

    Raises:
        ChoiceNeededError: With everything that the user has to settle.
    """
    if path is not None:
        require_apart_from_outputs(params_file.parent, path)
    require_no_user_files(params_file.parent)
    draft, options = Draft(load(params_file), params_file), {"attribute": attribute, **(reading or {})}
    try:
        cohort, samples = _settle(draft, source, path, options, _check_if_quick)
    except ChoiceNeededError as stop:
        if source is None or not asks_only_for_a_rule(stop.suggested):
            raise
        # Which numbered speaker is the participant may take listening, so the study is set up meanwhile.
        draft = Draft(load(params_file), params_file)
        cohort, samples = _settle(draft, source, path, options, _only_open)
        cohort.findings[:] = [
            Finding("untrainable", f"Training will stop. {with_command(stop, ['use'], stop.suggested)}")
        ]
    if source is not None:
        fit_to_size(draft.document, cohort, samples, draft.preset, params_file)
    write_text(dump(draft.document), params_file)
    write_plan(ReadPlan.model_validate(cohort.plan), draft.plan_file)
    for message in dict.fromkeys(finding.message for finding in cohort.findings if finding.warning):
        warn(message)
    return draft.params


def preview_source(
    source: str | None, path: Path | None, *, attribute: str | None, reading: Mapping[str, Any]
) -> dict[str, Any]:
    """The findings that ingest would store after `use_source` with these arguments, even outside a study."""
    draft = Draft(load(paths.PARAMS) if source is None or paths.PARAMS.exists() else {})
    _, _, findings = _settle(draft, source, path, {"attribute": attribute, **reading}, _check_whole)
    return findings


def _settle(
    draft: Draft,
    source: str | None,
    path: Path | None,
    options: Mapping[str, Any],
    check: Callable[[Draft], Outcome],
) -> Outcome:
    """Write the source and the options into the draft, and check it. One error asks for all that is open."""
    given = {key: value for key, value in options.items() if value is not None}
    if source is not None:
        draft.switch_source(source, path, given)

    def attempt(suggested: Mapping[str, Any]) -> Outcome:
        draft.choose({**given, **suggested})
        return check(draft)

    return asking_once(attempt, draft.params.reading.model_dump() | given)


def _check_whole(draft: Draft) -> tuple[Cohort, pd.DataFrame, dict[str, Any]]:
    """The cohort, its samples and its findings. A modality of nothing but leaks leaves `modalities`."""
    params = draft.params
    cohort = open_source(params, labelled=True, kept=draft.kept_plan)
    scan = scan_source(params, cohort, build_samples(cohort, params))
    if leaking := [stop for stop in cohort.findings if stop.kind == LEAKING_MODALITY]:
        for stop in leaking:
            warn(f"{stop.message} It is left out of `modalities`, unless --keep names its columns.")
        draft.drop_modalities([stop.samples[0] for stop in leaking])
        return _check_whole(draft)
    return cohort, scan.listed, gather_findings(scan)


def _only_open(draft: Draft) -> tuple[Cohort, pd.DataFrame]:
    cohort = open_source(draft.params, labelled=True, kept=draft.kept_plan, survey=False)
    return cohort, build_samples(cohort, draft.params)


def _check_if_quick(draft: Draft) -> tuple[Cohort, pd.DataFrame]:
    """The cohort and its samples. A large source is only opened, and ingest checks the rest."""
    obstacle = None
    if is_quick_to_read(draft.params):
        try:
            return _check_whole(draft)[:2]
        except ChoiceNeededError:
            raise
        except FairReFuseError as error:
            obstacle = error
    params = draft.params
    cohort, samples = _only_open(draft)
    require_settled([*cohort.findings, *find_linked_folders(params)], params.reading.accept)
    if obstacle:  # data may still be coming in, so the study is set up all the same
        cohort.findings.append(Finding("untrainable", f"Training would stop: {obstacle}"))
    return cohort, samples
