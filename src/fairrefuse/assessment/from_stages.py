"""From what the stages stored to the descriptions in a report, without anything that may name a person."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from fairrefuse.assessment.descriptions import (
    Correction,
    DataDescription,
    DataTable,
    Decision,
    FlowStep,
    MethodDetails,
    ModalityDescription,
    ModelDescription,
    Note,
    OverTime,
)
from fairrefuse.assessment.file_names import without_file_names
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.summaries import statistics_of

Stored = Mapping[str, Any]
_PRIVATE_SETTINGS = ("plugins", "extract")  # they may name the user's files, folders and speakers


def describe_method(stored: Stored) -> MethodDetails:
    """From an entry of methods.json."""
    correction = stored.get("correction")
    return MethodDetails(**{**stored, "correction": correction and Correction(**correction)})


def describe_data(findings: Stored, modalities: Collection[str]) -> DataDescription:
    """From findings.json. A file that is named for one of the `modalities` keeps its name."""
    # `small_cells` forecasts the verdicts before training. The report has the verdicts themselves.
    kept = [finding for finding in findings["findings"] if finding["kind"] != "small_cells"]
    findings = without_file_names({**findings, "findings": kept}, modalities)
    return DataDescription(
        findings=[
            Note(finding["kind"], finding["message"], finding["warning"]) for finding in findings["findings"]
        ],
        official_split=findings["official_split"],
        over_time=OverTime(**findings.get("over_time", {})),
        label_items=_columns_set_by("reading.label_items", findings),
        reversed_items=_columns_set_by("reading.reversed_items", findings),
        excluded=findings["excluded"],
        tables=[DataTable(**table) for table in findings["tables"] if not table.get("private")],
        extractors={name: used["extractor"] for name, used in findings.get("extractors", {}).items()},
        overrides=[Decision(**override) for override in findings.get("overrides", ())],
        set_aside=[
            Decision(finding["kind"], finding["message"])
            for finding in findings["findings"]
            if finding.get("consequence") == "set_aside" and not finding["overridden_by"]
        ],
    )


def people_left_out(findings: Stored) -> list[FlowStep]:
    """The steps of the flow before the samples table, from findings.json."""
    return [
        FlowStep("left out", step["explanation"], step["people"], None, step["samples"])
        for step in findings.get("flow", {}).get("left_out", ())
    ]


def _columns_set_by(parameter: str, findings: Stored) -> list[str]:
    lines = [line for line in findings.get("account", ()) if line.get("parameter") == parameter]
    return [name for line in lines if line["unit"] == "column" and line["used"] for name in line["names"]]


def describe_model(manifest: Stored, inputs: Mapping[str, Pooled] | None = None) -> ModelDescription:
    """From model.json. Only the study that fitted the model has its `inputs`."""
    copied = ("method", "variant", "rule", "threshold", "source", "attribute", "people", "runs", "corrected")
    stored: dict[str, Any] = {key: manifest.get(key) for key in copied}
    return ModelDescription(
        **stored,
        features={name: len(features) for name, features in manifest["features"].items()},
        settings={
            key: value for key, value in manifest.get("settings", {}).items() if key not in _PRIVATE_SETTINGS
        },
        refitted=manifest.get("refitted", False),
        sequences=None
        if inputs is None
        else [name for name, pooled in inputs.items() if pooled.frames.max() > 1],
        predictors={name: _predictors(features) for name, features in manifest["features"].items()},
        modalities={name: _describe_modality(pooled) for name, pooled in (inputs or {}).items()},
        label_rule=(manifest.get("reading") or {}).get("label_rule"),
    )


def _predictors(features: list[str]) -> list[str]:
    """A category's levels, named `column=level`, are one predictor. A rare level could identify someone."""
    return list(dict.fromkeys(name.partition("=")[0] or name for name in features))


def _describe_modality(pooled: Pooled) -> ModalityDescription:
    summaries = []
    if pooled.sequence:
        statistics = statistics_of(len(pooled.features))
        empty = np.isnan(pooled.summaries).all(axis=0).reshape(len(statistics), -1).all(axis=1)
        summaries = [name for name, unused in zip(statistics, empty, strict=True) if not unused]
    return ModalityDescription(
        sequence=pooled.sequence,
        summaries=summaries,
        samples_without=int((~pooled.present).sum()),
        missing_values=int(np.isnan(pooled.means[pooled.present]).sum()),
        empty_frames=int((pooled.frames - pooled.observed)[pooled.present].sum()),
    )
