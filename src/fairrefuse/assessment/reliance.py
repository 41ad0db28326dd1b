"""What the measurements say that a model relies on. The report and the model card read them alike."""

from collections.abc import Iterable, Mapping
from typing import Any

Row = Mapping[str, Any]  # a row of importance.json


def at_chance(auc: Mapping[str, Any]) -> bool:
    """Whether the interval of an AUC, or of a balanced accuracy, fails to lie above 0.5."""
    return auc["low"] is not None and auc["low"] <= 0.5


def ranked_inputs(rows: Iterable[Row], target: str = "label", *, whole: bool = False) -> list[Row]:
    """The features, or the `whole` modalities, by how far shuffling them lowers the AUC for `target`."""
    measured = [row for row in rows if (row["feature"] is None) == whole and row[target]["value"] is not None]
    return sorted(measured, key=lambda row: -row[target]["value"])


def relied_on(rows: Iterable[Row], target: str = "label") -> list[str]:
    """The names of the features that matter beyond chance, the strongest first."""
    return [input_name(row) for row in ranked_inputs(rows, target) if row[target]["low"] > 0]


def input_name(row: Row) -> str:
    return f"{row['feature']} in {row['modality']}" if row["feature"] else row["modality"]
