"""The linear models that `fairrefuse_plus` blends, and the one that infers groups.

All read the same scaled means and summaries, so any blend of them is one vector of coefficients.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.scaling import Scaler
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus.blend import fit_logistic
from fairrefuse.fusion.plus.erasure import base_rates, expected_membership
from fairrefuse.fusion.plus.ridge import PENALTIES, fit_ridges


@dataclass(frozen=True)
class Experts:
    """Ridge regressions on all columns, on the means, on the summaries and on each modality, in that order.

    Each has two outcomes: the label, and the part of it that the groups' base rates explain. What they
    predict for a fitted row comes from fits that left out its person.
    """

    coefficients: np.ndarray  # [expert, penalty, column + 1, outcome]
    predictions: np.ndarray  # [expert, penalty, row, outcome]
    inferred: np.ndarray  # [row, group], the chance of each group of each attribute
    state: Arrays  # the scalers, and the model of the groups

    @classmethod
    def fit(cls, evidence: Evidence, targets: Targets) -> Self:
        state = fit_input_scalers(evidence, targets)
        blocks = _blocks(state, evidence)
        inputs, subsets = np.hstack(blocks), _subsets([block.shape[1] for block in blocks])
        del blocks
        outcomes = np.column_stack([targets.labels, base_rates(targets)])

        slopes, unseen = fit_ridges(inputs, np.hstack([outcomes, expected_membership(targets)]), targets)
        state["group_model"], inferred = _group_model(slopes[..., 2:], unseen[..., 2:], targets)
        coefficients = np.zeros((1 + len(subsets), len(PENALTIES), inputs.shape[1] + 1, 2))
        predictions = np.zeros((*coefficients.shape[:2], *outcomes.shape))
        coefficients[0], predictions[0] = slopes[..., :2], unseen[..., :2]
        for expert, columns in enumerate(subsets, start=1):
            slopes, predictions[expert] = fit_ridges(inputs.compress(columns, axis=1), outcomes, targets)
            coefficients[expert][:, np.append(columns, True)] = slopes
        return cls(coefficients, predictions, inferred, state)


def fit_input_scalers(evidence: Evidence, targets: Targets) -> Arrays:
    state: Arrays = {}
    for index, pooled in enumerate(evidence.pooled.values()):
        state |= nest(f"scaler{index}", Scaler.fit(pooled.means, targets.people).arrays())
        state |= nest(f"summary_scaler{index}", Scaler.fit(pooled.summaries, targets.people).arrays())
    return state


def expert_inputs(state: Arrays, evidence: Evidence) -> np.ndarray:
    return np.hstack(_blocks(state, evidence))


def _blocks(state: Arrays, evidence: Evidence) -> list[np.ndarray]:
    """Each modality's means, then its summaries. A modality that is missing is 0 throughout.

    Empty summaries get no flags, as they would tell the recording's length.
    """
    blocks = []
    for index, pooled in enumerate(evidence.pooled.values()):
        means, summaries = (Scaler(**unnest(f"{it}{index}", state)) for it in ("scaler", "summary_scaler"))
        blocks.append(means.transform_with_gaps(pooled.means) * pooled.present[:, None])
        blocks.append(summaries.transform(pooled.summaries).compress(summaries.gain > 0, axis=1))
    return blocks


def _subsets(widths: list[int]) -> list[np.ndarray]:
    """Masks of the columns of each further expert, without repeats."""
    modality, is_summary = np.divmod(np.repeat(np.arange(len(widths)), widths), 2)
    masks = [is_summary == 0, is_summary == 1, *(modality == it for it in range(len(widths) // 2))]
    return list({mask.tobytes(): mask for mask in masks if mask.any() and not mask.all()}.values())


def _group_model(slopes: np.ndarray, unseen: np.ndarray, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Each group's log odds at its best penalty, as [column + 1, group], and the held-out chances."""
    membership = np.hstack(targets.memberships)
    known = np.hstack(
        [it.any(axis=1, keepdims=True).repeat(it.shape[1], axis=1) for it in targets.memberships]
    )
    expected = expected_membership(targets)
    errors = targets.shares @ np.square(unseen - expected + np.average(expected, 0, targets.shares))
    model, logits = np.zeros(slopes.shape[1:]), np.zeros(membership.shape)
    for group, best in enumerate(errors.argmin(axis=0)):
        # Least squares estimates a probability, whose log odds rise at least 4 times as fast.
        scores, weights = 4 * unseen[best, :, group], targets.shares * known[:, group]
        slope, bias = fit_logistic(scores[:, None], membership[:, group], weights, prior=[1.0], spread=2.0)
        model[:, group], logits[:, group] = 4 * slope * slopes[best, :, group], slope * scores + bias
        model[-1, group] += bias
    return model, expit(logits)
