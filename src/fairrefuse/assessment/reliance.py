"""What the measurements say that a model relies on. The report and the model card read them alike."""

from collections.abc import Iterable, Mapping
from typing import Any

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.results import InputImportance


def importance_rows(stored: Iterable[Mapping[str, Any]]) -> list[InputImportance]:
    """From the `rows` of importance.json."""
    return [
        InputImportance(
            row["modality"], row["feature"], Estimate(**row["label"]), Estimate(**row["attribute"])
        )
        for row in stored
    ]


def at_chance(auc: Estimate) -> bool:
    """Whether the interval of an AUC, or of a balanced accuracy, fails to lie above 0.5."""
    return auc.low is not None and auc.low <= 0.5


def ranked_inputs(
    rows: Iterable[InputImportance], target: str = "label", *, whole: bool = False
) -> list[InputImportance]:
    """The features, or the `whole` modalities, by how far shuffling them lowers the AUC for `target`."""
    measured = [
        row for row in rows if (row.feature is None) == whole and getattr(row, target).value is not None
    ]
    return sorted(measured, key=lambda row: -getattr(row, target).value)


def relied_on(rows: Iterable[InputImportance], target: str = "label") -> list[str]:
    """The names of the features that matter beyond chance, the strongest first."""
    return [input_name(row) for row in ranked_inputs(rows, target) if getattr(row, target).is_above(0)]


def input_name(row: InputImportance) -> str:
    return f"{row.feature} in {row.modality}" if row.feature else row.modality
