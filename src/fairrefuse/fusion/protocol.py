"""Fitting a rule: on the same rows, with the same balancing and threshold, whichever rule it is."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fairrefuse import registry
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.threshold import ARGMAX, best_balanced_threshold
from fairrefuse.params.fusion import FusionSettings, Rows
from fairrefuse.roster import Roster
from fairrefuse.storage import Arrays, nest, unnest

VALIDATION_FOLDS = 5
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

    def apply(self, evidence: Evidence) -> tuple[np.ndarray, np.ndarray]:
        """Scores and 0/1 predictions."""
        scores = registry.load("rules", self.rule).score(self.state, evidence)
        return scores, (scores >= self.threshold).astype(np.int8)

    def arrays(self) -> Arrays:
        return {**nest("state", self.state), "threshold": np.array(self.threshold)}

    @classmethod
    def restore(cls, rule: str, arrays: Arrays) -> Self:
        return cls(rule, unnest("state", arrays), float(arrays["threshold"]))


def fitting_rows(roster: Roster, settings: FusionSettings) -> np.ndarray:
    return roster.rows(*_SPLITS[settings.rows])


def fit_fusion(
    rule: str, evidence: Evidence, roster: Roster, rows: np.ndarray, settings: FusionSettings
) -> Fusion:
    module = registry.load("rules", rule)
    fitting, targets = evidence.take(rows), roster.targets(rows, balanced=settings.balanced)
    state = module.fit(fitting, targets, settings)
    if settings.threshold == "argmax":
        return Fusion(rule, state, ARGMAX)
    return Fusion(rule, state, best_balanced_threshold(module.score(state, fitting), targets))


def fit_and_predict(
    rule: str, evidence: Evidence, roster: Roster, settings: FusionSettings
) -> tuple[Fusion, np.ndarray, np.ndarray]:
    """The fitted rule, and every sample's score and prediction.

    Users choose between experiments on validation figures. So where validation people fitted the
    rule, each of them is scored by a refit that left them out.
    """
    rows = fitting_rows(roster, settings)
    fusion = fit_fusion(rule, evidence, roster, rows, settings)
    scores, predictions = fusion.apply(evidence)
    for left_out in _folds_by_person(roster, np.intersect1d(rows, roster.rows("validation"))):
        if len(others := np.setdiff1d(rows, left_out)):
            refit = fit_fusion(rule, evidence, roster, others, settings)
            scores[left_out], predictions[left_out] = refit.apply(evidence.take(left_out))
    return fusion, scores, predictions


def _folds_by_person(roster: Roster, rows: np.ndarray) -> list[np.ndarray]:
    """People are dealt out in turn, by label and group, so that each fold gets its share of each."""
    _, first, person = np.unique(roster.people[rows], return_index=True, return_inverse=True)
    turn = np.lexsort((roster.groups[rows[first]], roster.labels[rows[first]])).argsort()
    fold = (turn % VALIDATION_FOLDS)[person]
    return [rows[fold == number] for number in np.unique(fold)]
