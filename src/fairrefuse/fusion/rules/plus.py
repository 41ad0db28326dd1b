"""fairrefuse_plus: blend, smooth over training neighbours, erase the group, calibrate.

docs/plus.md has the derivation. It needs no group label to predict, but it does infer one.
"""

import numpy as np
from scipy.special import expit

from fairrefuse.core.fold import Targets
from fairrefuse.core.neighbours import nearest, neighbour_mean
from fairrefuse.core.storage import Arrays
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus.blend import apply_blend, fit_blend
from fairrefuse.fusion.plus.discriminant import discriminate, fit_discriminant
from fairrefuse.fusion.plus.erasure import fit_erasure
from fairrefuse.fusion.pooled_model import design, fit_scalers
from fairrefuse.fusion.threshold import recall_threshold
from fairrefuse.params.fusion import FusionSettings, PlusSettings

ROWS = "cross_fit"
NEIGHBOURS = 25
# In a small cohort 25 neighbours are a large part of everyone, and their mean says little.
PEOPLE_PER_NEIGHBOUR = 20


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    plus, targets = settings.plus, targets.balanced()
    held_out = evidence.held_out if evidence.held_out.any() else ~evidence.held_out
    held_out_targets = targets.take(held_out)
    state = fit_scalers(evidence)
    inputs = design(state, evidence)

    seen = ~np.isnan(evidence.logits) * targets.weights[:, None]
    state["centres"] = (seen * np.nan_to_num(evidence.logits)).sum(axis=0) / np.maximum(
        seen.sum(axis=0), 1e-9
    )
    state["label_model"], pooled_logits = fit_discriminant(
        inputs, targets.labels[:, None], targets.weights, targets
    )
    experts = _experts(state, evidence, pooled_logits)
    state["blend"] = fit_blend(
        experts[held_out], held_out_targets.labels, held_out_targets.weights, prior=0.5, spread=0.1
    )
    logits = apply_blend(state["blend"], experts)

    state["smoothing"] = np.array(plus.smoothing)
    state["neighbours"] = np.array(np.clip(round(targets.shares.sum() / PEOPLE_PER_NEIGHBOUR), 1, NEIGHBOURS))
    state["bank_points"], state["bank_logits"] = _places(state, evidence), logits
    logits = _smoothed(state, logits, state["bank_points"], targets.people)

    known = targets.shares * targets.membership.any(axis=1)
    state["group_model"], group_logits = fit_discriminant(inputs, targets.membership, known + 1e-9, targets)
    state["group_centres"] = np.average(expit(group_logits), axis=0, weights=targets.weights)
    inferred = _inferred(state, group_logits)
    cut = _calibrate(logits[held_out], held_out_targets, targets, plus)[1]
    state["offsets"] = plus.strength * fit_erasure(logits, inferred, targets, cut)
    logits = logits - inferred @ state["offsets"]

    state["calibration"], cut = _calibrate(logits[held_out], held_out_targets, targets, plus)
    return {**state, "threshold": _probabilities(state, np.array([cut]))[0]}


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    inputs = design(state, evidence)
    logits = apply_blend(
        state["blend"], _experts(state, evidence, discriminate(state["label_model"], inputs))
    )
    logits = _smoothed(state, logits, _places(state, evidence))
    inferred = _inferred(state, discriminate(state["group_model"], inputs))
    return _probabilities(state, logits - inferred @ state["offsets"])


def _experts(state: Arrays, evidence: Evidence, pooled_logits: np.ndarray) -> np.ndarray:
    """Each encoder's logit about its centre, so that a missing modality adds nothing; then the pooled one."""
    return np.column_stack([np.nan_to_num(evidence.logits - state["centres"]), pooled_logits])


def _places(state: Arrays, evidence: Evidence) -> np.ndarray:
    return design(state, evidence, gaps=False).astype(np.float32)


def _smoothed(
    state: Arrays, logits: np.ndarray, places: np.ndarray, people: np.ndarray | None = None
) -> np.ndarray:
    found = nearest(
        places, state["bank_points"], int(state["neighbours"]), query_people=people, bank_people=people
    )
    return logits + state["smoothing"] * np.nan_to_num(neighbour_mean(state["bank_logits"], found) - logits)


def _inferred(state: Arrays, group_logits: np.ndarray) -> np.ndarray:
    return expit(group_logits) - state["group_centres"]


def _calibrate(
    logits: np.ndarray, held_out_targets: Targets, everyone: Targets, plus: PlusSettings
) -> tuple[np.ndarray, float]:
    """A slope and bias from held-out people, and the logit at which to cut.

    For calibrated scores, balanced accuracy is highest where the probability equals the prevalence.
    """
    slope, bias = fit_blend(
        logits[:, None], held_out_targets.labels, held_out_targets.balanced().weights, prior=1, spread=0.5
    )
    negatives, positives = np.bincount(everyone.labels, everyone.shares, minlength=2) + 0.5
    cut = -bias / slope if plus.recall is None else recall_threshold(logits, held_out_targets, plus.recall)
    return np.array([slope, bias + np.log(positives / negatives)]), cut


def _probabilities(state: Arrays, logits: np.ndarray) -> np.ndarray:
    return expit(apply_blend(state["calibration"], logits[:, None]))
