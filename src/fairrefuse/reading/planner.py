"""Where each part of a plan comes from: a model, or inference with the user's corrections."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from fairrefuse.cohort.account import Account
from fairrefuse.reading.plan import ModalityPlan, ReadPlan, SubjectsPlan

SUBJECTS = "subjects"


class Planner:
    """Builds the plan of one reading, part by part.

    Args:
        trained: A model's plan. The people are then new, and its decisions stand.
        kept: The study's plan. A decision that was edited there overrules the inferred one.
        survey: Whether to read every value, to find missing codes and padding.
    """

    def __init__(
        self, trained: ReadPlan | None = None, kept: ReadPlan | None = None, *, survey: bool = True
    ) -> None:
        self.trained, self.survey = trained, survey
        self._kept = kept or ReadPlan()
        self._subjects = SubjectsPlan()
        self._modalities: dict[str, ModalityPlan] = {}
        self._inferred: dict[str, str] = {}

    @property
    def new_people(self) -> bool:
        return self.trained is not None

    @property
    def plan(self) -> ReadPlan:
        """The decisions so far."""
        return self.trained or ReadPlan(
            subjects=self._subjects, modalities=self._modalities, inferred=self._inferred
        )

    def known(self, modality: str) -> ModalityPlan:
        """What has been decided about a modality."""
        return self.plan.modalities.get(modality, ModalityPlan())

    def column(self, role: str) -> str | None:
        """The subjects' `id`, `person` or `label` column, if a model or the user's edit names it."""
        if self.trained:
            return getattr(self.trained.subjects, role)
        value = getattr(self._kept.subjects, role)
        return value if self._is_edited(f"{SUBJECTS}.{role}", value) else None

    def settle_subjects(self, chosen: SubjectsPlan, account: Account) -> None:
        """Record the columns that were read. An edit is the user's choice of a column, as an option is."""
        self._subjects = chosen
        for role, value in chosen.model_dump(exclude_none=True).items():
            key = f"{SUBJECTS}.{role}"
            if not self.trained and self.column(role):
                _record_edit(key, account)
            else:
                self._inferred[key] = _digest(value)

    def settle(
        self, name: str, inferred: ModalityPlan, keys: Iterable[str], account: Account
    ) -> ModalityPlan:
        """The modality's plan, once the `inferred` decisions under `keys` are made and corrected."""
        kept, decisions = self._kept.modalities.get(name, ModalityPlan()), dict[str, Any]()
        for key in keys:
            path, value, stored = f"{name}.{key}", getattr(inferred, key), getattr(kept, key)
            if value is not None:
                self._inferred[path] = _digest(value)
            if stored is None or stored == value:
                continue
            if not self._is_edited(path, stored):
                message = (
                    f"`{path}` in reading.yaml no longer fits the data or the parameters, and is not used."
                )
                account.note("outdated_plan", f"{message} `fairrefuse use` rewrites it.")
                continue
            decisions[key] = stored
            _record_edit(path, account)
            if self._kept.inferred.get(path, _digest(value)) != _digest(value):
                account.stop(
                    "stale_plan",
                    f"`{path}` was edited in reading.yaml, and the data or parameters have changed since.",
                    detail="Delete that entry to have it inferred again.",
                )
        if "features" in decisions:
            columns = [feature.partition("=")[0] for feature in decisions["features"]]
            used = {*columns, *decisions["features"]}
            removed = {
                feature.partition("=")[0]: "not in reading.yaml" for feature in inferred.features or ()
            }
            unused = inferred.unused | removed
            decisions["unused"] = {column: why for column, why in unused.items() if column not in used}
        self._modalities[name] = inferred.with_(**decisions)
        return self._modalities[name]

    def _is_edited(self, path: str, stored: Any) -> bool:
        return stored is not None and self._kept.inferred.get(path) != _digest(stored)


def _record_edit(path: str, account: Account) -> None:
    account.overridden("edited_plan", f"`{path}` is as the user wrote it in reading.yaml.", "reading.yaml")


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]
