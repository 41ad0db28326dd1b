"""The three files in metrics/, which git keeps and `dvc metrics diff` compares."""

from collections.abc import Mapping
from pathlib import Path

from fairrefuse.core.storage import write_json
from fairrefuse.evaluation.metrics import Metrics
from fairrefuse.evaluation.performance import HEADLINE
from fairrefuse.evaluation.ratios import RATIOS
from fairrefuse.report.wording import rounded

RATIO_KEYS = ("value", "low", "high", "verdict", "group", "reference")


def write_tracked(
    reported: Mapping[str, Metrics],
    validation: Mapping[str, Metrics],
    folder: Path,
    *,
    used_for_selection: bool,
) -> None:
    mark = {"used_for_selection": True} if used_for_selection else {}
    files = {
        "performance": {name: _performance(metrics) | mark for name, metrics in reported.items()},
        "fairness": {name: _fairness(metrics) | mark for name, metrics in reported.items()},
        "validation": {name: _headline(metrics) for name, metrics in validation.items()},
    }
    for name, content in files.items():
        write_json(rounded(content), folder / f"{name}.json")


def _performance(metrics: Metrics) -> Metrics:
    pooled = {name: metrics["performance"][name]["value"] for name in HEADLINE}
    return pooled | {"auc_within_groups": metrics["auc_within_groups"]["value"]}


def _fairness(metrics: Metrics) -> Metrics:
    ratios = {name: {key: metrics[name][key] for key in RATIO_KEYS} for name in RATIOS}
    return {**ratios, "consistency": metrics["consistency"]["value"]}


def _headline(metrics: Metrics) -> Metrics:
    return _performance(metrics) | {name: metrics[name]["value"] for name in (*RATIOS, "consistency")}
