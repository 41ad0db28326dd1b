"""A fusion rule: a module that turns `Evidence` into each sample's score.

    fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays
    score(state: Arrays, evidence: Evidence) -> np.ndarray    # the positive class's probability

Its state is named arrays, so that it is stored without a pickle. A row's score must not depend
on the other rows. Optionally:

    ROWS = "train"                   # its own fitting rows, in place of `fusion.rows`
    state["threshold"]               # its own threshold, in place of `fusion.threshold`
    decide(state, scores, groups)    # the chance of a positive prediction, if it needs the group
    CALIBRATED = True                # its scores are risks, at the fitting people's prevalence
    READS_CONSISTENCY = False        # its exported model then needs no bank of training samples
    READS_LENGTH = True              # it is a control, so `fusion.balance_lengths` leaves it alone
    estimate_severity(state, scores)    # the columns severity_estimate, severity_low and severity_high, or {}

A rule that can score left-out people without fitting again defines:

    learn(evidence, targets, settings) -> learnt    # the fits that read no network, which seeds can share
    prepare(evidence, targets, settings, learnt) -> Refit
    rescorer(state, evidence) -> Rescore            # optional, if its settings share most of the scoring
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Fold, Targets
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence

# From some of the prepared rows, to a state fitted on those, and held-out scores of all the prepared rows.
Refit = Callable[[np.ndarray, FusionSettings], tuple[Arrays, np.ndarray]]
# From a state that `Refit` gave for the same rows under any settings, to some samples' scores.
Rescore = Callable[[Arrays], np.ndarray]

_SPLITS = {"validation": ("validation",), "train": ("train",), "cross_fit": ("train", "validation")}


@dataclass(frozen=True)
class Rule:
    """A rule's module, with its defaults filled in and what it returns checked."""

    name: str
    parameters: Mapping[str, Any] | None = None  # a plugin's own

    @property
    def module(self) -> ModuleType:
        return registry.load("rules", self.name, self.parameters)

    @property
    def needs_group(self) -> bool:
        return hasattr(self.module, "decide")

    @property
    def calibrated(self) -> bool:
        return bool(getattr(self.module, "CALIBRATED", False))

    @property
    def reads_consistency(self) -> bool:
        return bool(getattr(self.module, "READS_CONSISTENCY", True))

    @property
    def reads_length(self) -> bool:
        return bool(getattr(self.module, "READS_LENGTH", False))

    def fitting_rows(self, fold: Fold, settings: FusionSettings) -> np.ndarray:
        return fold.rows(*_SPLITS[getattr(self.module, "ROWS", settings.rows)])

    def fit(self, evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
        return checked_state(self.module.fit(evidence, targets, settings), self.module)

    def score(self, state: Arrays, evidence: Evidence) -> np.ndarray:
        """Each sample's probability. A NaN is refused, as it would count as a negative prediction."""
        scores = np.asarray(self.module.score(state, evidence))
        if scores.shape != (len(evidence),):
            fault = f"the shape {scores.shape} for {len(evidence)} samples"
        elif (wrong := scores[~((scores >= 0) & (scores <= 1))]).size:
            fault = f"{wrong[0]:.3g} (the evidence is NaN where a modality is missing)"
        else:
            return scores
        raise FairReFuseError(
            f"`score` in {self.module.__file__} returned {fault}. Return a probability for each sample."
        )

    def rescorer(self, state: Arrays, evidence: Evidence) -> Rescore:
        if hasattr(self.module, "rescorer"):
            return self.module.rescorer(state, evidence)
        return lambda state: self.score(state, evidence)


def checked_state(state: Any, module: ModuleType) -> Arrays:
    """What a module's `fit` returned, if it can be stored."""
    if isinstance(state, dict) and all(np.asarray(array).dtype.kind in "biuf" for array in state.values()):
        return state
    raise FairReFuseError(f"`fit` in {module.__file__} must return a dict of numeric arrays, or {{}}.")
