"""How numbers and names are written, the same in every output."""

from collections.abc import Sequence

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.base.errors import printable

UNDEFINED = "undefined"
_TITLES = {
    "auc": "AUC",
    "auc_within_groups": "AUC within groups",
    "baseline_auc": "its AUC",
    "model_auc": "the model's AUC",
    "together_auc": "AUC together",
    "auc_within_people": "AUC within people",
    "auc_between_people": "AUC between people",
    "mae": "MAE",
    "mae_of_the_mean": "MAE of the mean",
    "mae_gain": "gain over the mean",
    "ccc": "CCC",
    "main_equalised_odds": "equalised odds by the main attribute",
    "ppv": "PPV",
    "npv": "NPV",
    "missed_per_1000": "missed per 1,000",
    "false_alarms_per_1000": "false alarms per 1,000",
    "label_importance": "for the label",
    "attribute_importance": "for the attribute",
    "f1": "F1",
    "k": "k",
    "p": "p",
    "adjusted_p": "Holm-adjusted p",
    "macro_f1": "macro F1",
    "weighted_f1": "weighted F1",
    "worst_group_recall": "worst group's recall",
    "false_positive_rate": "false-positive rate",
    "false_positive_parity": "false-positive parity",
    "base_rate_ratio": "base-rate ratio",
    "positive_people": "positive",
    "consistency_k": "neighbours (k)",
    "predictions_sha256": "predictions (SHA-256)",
    "seeds": "random seeds",
    "fold_by": "folds by",
    "lr": "learning rate",
    "version": "fairrefuse version",
}


def title(key: str) -> str:
    return _TITLES.get(key, key.replace("_", " "))


def heading(key: str) -> str:
    text = title(key)
    return text if len(text) == 1 else text[0].upper() + text[1:]


def number(value: float | None, decimals: int = 2) -> str:
    return UNDEFINED if value is None else f"{value:z.{decimals}f}"


def interval(estimate: Estimate, decimals: int = 2, *, plus: float = 0) -> str:
    if estimate.low is None:
        return ""
    high = "inf" if estimate.high is None else number(estimate.high + plus, decimals)
    return f"[{number(estimate.low + plus, decimals)}, {high}]"


def with_interval(estimate: Estimate, decimals: int = 2, *, plus: float = 0) -> str:
    """As in `0.81 [0.74, 0.88]`. `plus` is the origin of an estimate that is a distance from it."""
    value = None if estimate.value is None else estimate.value + plus
    return f"{number(value, decimals)} {interval(estimate, decimals, plus=plus)}".rstrip()


def percent(estimate: Estimate) -> str:
    """A defined share, as in `81% [74, 88]`."""
    value, low, high = (100 * (share or 0) for share in (estimate.value, estimate.low, estimate.high))
    return f"{value:.0f}% [{low:.0f}, {high:.0f}]"


def counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def people(count: int) -> str:
    return counted(count, "person", "people")


def plain(cell: object, decimals: int = 2) -> str:
    """A table's cell, if it is not an estimate."""
    if cell is None:
        return ""
    if isinstance(cell, float):
        return f"{cell:.1g}" if 0 < abs(cell) < 10**-decimals else number(cell, decimals)
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return f"{cell:,}" if isinstance(cell, int) else printable(str(cell))


def listed(items: Sequence[str], most: int = 6, joint: str = "and") -> str:
    shown = [*items[:most], f"{len(items) - most} more"] if len(items) > most + 1 else items
    return f" {joint} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
