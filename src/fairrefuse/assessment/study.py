"""The assessment of a finished study, from the files that its stages wrote."""

import hashlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, Self

import pandas as pd

from fairrefuse.assessment.assess import Context, Questions, assess, values_for_selection
from fairrefuse.assessment.attributes import groupings, other_attributes
from fairrefuse.assessment.descriptions import (
    DataDescription,
    Decision,
    MethodDetails,
    Note,
    Provenance,
    StudyRecord,
)
from fairrefuse.assessment.evaluated import Inputs
from fairrefuse.assessment.from_stages import (
    Stored,
    describe_data,
    describe_method,
    describe_model,
    people_left_out,
)
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.paper import compare_with_paper
from fairrefuse.assessment.plain import rounded
from fairrefuse.assessment.reliance import importance_rows
from fairrefuse.assessment.results import Assessment, Importance
from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.storage import check_format, read_json, read_table
from fairrefuse.cohort.ids import among
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.splits import partitions_of
from fairrefuse.config import Params

OWN_PREDICTIONS = paths.EVALUATION / "own"


@dataclass(frozen=True)
class _Study:
    samples: pd.DataFrame
    splits: pd.DataFrame
    predictions: pd.DataFrame  # the labelled held-out rows, with the user's own methods'
    pooled: dict[str, Pooled]
    findings: Stored
    details: dict[str, MethodDetails]
    length_kept: list[str]  # the modalities whose telling length may reach the scores
    model: Stored | None

    @classmethod
    def load(cls, params: Params, root: Path) -> Self:
        methods, manifest = (
            _read_stamped(root / paths.EVALUATION / "methods.json"),
            root / paths.MODEL / "model.json",
        )
        if taken := [name for name in params.own_predictions if name in methods["methods"]]:
            raise FairReFuseError(
                f"params.yaml: `own_predictions` names {taken[0]}, which is one of this study's methods. "
                "Give yours another name."
            )
        files = [paths.PREDICTIONS, *(OWN_PREDICTIONS / f"{name}.parquet" for name in params.own_predictions)]
        tables = (read_table(root / file, where={"split": ["validation", "test"]}) for file in files)
        predictions = pd.concat(table[table["label"].notna()] for table in tables)
        if predictions.empty:
            raise FairReFuseError(
                f"{paths.PREDICTIONS} has no labelled test or validation people to report on."
            )
        return cls(
            samples=read_table(root / paths.SAMPLES),
            splits=read_table(root / paths.SPLITS),
            predictions=predictions,
            pooled={
                name: Pooled.load(root / paths.modality_table(paths.POOLED, name))
                for name in params.modalities
            },
            findings=_read_stamped(root / paths.FINDINGS),
            details={name: describe_method(stored) for name, stored in methods["methods"].items()},
            length_kept=methods.get("length_kept", []),
            model=_read_stamped(manifest) if manifest.is_file() else None,
        )

    def rows_of(self, split: str) -> pd.DataFrame:
        return self.predictions[self.predictions["split"] == split]


def assess_study(params: Params, root: Path = Path()) -> Assessment:
    """Assess every method on the test people or, where they have no labels, on the validation people."""
    study = _Study.load(params, root)
    samples, attribute, reference = study.samples, params.data.attribute, params.data.reference
    split: Literal["test", "validation"] = "validation" if study.rows_of("test").empty else "test"
    predictions, scale = study.rows_of(split), study.findings.get("severity") or {}

    main = Grouping.of(samples, reference=reference).require_reference("params.yaml: `data.reference`")
    # Test people must not reach a validation metric, even through which group is the largest.
    seen = among(samples["sample_id"], study.splits.loc[study.splits["split"] != "test", "sample_id"])
    selecting = {attribute: Grouping.of(samples[seen], reference=reference)}
    attributes = groupings(samples, attribute, main, _other_attributes(study, params))
    if split == "validation":
        attributes[attribute] = replace(main, reference=selecting[attribute].reference)
        selecting = attributes

    questions = _questions(params, study.model, set(predictions["method"].unique()), split)
    inputs = Inputs([pooled.means for pooled in study.pooled.values()], params.consistency.k)
    context = Context(
        details=study.details,
        inputs=inputs,
        instrument=scale.get("instrument"),
        cutoff=scale.get("cutoff"),
        parts=_parts(study, predictions),
        left_out=people_left_out(study.findings),
        present={name: pooled.present for name, pooled in study.pooled.items()},
        together=_diagnostic(root, "together") if split == "test" else None,
        with_attribute=_diagnostic(root, "with_attribute") if split == "test" else None,
        probe=_diagnostic(root, "probe"),
        without_modality=_diagnostic(root, "without_modality") if split == "test" else None,
    )
    assessment = assess(predictions, samples, attributes, questions, context)

    validation = study.rows_of("validation")
    validation = validation[validation["method"].isin(params.report.tracked)]
    values = {} if validation.empty else values_for_selection(validation, samples, selecting, inputs)
    return replace(
        assessment,
        kind="study",
        source=study.findings["source"],
        split=split,
        model=rounded(describe_model(study.model, study.pooled)) if study.model else None,
        validation={name: values[name] for name in params.report.tracked if name in values},
        importance=rounded(_importance(root, assessment.main)),
        paper=compare_with_paper(study.findings["source"], assessment.methods),
        data=rounded(_data(study)),
        provenance=rounded(_provenance(study, params, root)),
    )


def _other_attributes(study: _Study, params: Params) -> list[str]:
    """Those that a method was corrected for, and the one that made the folds, are always audited."""
    corrections = [method.correction for method in study.details.values() if method.correction]
    return [
        *(name for correction in corrections for name in correction.further_attributes),
        *(name for name in study.samples if params.fold_by and name.casefold() == params.fold_by.casefold()),
        *other_attributes(study.samples, params.report.attributes, study.findings.get("attributes")),
    ]


def _questions(params: Params, model: Stored | None, methods: Collection[str], split: str) -> Questions:
    """The report is about the exported method, as that is the one that the user gets."""

    def ran(name: str, key: str) -> bool:
        if name not in methods:
            warn(f"`report.{key}` names {name}, which this study did not run. It is skipped.")
        return name in methods

    for name in params.own_predictions:
        if name not in methods:
            warn(f"{name} is left out: this report is on {split} people, and its file has no rows for them.")
    settings = params.report
    return Questions(
        main=model["method"] if model and model["method"] in methods else None,
        tracked=[name for name in settings.tracked if ran(name, "tracked")],
        comparisons=[
            (wanted.method, wanted.against, wanted.figure)
            for wanted in settings.comparisons
            if ran(wanted.method, "comparisons") and ran(wanted.against, "comparisons")
        ],
        baseline=settings.baseline if ran(settings.baseline, "baseline") else None,
        prevalence=settings.prevalence,
    )


def _parts(study: _Study, reported: pd.DataFrame) -> Mapping[str, pd.DataFrame]:
    """The samples of each analysis. With folds, everyone takes each role in turn."""
    samples, folds = study.samples, study.splits["fold"].nunique()
    if folds > 1:
        return {f"tested once, in {folds} folds": samples[among(samples["sample_id"], reported["sample_id"])]}
    side = study.splits.set_index("sample_id")["split"].reindex(samples["sample_id"]).to_numpy()
    titles = {"train": "training", "validation": "validation", "test": "test"}
    return {title: samples[side == split] for split, title in titles.items()}


def _diagnostic(root: Path, name: str) -> pd.DataFrame | None:
    path = root / paths.EVALUATION / f"{name}.parquet"
    return read_table(path) if path.is_file() else None


def _importance(root: Path, method: str) -> Importance:
    path = root / paths.EVALUATION / "importance.json"
    if not path.is_file() or (stored := _read_stamped(path))["method"] != method:
        return Importance()
    return Importance(importance_rows(stored["rows"]), stored.get("note", ""))


def _data(study: _Study) -> DataDescription:
    """What the checks found, with what the fitting found before it."""
    data = describe_data(study.findings, study.pooled)
    warnings = [Note("fitting", message, warning=True) for message in (study.model or {}).get("warnings", ())]
    overrides = [
        Decision(
            "length",
            f"The length of {name} recordings predicts the label, and may reach the scores.",
            "fusion.balance_lengths",
        )
        for name in study.length_kept
    ]
    return replace(data, findings=[*warnings, *data.findings], overrides=[*data.overrides, *overrides])


def _provenance(study: _Study, params: Params, root: Path) -> Provenance:
    with (root / paths.PREDICTIONS).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    first = study.predictions[study.predictions["method"] == study.predictions["method"].iloc[0]]
    record = StudyRecord(
        cohort_people=study.samples["person_id"].nunique(),
        modalities=list(params.modalities),
        folds=study.splits["fold"].nunique(),
        partitions=len({seed % len(partitions_of(study.splits)) for seed in first["seed"].unique()}),
        seeds=sorted(first["seed"].unique().tolist()),
        fold_by=params.fold_by,
        lr=params.lr,
        batch_size=params.batch_size,
        epochs=params.epochs,
        split_seed=params.split_seed,
        consistency_k=params.consistency.k,
        predictions_sha256=digest,
    )
    return Provenance(study=record)


def _read_stamped(path: Path) -> Stored:
    return check_format(read_json(path), path)
