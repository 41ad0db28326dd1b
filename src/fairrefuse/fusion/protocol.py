"""Fitting a rule: the same rows, balancing and threshold for all, unless its module says otherwise."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.length_balance import balance_lengths
from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import UNKNOWN, Fold, Targets
from fairrefuse.config import FusionSettings, Rows
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.length_trend import LengthTrend
from fairrefuse.fusion.threshold import ARGMAX, best_balanced_threshold

Parameters = Mapping[str, Any] | None  # a plugin rule's own

INNER_FOLDS = 5
_SPLITS: dict[Rows, tuple[str, ...]] = {
    "validation": ("validation",),
    "train": ("train",),
    "cross_fit": ("train", "validation"),
}


@dataclass(frozen=True)
class Fusion:
    """A fitted rule."""

    rule: str
    state: Arrays
    threshold: float
    parameters: Parameters = None
    network_trend: LengthTrend | None = None  # taken from the networks' outputs before the rule sees them

    def apply(
        self, evidence: Evidence, groups: np.ndarray | None = None, draws: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores and 0/1 predictions. Only a rule that needs the group uses `groups` and uniform `draws`."""
        module = registry.load("rules", self.rule, self.parameters)
        scores = _checked_scores(module, self.state, _without_trend(evidence, self.network_trend))
        if groups is None or not hasattr(module, "decide"):
            return scores, (scores >= self.threshold).astype(np.int8)
        return scores, (draws < module.decide(self.state, scores, groups)).astype(np.int8)

    def arrays(self) -> Arrays:
        trend = nest("network_trend", self.network_trend.arrays()) if self.network_trend else {}
        return {**nest("state", self.state), **trend, "threshold": np.array(self.threshold)}

    @classmethod
    def restore(cls, rule: str, arrays: Arrays, parameters: Parameters = None) -> Self:
        stored = unnest("network_trend", arrays)
        trend = LengthTrend(**stored) if stored else None
        return cls(rule, unnest("state", arrays), float(arrays["threshold"]), parameters, trend)


def _without_trend(evidence: Evidence, trend: LengthTrend | None) -> Evidence:
    return trend.remove(evidence) if trend else evidence


def _rid_of_length(
    module: ModuleType, evidence: Evidence, fold: Fold, rows: np.ndarray, settings: FusionSettings
) -> tuple[Evidence, Targets, LengthTrend | None]:
    """What a rule is fitted on, and the trend with length that was taken from the networks' outputs."""
    trend = None
    if settings.balance_lengths and not getattr(module, "READS_LENGTH", False):
        trend, fold = LengthTrend.fit(evidence, fold, rows), balance_lengths(evidence.pooled, fold)
    return _without_trend(evidence.take(rows), trend), fold.targets(rows, balanced=settings.balanced), trend


def _checked_scores(module: ModuleType, state: Arrays, evidence: Evidence) -> np.ndarray:
    """A NaN would otherwise count as a negative prediction."""
    scores = np.asarray(module.score(state, evidence))
    if scores.shape != (len(evidence),):
        fault = f"the shape {scores.shape} for {len(evidence)} samples"
    elif (wrong := scores[~((scores >= 0) & (scores <= 1))]).size:
        fault = f"{wrong[0]:.3g} (the evidence is NaN where a modality is missing)"
    else:
        return scores
    raise FairReFuseError(
        f"`score` in {module.__file__} returned {fault}. Return a probability for each sample."
    )


def fitting_rows(rule: str, fold: Fold, settings: FusionSettings) -> np.ndarray:
    return fold.rows(*_SPLITS[getattr(registry.load("rules", rule), "ROWS", settings.rows)])


def fit_fusion(
    rule: str,
    evidence: Evidence,
    fold: Fold,
    rows: np.ndarray,
    settings: FusionSettings,
    parameters: Parameters = None,
) -> Fusion:
    module = registry.load("rules", rule, parameters)
    fitting, targets, trend = _rid_of_length(module, evidence, fold, rows, settings)
    state = module.fit(fitting, targets, settings)
    if not isinstance(state, dict) or any(np.asarray(it).dtype.kind not in "biuf" for it in state.values()):
        raise FairReFuseError(f"`fit` in {module.__file__} must return a dict of numeric arrays, or {{}}.")
    if "threshold" in state:
        threshold = float(state.pop("threshold"))
    elif settings.threshold == "argmax":
        threshold = ARGMAX
    else:
        threshold = best_balanced_threshold(_checked_scores(module, state, fitting), targets)
    return Fusion(rule, state, threshold, parameters, trend)


def fit_and_predict(
    rule: str,
    evidence: Evidence,
    fold: Fold,
    settings: FusionSettings,
    groups: np.ndarray | None = None,
    draws: np.ndarray | None = None,
    parameters: Parameters = None,
) -> tuple[Fusion, np.ndarray, np.ndarray]:
    """The fitted rule, and every sample's score and prediction.

    Users choose between experiments on validation figures. So where validation people fitted the
    rule, each of them is scored by a refit that left them out.
    """
    groups = np.full(len(evidence), UNKNOWN) if groups is None else groups
    draws = np.full(len(evidence), 0.5) if draws is None else draws
    rows = fitting_rows(rule, fold, settings)
    fusion = fit_fusion(rule, evidence, fold, rows, settings, parameters)
    scores, predictions = fusion.apply(evidence, groups, draws)
    validation = np.intersect1d(rows, fold.rows("validation"))
    for inner in folds_by_person(fold.targets(validation, balanced=False)):
        left_out = validation[inner]
        refit = fit_fusion(rule, evidence, fold, np.setdiff1d(rows, left_out), settings, parameters)
        scores[left_out], predictions[left_out] = refit.apply(
            evidence.take(left_out), groups[left_out], draws[left_out]
        )
    return fusion, scores, predictions


def fit_and_predict_each(
    rule: str,
    evidence: Evidence,
    fold: Fold,
    settings: Sequence[FusionSettings],
    groups: np.ndarray | None = None,
    draws: np.ndarray | None = None,
    parameters: Parameters = None,
) -> Iterator[tuple[Fusion, np.ndarray, np.ndarray]]:
    """`fit_and_predict` for each of `settings`. A rule with `fit_each` shares the work between them."""
    module = registry.load("rules", rule, parameters)
    if not hasattr(module, "fit_each"):
        yield from (fit_and_predict(rule, evidence, fold, it, groups, draws, parameters) for it in settings)
        return
    rows = fitting_rows(rule, fold, settings[0])
    fitting, targets, trend = _rid_of_length(module, evidence, fold, rows, settings[0])
    validation = np.flatnonzero(fold.split[rows] == "validation")
    left_out = [validation[inner] for inner in folds_by_person(targets.take(validation))]
    others = np.setdiff1d(np.arange(len(evidence)), rows)
    unseen = evidence.take(others)
    for state, *fitted in module.fit_each(fitting, targets, settings, left_out):
        threshold = float(state.pop("threshold"))
        fusion = Fusion(rule, state, threshold, parameters, trend)
        scores, predictions = np.zeros(len(evidence)), np.zeros(len(evidence), dtype=np.int8)
        scores[rows], predictions[rows] = fitted
        scores[others], predictions[others] = fusion.apply(unseen)
        yield fusion, scores, predictions


def folds_by_person(targets: Targets) -> list[np.ndarray]:
    """Folds of whole people, stratified by label and group."""
    _, first, person = np.unique(targets.people, return_index=True, return_inverse=True)
    if len(first) < 2:
        return []
    turn = np.lexsort((targets.groups[first], targets.labels[first])).argsort()
    fold = (turn % INNER_FOLDS)[person]
    return [np.flatnonzero(fold == number) for number in np.unique(fold)]
