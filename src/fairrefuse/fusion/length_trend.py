"""Taking the trend with a recording's length out of the networks' outputs.

Weights leave a network nothing to gain from length, but one that has learnt little still drifts with it,
as the mean of its position codes does. A slight drift is enough to rank people.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Fold, Targets
from fairrefuse.cohort.length_balance import (
    degree_for,
    length_powers,
    length_scales,
    log_lengths_of,
    telling_lengths,
)
from fairrefuse.fusion.evidence import Evidence

# The part of an output that follows the label at equal length is spared beyond this many standard errors.
DOUBT = 3.0


@dataclass(frozen=True)
class LengthTrend:
    """What the lengths of some modalities add to each network's logit, and then to each one's consistency."""

    modalities: np.ndarray  # [modality], whether its length counts
    centres: np.ndarray  # [counted modality], of the log lengths
    spreads: np.ndarray  # [counted modality]
    term_means: np.ndarray  # [degree, counted modality]
    slopes: np.ndarray  # [degree * counted modality, output]

    @classmethod
    def fit(cls, evidence: Evidence, fold: Fold, rows: np.ndarray) -> Self | None:
        """On those of `rows` that the networks held out. None unless a length predicts the label."""
        if not evidence.logits.size or not (modalities := telling_lengths(evidence.pooled, fold)).any():
            return None
        rows = rows[evidence.held_out[rows]] if evidence.held_out[rows].any() else rows
        targets, log_lengths = fold.targets(rows, balanced=False), log_lengths_of(evidence.pooled)[rows]
        centres, spreads = length_scales(log_lengths[:, modalities])
        powers = length_powers(log_lengths[:, modalities], centres, spreads, degree_for(targets))
        term_means = np.ma.masked_invalid(powers).mean(axis=0).filled(0)
        terms = np.nan_to_num(powers - term_means).reshape(len(rows), -1)
        outputs = np.hstack([evidence.logits, evidence.consistency])[rows]
        slopes = np.zeros((terms.shape[1], outputs.shape[1]))
        for index, output in enumerate(outputs.T):
            if (seen := ~np.isnan(output)).any():
                slopes[:, index] = _slopes(terms[seen], output[seen], targets.take(seen))
        return cls(modalities, centres, spreads, term_means, slopes)

    def remove(self, evidence: Evidence) -> Evidence:
        log_lengths = log_lengths_of(evidence.pooled)[:, self.modalities]
        powers = length_powers(log_lengths, self.centres, self.spreads, len(self.term_means))
        terms = np.nan_to_num(powers - self.term_means).reshape(len(evidence), len(self.slopes))
        in_logits, in_consistency = np.hsplit(terms @ self.slopes, 2)
        return replace(
            evidence, logits=evidence.logits - in_logits, consistency=evidence.consistency - in_consistency
        )

    def arrays(self) -> Arrays:
        return dict(vars(self))


def _slopes(terms: np.ndarray, scores: np.ndarray, targets: Targets) -> np.ndarray:
    """The slopes of `scores` on `terms`, apart from what they clearly owe to the label.

    Taking off the whole trend would cost real signal, as cases differ in length. Sparing all that seems
    due to the label would let length back in through the error of that estimate.
    """
    roots = np.sqrt(targets.shares)[:, None]
    design = np.column_stack([terms, np.ones(len(terms))]) * roots
    outcomes = np.column_stack([scores, targets.labels]) * roots
    slopes = np.linalg.lstsq(design, outcomes, rcond=1e-6)[0]
    score_left, label_left = (outcomes - design @ slopes).T
    label_variance = max(label_left @ label_left, 1e-9)
    effect = score_left @ label_left / label_variance
    errors = np.bincount(targets.people, label_left * (score_left - effect * label_left)) / label_variance
    spared = effect * max(0, 1 - DOUBT**2 * (errors @ errors) / max(effect**2, 1e-300))
    return slopes[:-1] @ [1, -spared]
