"""From predictions to a report: a study's, with its tracked metrics, or a second cohort's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse.core import paths
from fairrefuse.core.storage import write_json
from fairrefuse.evaluation.groups import Grouping
from fairrefuse.evaluation.metrics import Metrics, breakdowns, metrics_of
from fairrefuse.evaluation.predictions import Predictions
from fairrefuse.params.report import ReportParams, ReportSettings
from fairrefuse.pipeline.results.artifacts import OWN_METHOD, Study
from fairrefuse.pipeline.results.attributes import audited_attributes
from fairrefuse.pipeline.results.gather import results_of
from fairrefuse.pipeline.results.one_method import cohort_description, describe_model, one_method_results
from fairrefuse.report.exports import write_curves, write_paper, write_tables
from fairrefuse.report.folder import replacing_our_files
from fairrefuse.report.page import write_page
from fairrefuse.report.summary import summarise
from fairrefuse.report.terminal import print_line, print_study
from fairrefuse.report.tracked import write_tracked
from fairrefuse.report.wording import rounded


def write_report(params: ReportParams, root: Path = Path()) -> None:
    results = _write_folder(results_of(Study.load(params, root), params), root / paths.REPORTS)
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
    rows = samples[["sample_id", "person_id", "label"]].merge(
        predictions[["sample_id", "score", "prediction"]]
    )
    scored = Predictions.of(rows)
    evaluated = samples[samples["sample_id"].isin(scored.sample_ids)]
    grouping = Grouping.of(samples, reference=reference).require_reference("The reference group")
    attributes = audited_attributes(samples, evaluated, {attribute: grouping}, findings, settings.attributes)
    others = {key: other for key, other in attributes.items() if key != attribute}
    details = OWN_METHOD | {"variant": model["variant"], "rule": model["rule"]}
    metrics = {"details": details, **metrics_of(scored, grouping), **breakdowns(scored, grouping, others)}
    results = {
        **one_method_results(method, metrics, scored, attributes, findings, prevalence=settings.prevalence),
        **cohort_description(samples, {"scored": evaluated}, present or {}, scored, attributes, findings),
        "kind": "cohort",
        "source": findings["source"],
        "name": name,
        "model": describe_model(model),
        "shift": list(shift),
        "importance": {"rows": list(importance), "note": ""},
    }
    return _write_folder(results, folder)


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
