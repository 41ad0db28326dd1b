"""The three files in metrics/, which git keeps and `dvc metrics diff` compares."""

from collections.abc import Sequence
from pathlib import Path

from fairrefuse.assessment.performance import HEADLINE
from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.assessment.results import Assessment, MethodResult
from fairrefuse.base.storage import write_json
from fairrefuse.report.table import Row, pick

RATIO_KEYS = ("value", "low", "high", "verdict", "group", "reference", "groups_not_judged")
PERFORMANCE = (*HEADLINE, "auc_within_groups")
VALIDATION = (*PERFORMANCE, *RATIOS, "consistency")


def write_tracked(assessment: Assessment, folder: Path, validation_keys: Sequence[str] | None) -> None:
    """Write the tracked methods' metrics. Without `validation_keys`, validation.json has them all."""
    methods = {name: assessment.methods[name] for name in assessment.tracked}
    mark = {"used_for_selection": True} if assessment.split == "validation" else {}
    files = {
        "performance": {
            name: _values(method, (*PERFORMANCE, "mae", "ccc")) | mark for name, method in methods.items()
        },
        "fairness": {
            name: _fairness(method, assessment.attribute) | mark for name, method in methods.items()
        },
        "validation": {
            name: pick(values, validation_keys or VALIDATION)
            for name, values in assessment.validation.items()
        },
    }
    for name, content in files.items():
        write_json(content, folder / f"{name}.json")


def _values(method: MethodResult, names: Sequence[str]) -> Row:
    return {name: estimate.value for name, estimate in pick(method.metrics(), names).items()}


def _fairness(method: MethodResult, attribute: str) -> Row:
    ratios = method.fairness.ratios
    verdicts = {name: pick(vars(ratios[name]), RATIO_KEYS) | {"attribute": attribute} for name in RATIOS}
    return verdicts | _values(method, ["consistency"])
