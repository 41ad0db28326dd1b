"""From a model's folder and a labelled cohort's files to a report."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.assessment.attributes import CROSS
from fairrefuse.assessment.composition import POSITIVE, shares_of
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.metrics import Metrics
from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import FORMAT_VERSION, read_json, read_table
from fairrefuse.base.wording import with_names
from fairrefuse.config import Params, ReportSettings
from fairrefuse.model.stored import MANIFEST, Model
from fairrefuse.reading.links import find_linked_folders
from fairrefuse.report.terminal import print_audit, print_line
from fairrefuse.steps.check import gather_findings
from fairrefuse.steps.evaluate.differences import describe_shift
from fairrefuse.steps.evaluate.scored import ScoredCohort, score_cohort
from fairrefuse.steps.evaluate.shared_people import TrainingPeople, find_shared_people
from fairrefuse.steps.predict import open_model, reading_params, study_of
from fairrefuse.steps.report import write_cohort_report

# DVC deletes the stage's outputs, so the command's reports lie apart from them.
STAGE_REPORTS, COMMAND_REPORTS = paths.REPORTS / "cohorts", paths.REPORTS / "evaluated"


def evaluate(
    model: str | Path,
    path: str | Path,
    *,
    out: str | Path | None = None,
    source: str | None = None,
    attribute: str | None = None,
    reference: str | None = None,
    reading: Mapping[str, Any] | None = None,
) -> Metrics:
    """Judge a trained model on another labelled cohort, and write the report. Nothing is fitted again.

    Args:
        model: A model's folder, such as `data/model`.
        path: The cohort's folder of tables or recordings, with a label and a group for each sample.
        out: The report's folder. By default `reports/evaluated/NAME`, where NAME is that of `path`.
        source: The layout of `path`. By default the training data's, or `table`.
        attribute: The column of groups. By default the one that the model was trained with.
        reference: The reference group. By default, the cohort's largest.
        reading: Keys of `reading` that differ from the training data's, as in `{"label_column": "phq"}`.
            Naming a label column also clears the model's `cutoff` and `positive_label`.

    Returns:
        What `fairrefuse evaluate --json` prints: the keys of `audit`, with `method`, `threshold`,
        `shift`, `warnings` and `report`.

    Example:
        `evaluate("data/model", "other-clinic")["equalised_odds"]["verdict"]`
    """
    model_folder, path = Path(model), Path(path)
    folder = COMMAND_REPORTS / path.resolve().name if out is None else Path(out)
    if folder.is_file() or any(folder.resolve() == it.resolve() for it in (path, model_folder)):
        raise FairReFuseError(
            f"The report needs a folder of its own, and {folder} is in use. Name one in --out."
        )
    loaded = open_model(model_folder)
    params = reading_params(loaded, model_folder, path, source, reading)
    data = params.data.model_copy(update={"attribute": attribute or params.data.attribute or "gender"})
    params = params.model_copy(update={"data": data})
    scored = _score_new_people(loaded, model_folder, params, reference)
    return _report(loaded, model_folder, scored, params, folder, "", reference)


def evaluate_named_cohort(name: str, study: Params) -> Metrics:
    """The stage: one of a study's `cohorts`, audited as the study is."""
    model = open_model(paths.MODEL)
    params = reading_params(model, paths.MODEL, study.cohorts[name], None, {"accept": study.reading.accept})
    # Unlike the command, the stage is skipped while its inputs seem unchanged.
    links = find_linked_folders(params)
    scored = _score_new_people(model, paths.MODEL, params)
    scored.findings.extend(links)
    samples, settings = scored.scan.samples, study.report
    grouping = Grouping.of(samples, reference=study.data.reference)
    if (reference := grouping.reference) not in grouping.names:
        warn(f"nobody in {name} is in the reference group, {reference}. Its largest group is used instead.")
        reference = None
    if absent := [column for column in settings.attributes or [] if column not in samples]:
        warn(f"{name} has no usable column {', '.join(absent)}, so it is not audited by that.")
        kept = [column for column in settings.attributes or [] if column in samples]
        settings = settings.model_copy(update={"attributes": kept})
    return _report(model, paths.MODEL, scored, params, STAGE_REPORTS / name, name, reference, settings)


def print_evaluation(metrics: Metrics) -> None:
    print_line("{method}, at its own threshold of {threshold:.3g}".format_map(metrics))
    print_audit(metrics)
    print_line(f"The report: {metrics['report']}")


def _score_new_people(
    model: Model, model_folder: Path, params: Params, reference: str | None = None
) -> ScoredCohort:
    """If some people were in training, the cohort is read again without them, so that no check sees them."""
    scored = score_cohort(model, params, reference)
    training = TrainingPeople.beside(model, model_folder)
    shared, findings = find_shared_people(model, scored, training, params.reading.accept)
    if len(shared) == scored.scan.samples["person_id"].nunique():
        said = " ".join(finding.message for finding in findings if finding.consequence == "set_aside")
        raise FairReFuseError(f"The model was trained on everyone in {params.data.path}. {said}")
    if shared:
        scored = score_cohort(model, params, reference, trained_on=shared)
    return replace(scored, findings=[*findings, *scored.findings])


def _report(
    model: Model,
    model_folder: Path,
    scored: ScoredCohort,
    params: Params,
    folder: Path,
    name: str,
    reference: str | None,
    settings: ReportSettings | None = None,
) -> Metrics:
    study_samples, attribute = _study_samples(model_folder), params.data.attribute
    shares = model.description.cohort or ({} if study_samples is None else shares_of(study_samples))
    if attribute != model.description.attribute:
        shares = {key: share for key, share in shares.items() if key == POSITIVE}
    shift, shift_findings = describe_shift(model, scored, shares)
    own = [*scored.findings, *shift_findings]
    scored.scan.cohort.findings.extend(own)
    findings = gather_findings(scored.scan)
    warnings = [finding for finding in findings["findings"] if finding["warning"]]
    for finding in warnings:
        warn(with_names(finding))
    results = write_cohort_report(
        scored.scores,
        scored.scan.samples,
        folder,
        model=read_json(model_folder / MANIFEST),
        findings=findings,
        attribute=attribute,
        reference=reference,
        name=name,
        settings=settings,
        shift=shift,
        present={modality: pooled.present for modality, pooled in scored.scan.pooled.items()},
    )
    metrics = results["methods"][model.description.method]
    return {
        "format": FORMAT_VERSION,
        "attribute": attribute,
        **{key: value for key, value in metrics.items() if key != "details"},
        "intersections": [column for column in metrics["attributes"] if CROSS in column],
        "notes": [finding.message for finding in own],
        "method": model.description.method,
        "threshold": model.fusion.threshold,
        "shift": results["shift"],
        "warnings": [{key: finding[key] for key in ("kind", "message")} for finding in warnings],
        "report": str(folder / "report.html"),
    }


def _study_samples(model_folder: Path) -> pd.DataFrame | None:
    """The samples table of the study that the model lies in, if it lies in one."""
    root = study_of(model_folder)
    return read_table(root / paths.SAMPLES) if root and (root / paths.SAMPLES).is_file() else None
