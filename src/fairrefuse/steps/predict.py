"""`fairrefuse predict`: from a source's files to a CSV of scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.spreadsheet import write_csv
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.choices import require_settled
from fairrefuse.cohort.cohort import Cohort
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.samples import REASONS, explain_losses, left_out
from fairrefuse.cohort.stream import read_samples
from fairrefuse.config import ReadingSettings, parse_params
from fairrefuse.model.new_people import open_model, reading_params
from fairrefuse.model.scorer import Scorer
from fairrefuse.model.stored import Model
from fairrefuse.reading.over_time import at_chosen_times
from fairrefuse.reading.samples import person_ids
from fairrefuse.sources import open_source


def predict_to_csv(
    model_folder: Path,
    path: Path,
    out: Path,
    source: str | None = None,
    reading: Mapping[str, Any] | None = None,
    *,
    at: Sequence[str] = (),
    every: str | None = None,
) -> str:
    """Write the scores, and say what was written."""
    if out.suffix.lower() != ".csv":
        raise FairReFuseError(f"--out is {out}, but the scores are written as CSV. Name a .csv file.")
    if out.exists() and not _holds_only_scores(out):
        raise FairReFuseError(
            f"--out would overwrite {out}, which is not a file of scores. Name another file."
        )
    table = predict_files(model_folder, path, source, reading, at=at, every=every)
    write_csv(list(table), table.astype(object).where(table.notna(), None).to_numpy().tolist(), out)
    missing, unusual = ((table[f"{flag}_modalities"] != "").sum() for flag in ("missing", "unusual"))
    flags = f"Lacking a modality: {missing:,}. Far from the training data: {unusual:,}."
    return f"Scored {len(table):,} samples in {out}. {flags}"


def _holds_only_scores(file: Path) -> bool:
    with file.open("rb") as content:
        header = content.readline(100_000)
    return not header or (
        header.startswith(b"sample_id,score,") and header.endswith(b",unusual_modalities\n")
    )


def predict_files(
    model_folder: Path,
    path: Path,
    source: str | None = None,
    reading: Mapping[str, Any] | None = None,
    *,
    at: Sequence[str] = (),
    every: str | None = None,
) -> pd.DataFrame:
    """Score everyone at `path`, whose files are read by the model's plan.

    A model of windows scores each person at the times `at`, or at steps of `every`. By default it takes
    the dates in the table of samples, or else steps of one window.
    """
    if at and every:
        raise FairReFuseError("Give either --at or --every.")
    if every:
        parse_params(ReadingSettings, {"window": every}, origin="--every, which is written as a window is")
    model = open_model(model_folder)
    params = reading_params(model, path, source, reading)
    cohort = open_source(params, labelled=False, trained=model.plan, whole=bool(at or every))
    cohort = _with_times(cohort, model, params.reading, at, every)
    scorer, losses = Scorer(model, str(path)), list[Finding]()
    scorer.add_all(read_samples(cohort, params.modalities, None if params.reading.strict else losses))
    explain_losses(losses)
    for reason, explanation in REASONS.items():
        if lost := [sample_id for sample_id, own in left_out(losses).items() if own == reason]:
            warn(f"Not scored, as {explanation}: {abridge(lost, 20)}.")
    if not scorer:
        raise FairReFuseError(
            f"Nobody in {path} has any of {abridge(params.modalities, 20)}. Check its layout."
        )
    people = person_ids(cohort.subjects).nunique()
    findings = [*cohort.findings, *scorer.findings(people), *scorer.absent_modalities(cohort.findings)]
    findings = require_settled(findings, params.reading.accept)
    for message in dict.fromkeys(finding.message for finding in findings if finding.warning):
        warn(message)
    scores = scorer.scores()
    if "window_end" in cohort.subjects:
        subjects = cohort.subjects.assign(person_id=person_ids(cohort.subjects)).set_index("sample_id")
        times = subjects["label_time"].astype("str")
        scores.insert(3, "person_id", scores["sample_id"].map(subjects["person_id"]))
        scores.insert(4, "time", scores["sample_id"].map(times))
    return scores


def _with_times(
    cohort: Cohort, model: Model, settings: ReadingSettings, at: Sequence[str], every: str | None
) -> Cohort:
    if not settings.window:
        if at or every:
            raise FairReFuseError("--at and --every need a model that was trained with a window (--window).")
        return cohort
    return (
        cohort
        if "window_end" in cohort.subjects
        else at_chosen_times(cohort, settings, model.plan, at, every)
    )
