"""`fairrefuse predict`: from a source's files to a CSV of scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.spreadsheet import write_csv
from fairrefuse.base.wording import abridge
from fairrefuse.cohort.choices import require_settled
from fairrefuse.cohort.cohort import Cohort, Finding
from fairrefuse.cohort.recording import Sample
from fairrefuse.cohort.samples import explain_losses, left_out
from fairrefuse.cohort.stream import read_samples
from fairrefuse.config import Params, parse_params
from fairrefuse.model.frame_rate import trained_steps
from fairrefuse.model.scorer import Scorer
from fairrefuse.model.stored import Model
from fairrefuse.networks.training.coverage import describe_cut
from fairrefuse.reading.samples import person_ids
from fairrefuse.sources import open_source

CELLS_AT_ONCE = 20_000_000
# These read no files, so new people for their models come as a table.
_PATHLESS = (None, "simulated", "nhanes")
# What a study accepted of these says nothing of the next cohort.
_OF_ONE_COHORT = ("units", "frame_rate", "absent_modality", "overlap", "shared_ids")


def predict_to_csv(
    model_folder: Path,
    path: Path,
    out: Path,
    source: str | None = None,
    reading: Mapping[str, Any] | None = None,
) -> str:
    """Write the scores, and say what was written."""
    if out.suffix.lower() != ".csv":
        raise FairReFuseError(f"--out is {out}, but the scores are written as CSV. Name a .csv file.")
    if out.exists() and not _holds_only_scores(out):
        raise FairReFuseError(
            f"--out would overwrite {out}, which is not a file of scores. Name another file."
        )
    table = predict_files(model_folder, path, source, reading)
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


def study_of(model_folder: Path) -> Path | None:
    """The root of the study that a model lies in, if it lies in one."""
    root = model_folder.resolve().parent.parent
    return root if root / paths.MODEL == model_folder.resolve() else None


def open_model(folder: Path) -> Model:
    """A model of format 1 or 2 stored no frame rate, so it takes that of its study, if it lies in one."""
    model, root = Model.load(folder), study_of(folder)
    modalities = dict(model.modalities)
    for name, modality in model.modalities.items():
        table = paths.modality_table(paths.FEATURES, name)
        if root and not len(modality.novelty.steps) and (root / table).is_file():
            modalities[name] = replace(
                modality, novelty=modality.novelty.with_steps(trained_steps(root / table))
            )
    return replace(model, modalities=modalities)


def reading_params(
    model: Model, model_folder: Path, path: Path, source: str | None, reading: Mapping[str, Any] | None = None
) -> Params:
    """The settings that read the training data, pointed at `path`, with the changes in `reading`."""
    if not path.exists():
        raise FairReFuseError(f"{path} does not exist. Give the folder of the people to score.")
    trained_on = model.description.source
    source = source or (
        "table" if trained_on in _PATHLESS or (path / "subjects.csv").exists() else trained_on
    )
    trained = model.settings["reading"]
    changes = {key: value for key, value in (reading or {}).items() if value is not None}
    accepted = [kind for kind in trained.get("accept", []) if kind not in _OF_ONE_COHORT]
    cleared: dict[str, Any] = {"where": {}, "accept": [*accepted, *changes.pop("accept", [])]}
    if "label_column" in changes:
        cleared |= {"cutoff": None, "positive_label": None}
    if "ignore" in changes:
        changes["ignore"] = [*trained.get("ignore", []), *changes["ignore"]]
    settings = {
        "modalities": list(model.modalities),
        "data": {"source": source, "path": path, "attribute": model.description.attribute or ""},
        **model.settings,
        "reading": {**trained, **cleared, **changes},
    }
    if source == trained_on:
        model.description.require_plugins("sources")
    model.description.require_plugins("extractors")
    params = parse_params(Params, settings, origin=str(model_folder))
    params = params.model_copy(update={"reading": params.reading.after_training_on(trained.get("where", {}))})
    return params.expecting(
        {name: it.input.features for name, it in model.modalities.items()},
        {name: it.input.sequence for name, it in model.modalities.items()},
    )


def predict_files(
    model_folder: Path, path: Path, source: str | None = None, reading: Mapping[str, Any] | None = None
) -> pd.DataFrame:
    """Score everyone at `path`. The files are read with the settings that read the training data."""
    model = open_model(model_folder)
    params = reading_params(model, model_folder, path, source, reading)
    losses: list[Finding] = []
    cohort = open_source(params, labelled=False)
    scorer, frames = Scorer(model), {name: list[int]() for name in model.modalities}
    for batch in in_batches(
        read_samples(cohort, params.modalities, None if params.reading.strict else losses)
    ):
        score_batch(scorer, batch, path)
        for name, lengths in frames.items():
            lengths += [len(found[name].values) for _, found in batch if name in found]
    explain_losses(losses)
    for sample_id, reason in left_out(losses).items():
        warn(f"{sample_id} was not scored: {reason}")
    if not scorer:
        raise FairReFuseError(
            f"Nobody in {path} has any of {abridge(params.modalities, 20)}. Check its layout."
        )
    table, people = scorer.scores(), person_ids(cohort.subjects).nunique()
    findings = [*cohort.findings, *scorer.findings(people), *absent_modalities(model, table, cohort)]
    findings = require_settled(findings, params.reading.accept)
    for message in dict.fromkeys(finding.message for finding in findings if finding.warning):
        warn(message)
    for name, modality in model.modalities.items():
        if cut := describe_cut(name, np.array(frames[name]), modality.checkpoints[0].spec.encoder):
            warn(cut)
    return table


def score_batch(scorer: Scorer, batch: Sequence[Sample], path: Path) -> None:
    try:
        scorer.add(batch)
    except FairReFuseError as error:
        raise FairReFuseError(f"{path}: {error}") from None


def absent_modalities(model: Model, scores: pd.DataFrame, cohort: Cohort) -> Iterator[Finding]:
    """A cohort may lack a modality, but not while a file that may hold it lies unread."""
    unread = [
        " ".join(filter(None, [finding.message, finding.detail]))
        for finding in cohort.findings
        if finding.kind == "unused_files"
    ]
    for name in model.modalities:
        if scores[f"{name}_probability"].notna().any():
            continue
        message = f"Nobody in this cohort has `{name}`, so the scores rest on the other modalities."
        if unread:
            detail = f"If one of these holds it, rename it to {name}: {' '.join(dict.fromkeys(unread))}"
            yield Finding("absent_modality", message, consequence="stops", detail=detail)
        else:
            yield Finding("absent_modality", message)


def in_batches(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    batch, cells = [], 0
    for sample in samples:
        batch.append(sample)
        cells += sum(recording.values.size for recording in sample[1].values())
        if cells >= CELLS_AT_ONCE:
            yield batch
            batch, cells = [], 0
    if batch:
        yield batch
