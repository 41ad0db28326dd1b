"""Fitting a rule: the same rows, weights and threshold for all, unless its module says otherwise."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import UNKNOWN, Fold, Targets
from fairrefuse.cohort.length_balance import balance_lengths
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.inner_folds import folds_by_person
from fairrefuse.fusion.length_trend import LengthTrend
from fairrefuse.fusion.rule import Rule
from fairrefuse.fusion.threshold import choose_threshold


@dataclass(frozen=True)
class Fusion:
    """A fitted rule."""

    rule: Rule
    state: Arrays
    threshold: float
    network_trend: LengthTrend | None = None  # taken from the networks' outputs before the rule sees them

    def apply(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's score and 0/1 prediction, without knowing its group."""
        scores = self.score(evidence)
        return scores, (scores >= self.threshold).astype(np.int8)

    def score(self, evidence: Evidence) -> np.ndarray:
        return self.rule.score(self.state, _without_trend(evidence, self.network_trend))

    def decide(self, scores: np.ndarray, groups: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """0/1 predictions. Only a rule that needs the group uses `groups` and the uniform `draws`."""
        if self.rule.needs_group:
            return (draws < self.rule.module.decide(self.state, scores, groups)).astype(np.int8)
        return (scores >= self.threshold).astype(np.int8)

    def estimate_severity(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """`severity_estimate`, `severity_low` and `severity_high` for these scores, or {} if it has none."""
        estimate = getattr(self.rule.module, "estimate_severity", None)
        return estimate(self.state, scores) if estimate else {}

    def arrays(self) -> Arrays:
        trend = nest("network_trend", self.network_trend.arrays()) if self.network_trend else {}
        return {**nest("state", self.state), **trend, "threshold": np.array(self.threshold)}

    @classmethod
    def restore(cls, rule: str, arrays: Arrays, parameters: Mapping[str, Any] | None = None) -> Self:
        stored = unnest("network_trend", arrays)
        trend = LengthTrend(**stored) if stored else None
        return cls(Rule(rule, parameters), unnest("state", arrays), float(arrays["threshold"]), trend)


class Predicted(NamedTuple):
    """A fitted rule, and every sample's score and 0/1 prediction."""

    fusion: Fusion
    scores: np.ndarray
    predictions: np.ndarray


# From the rows to fit on, the rows to score, and the settings, to the fitted rule and those scores.
_Fitter = Callable[[np.ndarray, np.ndarray, FusionSettings], tuple[Fusion, np.ndarray]]


def fit_and_predict(
    rule: Rule,
    evidence: Evidence,
    fold: Fold,
    settings: Sequence[FusionSettings],
    groups: np.ndarray | None = None,
    draws: np.ndarray | None = None,
    *,
    for_test_only: Sequence[FusionSettings] = (),
    learnt: dict[str, Any] | None = None,
) -> Iterator[Predicted]:
    """Fit a rule on a fold with each of `settings`, which may differ only in `plus`'s correction.

    Users choose between experiments on validation figures. So where validation people fitted the
    rule, each of them is scored by a refit that left them out. `groups` and `draws` are for `Fusion.decide`.
    The settings `for_test_only` come last, and go without those refits. The runs of one split may share
    `learnt`, which then keeps each rule's costly fits by its name.
    """
    groups = np.full(len(evidence), UNKNOWN) if groups is None else groups
    draws = np.full(len(evidence), 0.5) if draws is None else draws
    rows = rule.fitting_rows(fold, settings[0])
    validation = np.intersect1d(rows, fold.rows("validation"))
    left_out = [validation[inner] for inner in folds_by_person(fold.targets(validation, balanced=False))]
    fit = _fitter(rule, evidence, fold, rows, settings[0], {} if learnt is None else learnt)
    for number, each in enumerate([*settings, *for_test_only]):
        fusion, scores = fit(rows, np.arange(len(evidence)), each)
        predictions = fusion.decide(scores, groups, draws)
        for some in left_out if number < len(settings) else ():
            refit, scores[some] = fit(rows[~np.isin(rows, some)], some, each)
            predictions[some] = refit.decide(scores[some], groups[some], draws[some])
        yield Predicted(fusion, scores, predictions)


def _fitter(
    rule: Rule,
    evidence: Evidence,
    fold: Fold,
    all_rows: np.ndarray,
    shared: FusionSettings,
    learnt: dict[str, Any],
) -> _Fitter:
    def fit_afresh(
        rows: np.ndarray, scored: np.ndarray, settings: FusionSettings
    ) -> tuple[Fusion, np.ndarray]:
        fitting, targets, trend = _rid_of_length(rule, evidence, fold, rows, settings)
        state = rule.fit(fitting, targets, settings)
        if (own := state.pop("threshold", None)) is not None:
            threshold = float(own)
        else:
            threshold = float(choose_threshold(rule.score(state, fitting), targets, settings))
        fusion = Fusion(rule, state, threshold, trend)
        return fusion, fusion.score(evidence.take(scored))

    if not hasattr(rule.module, "prepare"):
        return fit_afresh
    fitting, targets, trend = _rid_of_length(rule, evidence, fold, all_rows, shared)
    if rule.name not in learnt:
        learnt[rule.name] = rule.module.learn(fitting.without_networks(), targets, shared)
    refit, rescore = rule.module.prepare(fitting, targets, shared, learnt[rule.name]), None

    def fit_prepared(
        rows: np.ndarray, scored: np.ndarray, settings: FusionSettings
    ) -> tuple[Fusion, np.ndarray]:
        nonlocal rescore
        state, held_out = refit(np.searchsorted(all_rows, rows), settings)
        fusion, scores = Fusion(rule, state, float(state.pop("threshold")), trend), np.zeros(len(evidence))
        scores[all_rows] = held_out
        if len(unseen := scored[~np.isin(scored, all_rows)]):
            rescore = rescore or rule.rescorer(state, _without_trend(evidence.take(unseen), trend))
            scores[unseen] = rescore(state)
        return fusion, scores[scored]

    return fit_prepared


def _rid_of_length(
    rule: Rule, evidence: Evidence, fold: Fold, rows: np.ndarray, settings: FusionSettings
) -> tuple[Evidence, Targets, LengthTrend | None]:
    """What a rule is fitted on, and the trend with length that was taken from the networks' outputs."""
    trend = None
    if settings.balance_lengths and not rule.reads_length:
        trend, fold = LengthTrend.fit(evidence, fold, rows), balance_lengths(evidence.pooled, fold)
    return _without_trend(evidence.take(rows), trend), fold.targets(rows, balanced=settings.balanced), trend


def _without_trend(evidence: Evidence, trend: LengthTrend | None) -> Evidence:
    return trend.remove(evidence) if trend else evidence
