"""The three files in metrics/, which git keeps and `dvc metrics diff` compares."""

from collections.abc import Mapping
from pathlib import Path

from fairrefuse.fairness.figures import Figures
from fairrefuse.fairness.performance import HEADLINE
from fairrefuse.fairness.ratios import RATIOS
from fairrefuse.report.wording import rounded
from fairrefuse.storage import write_json

RATIO_KEYS = ("value", "low", "high", "verdict", "group", "reference")


def write_tracked(
    reported: Mapping[str, Figures],
    validation: Mapping[str, Figures],
    folder: Path,
    *,
    used_for_selection: bool,
) -> None:
    mark = {"used_for_selection": True} if used_for_selection else {}
    files = {
        "performance": {name: _performance(figures) | mark for name, figures in reported.items()},
        "fairness": {name: _fairness(figures) | mark for name, figures in reported.items()},
        "validation": {name: _headline(figures) for name, figures in validation.items()},
    }
    for name, content in files.items():
        write_json(rounded(content), folder / f"{name}.json")


def _performance(figures: Figures) -> Figures:
    return {name: figures["performance"][name]["value"] for name in HEADLINE}


def _fairness(figures: Figures) -> Figures:
    ratios = {name: {key: figures[name][key] for key in RATIO_KEYS} for name in RATIOS}
    return {**ratios, "consistency": figures["consistency"]["value"]}


def _headline(figures: Figures) -> Figures:
    return _performance(figures) | {name: figures[name]["value"] for name in (*RATIOS, "consistency")}
