"""The score behind the label: what experts learn from, and what the model estimates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.blend import fit_near_prior, standardise, tosses_worth

COVERAGE = 0.9
# The outcome levels off this many standard deviations from the cutoff, so that a long tail does not rule it.
TAIL = 2.0
FEWEST_SCORED_PEOPLE = 10


def outcome_of(targets: Targets) -> np.ndarray:
    """What experts predict, standardised: the score where there is one, and otherwise the label.

    Cutting a score in two throws most of its information away, above all where cases are few.
    """
    known = _scored(targets)
    if known is None or targets.severity is None or len(set(targets.labels[known])) < 2:
        return standardise(targets.labels, targets)[0]
    labels, shares = targets.labels[known], targets.shares[known]
    scores = standardise(targets.severity[known], targets.take(known))[0]
    if shares @ (scores * labels) < 0:  # a scale of well-being
        scores = -scores
    cutoff = (scores[labels == 0].max() + scores[labels == 1].min()) / 2
    softened = np.tanh((scores - cutoff) / TAIL)
    # Someone without a score gets the mean of those with the same label.
    outcome = (np.bincount(labels, shares * softened) / np.bincount(labels, shares))[targets.labels]
    outcome[known] = softened
    return standardise(outcome, targets)[0]


@dataclass(frozen=True)
class SeverityScale:
    """From a risk to the expected score, with a 90% interval. It needs no group.

    The estimate is a logistic curve between the scale's ends. The interval is conformal: its width is
    the 90% point of held-out people's errors, each measured in a spread that narrows towards the ends.
    """

    ends: np.ndarray  # the lowest and the highest score, with the healthy end first
    line: np.ndarray  # the slope and bias on the risk's log odds
    width: np.ndarray

    @classmethod
    def fit(cls, risks: np.ndarray, targets: Targets) -> Self | None:
        """`risks` are held out. None without scores."""
        if (known := _scored(targets)) is None or targets.severity is None:
            return None
        scores, people, log_odds = targets.severity[known], targets.people[known], _log_odds(risks[known])
        ends = np.array([scores.min(), scores.max()])
        if np.cov(scores, targets.labels[known])[0, 1] < 0:
            ends = ends[::-1].copy()
        places, shares = (scores - ends[0]) / (ends[1] - ends[0]), 1 / np.bincount(people)[people]
        line = fit_near_prior(
            log_odds[:, None], places, tosses_worth(places) * shares, prior=[0.5], spread=1.0
        )
        expected = expit(line[0] * log_odds + line[1])
        errors = np.abs(places - expected) / _spread(expected)
        order = errors.argsort()
        # Of n people, a new one's error is below the k-th smallest with chance k / (n + 1).
        rank = np.searchsorted(shares[order].cumsum(), COVERAGE * (shares.sum() + 1) - 1e-9)
        return cls(ends, line, np.array(errors[order][min(rank, len(order) - 1)]))

    def estimate(self, risks: np.ndarray) -> dict[str, np.ndarray]:
        """`severity_estimate`, `severity_low` and `severity_high`, in the units of the score."""
        expected = expit(self.line[0] * _log_odds(risks) + self.line[1])
        places = expected + np.array([[0], [-1], [1]]) * self.width * _spread(expected)
        estimate, *limits = self.ends[0] + (self.ends[1] - self.ends[0]) * places.clip(0, 1)
        low, high = np.sort(limits, axis=0)
        return {"severity_estimate": estimate, "severity_low": low, "severity_high": high}

    def arrays(self) -> Arrays:
        return dict(vars(self))


def _scored(targets: Targets) -> np.ndarray | None:
    """The rows that have a score, if they are enough to learn from."""
    if targets.severity is None:
        return None
    known = np.flatnonzero(~np.isnan(targets.severity))
    enough = len(np.unique(targets.people[known])) >= FEWEST_SCORED_PEOPLE
    return known if enough and np.ptp(targets.severity[known]) > 0 else None


def _log_odds(risks: np.ndarray) -> np.ndarray:
    return logit(risks.clip(1e-9, 1 - 1e-9))


def _spread(expected: np.ndarray) -> np.ndarray:
    return np.sqrt(expected * (1 - expected)).clip(1e-6)
