"""The three files in metrics/, which git keeps and `dvc metrics diff` compares."""

from collections.abc import Sequence
from pathlib import Path

from fairrefuse.assessment.metrics import Metrics
from fairrefuse.assessment.performance import HEADLINE
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.base.storage import write_json
from fairrefuse.report.tables import pick

RATIO_KEYS = ("value", "low", "high", "verdict", "group", "reference", "groups_not_judged")
PERFORMANCE = (*HEADLINE, "auc_within_groups")
VALIDATION = (*PERFORMANCE, *RATIOS, "consistency")


def write_tracked(results: Metrics, folder: Path, validation_keys: Sequence[str] | None) -> None:
    reported = {name: results["methods"][name] for name in results["tracked"]}
    mark = {"used_for_selection": True} if results["split"] == "validation" else {}
    files = {
        "performance": {name: values_of(metrics, PERFORMANCE) | mark for name, metrics in reported.items()},
        "fairness": {
            name: _fairness(metrics, results["attribute"]) | mark for name, metrics in reported.items()
        },
        "validation": {
            name: pick(values, validation_keys or VALIDATION)
            for name, values in results["validation"].items()
        },
    }
    for name, content in files.items():
        write_json(content, folder / f"{name}.json")


def values_of(metrics: Metrics, names: Sequence[str] = (*VALIDATION, "worst_group_recall")) -> Metrics:
    return {name: estimate["value"] for name, estimate in pick(metrics, names).items()}


def _fairness(metrics: Metrics, attribute: str) -> Metrics:
    ratios = {
        name: {key: metrics[name][key] for key in RATIO_KEYS} | {"attribute": attribute} for name in RATIOS
    }
    return {**ratios, "consistency": metrics["consistency"]["value"]}
