"""From a model's folder and a labelled cohort's files to a report."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairrefuse.assessment.composition import POSITIVE, shares_of
from fairrefuse.assessment.descriptions import DataDescription, Note
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.plain import as_json
from fairrefuse.assessment.results import Assessment
from fairrefuse.assessment.second_cohort import assess_second_cohort
from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import read_json, read_table
from fairrefuse.base.wording import with_names
from fairrefuse.config import Params, ReportSettings
from fairrefuse.model.new_people import open_model, reading_params, study_of
from fairrefuse.model.stored import MANIFEST, Model
from fairrefuse.reading.links import find_linked_folders
from fairrefuse.report.folder import write_folder
from fairrefuse.report.terminal import print_audit, print_line
from fairrefuse.steps.check import gather_findings
from fairrefuse.steps.evaluate.differences import describe_shift
from fairrefuse.steps.evaluate.scored import ScoredCohort, score_cohort
from fairrefuse.steps.evaluate.shared_people import TrainingPeople, find_shared_people

# DVC deletes the stage's outputs, so the command's reports lie apart from them.
STAGE_REPORTS, COMMAND_REPORTS = paths.REPORTS / "cohorts", paths.REPORTS / "evaluated"


@dataclass(frozen=True)
class Evaluation:
    """A model's assessment on a second cohort, and where its report lies."""

    assessment: Assessment
    folder: Path
    threshold: float
    notes: list[str]  # on shared people and on shift
    warnings: list[dict[str, str]]  # each one's `kind` and `message`

    def to_json(self) -> dict[str, Any]:
        return self.assessment.main_to_json() | {
            "notes": [*self.notes, *self.assessment.withheld.notes],
            "method": self.assessment.main,
            "threshold": self.threshold,
            "shift": as_json(self.assessment.shift),
            "warnings": self.warnings,
            "report": str(self.folder / "report.html"),
        }


def evaluate(
    model: str | Path,
    path: str | Path,
    *,
    out: str | Path | None = None,
    source: str | None = None,
    attribute: str | None = None,
    reference: str | None = None,
    reading: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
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
    return evaluate_cohort(Path(model), Path(path), out, source, attribute, reference, reading).to_json()


def evaluate_cohort(
    model_folder: Path,
    path: Path,
    out: str | Path | None,
    source: str | None,
    attribute: str | None,
    reference: str | None,
    reading: Mapping[str, Any] | None,
) -> Evaluation:
    """What `evaluate` does, from the same arguments."""
    folder = COMMAND_REPORTS / path.resolve().name if out is None else Path(out)
    if folder.is_file() or any(folder.resolve() == used.resolve() for used in (path, model_folder)):
        raise FairReFuseError(
            f"The report needs a folder of its own, and {folder} is in use. Name one in --out."
        )
    loaded = open_model(model_folder)
    params = reading_params(loaded, path, source, reading, attribute)
    scored = _score_new_people(loaded, model_folder, params, reference)
    return _report(loaded, model_folder, scored, params, folder, "", reference)


def evaluate_named_cohort(name: str, study: Params) -> Evaluation:
    """The stage: one of a study's `cohorts`, audited as the study is."""
    model = open_model(paths.MODEL)
    params = reading_params(model, study.cohorts[name], reading={"accept": study.reading.accept})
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


def print_evaluation(evaluation: Evaluation) -> None:
    assessment = evaluation.assessment
    print_line(f"{assessment.main}, at its own threshold of {evaluation.threshold:.3g}")
    # The checks' findings were printed as warnings, and the report has them all.
    print_audit(replace(assessment, data=DataDescription([Note("note", note) for note in evaluation.notes])))
    print_line(f"The report: {evaluation.folder / 'report.html'}")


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
) -> Evaluation:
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
    assessment = assess_second_cohort(
        scored.scores,
        scored.scan.samples,
        model=read_json(model_folder / MANIFEST),
        findings=findings,
        attribute=attribute,
        reference=reference,
        name=name,
        settings=settings,
        shift=shift,
        present={modality: pooled.present for modality, pooled in scored.scan.pooled.items()},
    )
    write_folder(assessment, folder)
    return Evaluation(
        assessment,
        folder,
        model.fusion.threshold,
        notes=[finding.message for finding in own],
        warnings=[{key: finding[key] for key in ("kind", "message")} for finding in warnings],
    )


def _study_samples(model_folder: Path) -> pd.DataFrame | None:
    """The samples table of the study that the model lies in, if it lies in one."""
    root = study_of(model_folder)
    return read_table(root / paths.SAMPLES) if root and (root / paths.SAMPLES).is_file() else None
