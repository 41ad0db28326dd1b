"""The samples that are left out, and why."""

from typing import Literal

from fairrefuse.base.errors import FairReFuseError, warn
from fairrefuse.base.wording import count
from fairrefuse.cohort.cohort import Finding

MOST_EXPLAINED = 20

Reason = Literal["unreadable", "no_features", "no_label", "both_sides"]

EXPLANATIONS: dict[Reason, str] = {
    "unreadable": "the files cannot be read",
    "no_features": "no modality has a usable frame",
    "no_label": "the label is missing",
    "both_sides": "the same person is also in the source's validation or test set",
}


class Exclusions:
    def __init__(self, *, strict: bool) -> None:
        self._strict = strict
        self._explained = 0
        self.reasons: dict[str, Reason] = {}
        self.unreadable: dict[str, list[str]] = {}  # by modality: the samples that lose only it
        self._causes: dict[str | None, str] = {}

    def add(self, sample_id: str, reason: Reason, detail: str = "") -> None:
        if self._strict:
            raise FairReFuseError(
                f"Sample {sample_id} cannot be used: {detail or EXPLANATIONS[reason] + '.'} "
                "With `reading.strict: false` it would be left out."
            )
        if detail:
            self._explain(None, f"leaving out {sample_id}", detail)
        self.reasons[sample_id] = reason

    def add_modality(self, sample_id: str, modality: str, detail: str) -> None:
        if self._strict:
            raise FairReFuseError(
                f"The {modality} of {sample_id} cannot be used: {detail} "
                "With `reading.strict: false` the sample would be kept without it."
            )
        self._explain(modality, f"keeping {sample_id} without {modality}", detail)
        self.unreadable.setdefault(modality, []).append(sample_id)

    def first_cause(self, modality: str) -> str:
        return self._causes.get(modality) or self._causes.get(None, "")

    def _explain(self, modality: str | None, action: str, detail: str) -> None:
        self._causes.setdefault(modality, detail)
        if self._explained < MOST_EXPLAINED:
            self._explained += 1
            warn(f"{action}: {detail}")

    def findings(self) -> list[Finding]:
        found = []
        for reason, explanation in EXPLANATIONS.items():
            if samples := tuple(sample for sample, why in self.reasons.items() if why == reason):
                message = f"Left out because {explanation}: {count(len(samples), 'sample')}."
                found.append(Finding(reason, message, samples=samples))
        for modality, lacking in self.unreadable.items():
            message = f"Kept without {modality}, as its file cannot be read: {count(len(lacking), 'sample')}."
            found.append(Finding("unreadable_modality", message, samples=tuple(lacking)))
        return found
