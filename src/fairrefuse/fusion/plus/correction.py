"""The correction: take from a logit what the inferred groups add to it, among people of one label."""

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets

# In standard deviations of the logit within a label. A decision is a sigmoid about the threshold,
# which is wider in a small cohort, as a kernel's bandwidth is: few people lie near the threshold there.
SOFTNESS, LEAST_SOFTNESS = 1.5, 0.1
PRIOR_SPREAD = 1.5
# A gap of this share of a rate counts as one standard error, however many people there are. So no
# accuracy is spent on the last of a gap, and the lower rate, whose ratio moves more, counts for more.
TOLERANCE = 0.02


def is_corrected(state: Arrays) -> bool:
    """Whether a fitted `plus` applies any correction."""
    return bool(state["offsets"].any())


def fit_offsets(logits: np.ndarray, inferred: np.ndarray, targets: Targets, cut: float) -> np.ndarray:
    """Offsets b for which `logits - inferred @ b` passes `cut` equally often in each group, given the label.

    `inferred` is [row, group], the centred chance of each group of each attribute. The groups' gaps,
    counted in standard errors, are minimised against a normal prior on b. So a tiny group, or one
    that the features do not reveal, gets little offset.
    """
    groups = inferred.shape[1]
    means = np.bincount(targets.labels, targets.shares * logits, 2) / np.bincount(
        targets.labels, targets.shares, 2
    ).clip(1e-12)
    scale = np.sqrt(np.average(np.square(logits - means[targets.labels]), weights=targets.shares))
    if scale < 1e-6:
        return np.zeros(groups)

    softness = max(LEAST_SOFTNESS, SOFTNESS * len(logits) ** (-1 / 3))

    def decisions(offsets: np.ndarray) -> np.ndarray:
        return expit(((logits - cut) / scale - inferred @ offsets) / softness)

    untouched = decisions(np.zeros(groups))
    contrasts = np.vstack(
        [
            _contrasts(untouched, members, label, targets)
            for label in (0, 1)
            for members in targets.memberships
        ]
    )

    def residuals(offsets: np.ndarray) -> np.ndarray:
        return np.append(contrasts @ decisions(offsets), offsets / PRIOR_SPREAD)

    def jacobian(offsets: np.ndarray) -> np.ndarray:
        passed = decisions(offsets)
        slopes = contrasts @ (inferred * (passed * (passed - 1) / softness)[:, None])
        return np.vstack([slopes, np.eye(groups) / PRIOR_SPREAD])

    solution = least_squares(residuals, np.zeros(groups), jacobian, method="lm")
    return scale * solution.x


def _contrasts(passed: np.ndarray, membership: np.ndarray, label: int, targets: Targets) -> np.ndarray:
    """[group, row]: times the decisions, each group's rate less everyone's, in standard errors."""
    cells = membership.T * targets.shares * (targets.labels == label)
    sizes, everyone = cells.sum(axis=1), cells.sum(axis=0)
    if (sizes > 0).sum() < 2:
        return np.zeros(cells.shape)
    cells, everyone = cells / sizes.clip(1e-12)[:, None], everyone / sizes.sum()
    rate = everyone @ passed
    # Summed within people first, so that repeated samples count for what they add.
    terms = np.bincount(targets.people, everyone * (passed - membership @ (cells @ passed)))
    people = np.count_nonzero(np.bincount(targets.people, everyone))
    # One more person at the widest spread, so that a few who happen to agree do not seem certain.
    variance = terms @ terms * sizes.sum() + 0.1 / people
    errors = np.sqrt(variance / sizes.clip(1e-12) + np.square(TOLERANCE * rate))
    return (cells - everyone) / errors[:, None]
