"""From predictions to a report: a study's, with its tracked metrics, or a second cohort's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.metrics import Metrics, breakdowns, metrics_of
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.results.artifacts import OWN_METHOD, Study
from fairrefuse.assessment.results.attributes import audited_attributes
from fairrefuse.assessment.results.gather import results_of
from fairrefuse.assessment.results.one_method import cohort_description, describe_model, one_method_results
from fairrefuse.assessment.results.predictors import describe_modality, predictor_names
from fairrefuse.assessment.screening import screen
from fairrefuse.base import paths
from fairrefuse.base.storage import read_json, write_json
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.config import Params, ReportSettings
from fairrefuse.report.exports import write_curves, write_paper, write_tables
from fairrefuse.report.file_names import without_file_names
from fairrefuse.report.folder import replacing_our_files
from fairrefuse.report.page import write_page
from fairrefuse.report.summary import summarise
from fairrefuse.report.terminal import print_line, print_study
from fairrefuse.report.tracked import write_tracked
from fairrefuse.report.wording import rounded


def write_report(params: Params, root: Path = Path()) -> None:
    study = Study.load(params, root)
    study = replace(study, findings=_publishable(study.findings, params.modalities))
    results = results_of(study, params)
    results["data"] |= _decisions(study.findings)
    results["data"]["overrides"] += _fitting_overrides(root)
    if study.model:
        modalities = {
            name: describe_modality(Pooled.load(root / paths.modality_table(paths.POOLED, name)))
            for name in params.modalities
        }
        results["model"] = _with_predictors(results["model"], study.model, modalities)
    results = _write_folder(results, root / paths.REPORTS)
    write_tracked(results, root / paths.METRICS, params.report.validation)
    print_study(results)
    print_line(f"The report, about {results['main']}: {paths.REPORTS / 'report.html'}")


def write_cohort_report(
    predictions: pd.DataFrame,
    samples: pd.DataFrame,
    folder: Path,
    *,
    model: Mapping[str, Any],
    findings: Mapping[str, Any],
    attribute: str = "gender",
    reference: str | None = None,
    name: str = "",
    settings: ReportSettings | None = None,
    shift: Sequence[Metrics] = (),
    importance: Sequence[Metrics] = (),
    present: Mapping[str, np.ndarray] | None = None,
) -> Metrics:
    """Write the whole report on a frozen model's predictions for another cohort.

    Args:
        predictions: `sample_id`, `score` and `prediction`, one row a sample.
        samples: The cohort's samples table.
        folder: Where to write. Other files there stay.
        model: The content of the model's model.json.
        findings: The checks on the cohort, as data/findings.json holds them.
        attribute: What the `group` column describes.
        reference: The reference group. By default, the largest.
        name: What the page calls the cohort.
        settings: Gives the other `attributes` to audit, and the stated `prevalence`.
        shift: The rows of a table of differences from the training cohort.
        importance: Rows of `modality`, `feature`, and estimates for the `label` and the `attribute`.
        present: For each modality, which rows of `samples` have it.

    Returns:
        The content of results.json.
    """
    settings, method = settings or ReportSettings(), model["method"]
    findings = _publishable(findings, model["features"])
    rows = samples[["sample_id", "person_id", "label"]].merge(
        predictions[["sample_id", "score", "prediction"]]
    )
    evaluated = samples[samples["sample_id"].isin(rows.dropna(subset="label")["sample_id"])]
    main = {attribute: Grouping.of(samples, reference=reference).require_reference("The reference group")}
    screened = screen(evaluated, audited_attributes(samples, main, findings, settings.attributes))
    scored = Predictions.of(rows[rows["sample_id"].isin(screened.samples["sample_id"])])
    others = dict(screened.attributes)
    grouping = others.pop(attribute)
    details = OWN_METHOD | {"variant": model["variant"], "rule": model["rule"]}
    metrics = {"details": details, **metrics_of(scored, grouping), **breakdowns(scored, grouping, others)}
    results = {
        **one_method_results(method, metrics, scored, screened, findings, prevalence=settings.prevalence),
        **cohort_description(samples, {"scored": evaluated}, present or {}, scored, screened, findings),
        "kind": "cohort",
        "source": findings["source"],
        "name": name,
        "model": _with_predictors(describe_model(model), model, {}),
        "shift": list(shift),
        "importance": {"rows": list(importance), "note": ""},
    }
    results["data"] |= _decisions(findings)
    return _write_folder(results, folder)


def _publishable(findings: Mapping[str, Any], modalities: Collection[str]) -> dict[str, Any]:
    """`small_cells` forecasts the verdicts before training. The report has the verdicts themselves."""
    kept = [finding for finding in findings["findings"] if finding["kind"] != "small_cells"]
    return without_file_names({**findings, "findings": kept}, modalities)


def _decisions(findings: Mapping[str, Any]) -> Metrics:
    return {
        "overrides": list(findings.get("overrides", ())),
        "set_aside": [
            {"kind": finding["kind"], "message": finding["message"]}
            for finding in findings["findings"]
            if finding.get("consequence") == "set_aside" and not finding["overridden_by"]
        ],
    }


def _fitting_overrides(root: Path) -> list[Metrics]:
    return [
        {
            "kind": "length",
            "message": f"The length of {name} recordings predicts the label, and may reach the scores.",
            "parameter": "fusion.balance_lengths",
        }
        for name in read_json(root / paths.EVALUATION / "methods.json").get("length_kept", ())
    ]


def _with_predictors(described: Metrics, manifest: Mapping[str, Any], modalities: Metrics) -> Metrics:
    """The settings of `extract` stay out, as they name the user's folders and speakers."""
    return described | {
        "settings": {key: value for key, value in described["settings"].items() if key != "extract"},
        "predictors": {name: predictor_names(features) for name, features in manifest["features"].items()},
        "modalities": modalities,
        "label_rule": (manifest.get("reading") or {}).get("label_rule"),
    }


def _write_folder(results: Metrics, folder: Path) -> Metrics:
    results = rounded(results)
    results["summary"] = summarise(results)
    with replacing_our_files(folder) as draft:
        write_json(results, draft / "results.json")
        write_tables(results, draft / "tables")
        write_curves(results, draft / "plots")
        write_paper(results, draft / "paper")
        write_page(results, draft / "report.html", figures=draft / "figures")
    return results
