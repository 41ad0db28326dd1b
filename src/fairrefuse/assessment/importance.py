"""Permutation importance: how far an AUC falls when an input is shuffled between samples."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.intervals import ALPHA
from fairrefuse.assessment.ranking import placements


@dataclass(frozen=True)
class Shuffled:
    """One model's scores for one yes-or-no target, before and after an input was shuffled."""

    person: np.ndarray  # [sample], integer codes that are the same in every fold
    target: np.ndarray  # [sample], bool
    before: np.ndarray  # [sample]
    after: np.ndarray  # [repeat, sample]


def fall_in_auc(parts: Iterable[Shuffled]) -> Estimate:
    """The mean fall over folds, or over groups told from the rest, weighted by their positives.

    Scores are ranked only within a part. The interval is paired, from DeLong's placements, and counts people.
    """
    usable = [part for part in parts if part.target.any() and not part.target.all()]
    if not usable:
        return Estimate(reason="no held-out set has both kinds of people")
    positives = sum(part.target.sum() for part in usable)
    fall, errors = 0.0, []
    for part in usable:
        target, equal = part.target, np.ones(len(part.target))
        after = np.mean([placements(scores, target, equal) for scores in part.after], axis=0)
        change, share = placements(part.before, target, equal) - after, target.sum() / positives
        fall += share * change.mean()
        errors.append(share * (change - change.mean()) / np.where(target, target.sum(), (~target).sum()))
    people, person = np.unique(np.concatenate([part.person for part in usable]), return_inverse=True)
    freedom = max(len(people) - 1, 1)
    variance = np.square(np.bincount(person, np.concatenate(errors))).sum() * len(people) / freedom
    margin = stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(variance)
    return Estimate(float(fall), float(max(fall - margin, -1)), float(min(fall + margin, 1)))
