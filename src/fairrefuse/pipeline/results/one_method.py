"""The results that a study, a second cohort and an audit all have: those of the method being judged."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairrefuse import __version__
from fairrefuse.core.storage import FORMAT_VERSION
from fairrefuse.evaluation.attributes import CROSS
from fairrefuse.evaluation.groups import Grouping
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.evaluation.predictions import Predictions
from fairrefuse.pipeline.results.artifacts import OWN_METHOD
from fairrefuse.pipeline.results.clinical import clinical_results, severity_results
from fairrefuse.pipeline.results.participants import characteristics, participant_flow


def one_method_results(
    name: str,
    metrics: Metrics,
    predictions: Predictions,
    attributes: Mapping[str, Grouping],
    findings: Mapping[str, Any],
    *,
    prevalence: float | None = None,
) -> Metrics:
    """Every key of results.json but `summary`, as an audit has them. The first attribute is the main one."""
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
        "severity": None,
        "importance": {"rows": [], "note": ""},
        **{part: [] for part in ("shift", "comparisons", "probe", "without_modality")},
        "validation": {},
        "paper": None,
        "participants": {"flow": [], "characteristics": []},
        "data": {
            "findings": notes,  # without their lists of samples
            **{key: findings[key] for key in ("official_split", "excluded", "tables")},
            "extractors": {name: it["extractor"] for name, it in findings.get("extractors", {}).items()},
        },
        "provenance": {"version": __version__},
    }


def cohort_description(
    samples: pd.DataFrame,
    parts: Mapping[str, pd.DataFrame],
    present: Mapping[str, np.ndarray],
    predictions: Predictions,
    attributes: Mapping[str, Grouping],
    findings: Mapping[str, Any],
) -> Metrics:
    """The results that need a samples table."""
    main, *others = (name for name in attributes if CROSS not in name)
    columns = {main: "group", **{name: name for name in others}}
    return {
        "severity": severity_results(predictions, attributes, samples, findings.get("severity") or {}),
        "participants": {
            "flow": participant_flow(samples, parts, findings),
            "characteristics": characteristics(samples, columns, present),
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
