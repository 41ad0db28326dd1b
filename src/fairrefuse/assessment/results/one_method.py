"""The results that a study, a second cohort and an audit all have: those of the method being judged."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse import __version__
from fairrefuse.assessment.attributes import CROSS
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.results.artifacts import OWN_METHOD
from fairrefuse.assessment.results.clinical import clinical_results, severity_results
from fairrefuse.assessment.results.participants import characteristics, participant_flow
from fairrefuse.assessment.results.withheld import withheld_notes
from fairrefuse.assessment.screening import Screened, screen
from fairrefuse.base.storage import FORMAT_VERSION


def one_method_results(
    name: str,
    metrics: Metrics,
    predictions: Predictions,
    screened: Screened,
    findings: Mapping[str, Any],
    *,
    prevalence: float | None = None,
) -> Metrics:
    """Every key of results.json but `summary`, as an audit has them. The first attribute is the main one."""
    attributes = screened.attributes
    notes = [{key: found[key] for key in ("kind", "message", "warning")} for found in findings["findings"]]
    return {
        "format": FORMAT_VERSION,
        "kind": "audit",
        "source": None,
        "split": None,
        "attribute": next(iter(attributes)),
        "main": name,
        "baseline": None,
        "tracked": [name],
        "model": None,
        "methods": {name: {"details": OWN_METHOD, **metrics}},
        "clinical": clinical_results(predictions, attributes, prevalence),
        "withheld": {"people_left_out": screened.people_left_out, "notes": withheld_notes(screened)},
        "severity": None,
        "importance": {"rows": [], "note": ""},
        **{part: [] for part in ("shift", "comparisons", "probe", "without_modality")},
        "validation": {},
        "paper": None,
        "participants": {"flow": [], "characteristics": []},
        "data": {
            "findings": notes,  # without their lists of samples
            **{key: findings[key] for key in ("official_split", "excluded")},
            "tables": [table for table in findings["tables"] if not table.get("private")],
            "extractors": {name: it["extractor"] for name, it in findings.get("extractors", {}).items()},
        },
        "provenance": {"version": __version__},
    }


def cohort_description(
    samples: pd.DataFrame,
    parts: Mapping[str, pd.DataFrame],
    present: Mapping[str, np.ndarray],
    predictions: Predictions,
    screened: Screened,
    findings: Mapping[str, Any],
) -> Metrics:
    """The results that need a samples table."""
    main, *others = (name for name in screened.attributes if CROSS not in name)
    columns = {main: "group", **{name: name for name in others}}
    # The whole cohort has small groups of its own, besides those of the people who were evaluated.
    labelled = samples[samples["label"].notna() & ~samples["sample_id"].isin(screened.in_small_groups)]
    groupings = {name: Grouping.of(labelled, column) for name, column in columns.items()}
    cohort = screen(labelled, groupings, pairs=False)
    cohort = replace(cohort, in_small_groups=pd.concat([screened.in_small_groups, cohort.in_small_groups]))
    # The flow counts everyone, so its labels would give away those of the people who were left out.
    nobody_left_out = cohort.in_small_groups.empty and not screened.people_left_out
    by_label = nobody_left_out and screened.attributes[main].may_show(None)
    return {
        "severity": severity_results(
            predictions, screened.attributes, samples, findings.get("severity") or {}
        ),
        "participants": {
            "flow": participant_flow(samples, parts, findings, by_label=by_label),
            "characteristics": characteristics(samples, columns, present, cohort),
        },
    }


def describe_model(manifest: Mapping[str, Any]) -> Metrics:
    """What the report says of a model.json. Plugins' settings stay out, as they may name the user's files."""
    settings = {key: value for key, value in manifest.get("settings", {}).items() if key != "plugins"}
    return {
        **{
            key: manifest.get(key)
            for key in ("method", "variant", "rule", "threshold", "source", "attribute", "people", "runs")
        },
        "features": {name: len(features) for name, features in manifest["features"].items()},
        "settings": settings,
        "refitted": manifest.get("refitted", False),
        "corrected": manifest.get("corrected"),  # None where an older model does not say
        "sequences": None,  # only a study knows which modalities are sequences
    }
