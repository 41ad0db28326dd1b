"""fairrefuse_plus: blend linear models and encoders, erase the groups, calibrate.

docs/plus.md has the derivation. It needs no group label to predict, but it does infer one.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.special import expit

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings, PlusSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus.blend import average_penalties, fit_blend, fit_logistic, informative_weights
from fairrefuse.fusion.plus.correction import without_small_groups
from fairrefuse.fusion.plus.erasure import fit_erasure
from fairrefuse.fusion.plus.experts import Experts, expert_inputs
from fairrefuse.fusion.plus.networks import as_if_held_out, fit_networks
from fairrefuse.fusion.plus.ridge import predict
from fairrefuse.fusion.plus.smoothing import fit_bank, smooth, smooth_new
from fairrefuse.fusion.pooled_model import design
from fairrefuse.fusion.threshold import recall_threshold

ROWS = "cross_fit"
CALIBRATED = True
READS_CONSISTENCY = False


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return next(fit_each(evidence, targets, [settings], []))[0]


def fit_each(
    evidence: Evidence, targets: Targets, settings: Sequence[FusionSettings], left_out: Sequence[np.ndarray]
) -> Iterator[tuple[Arrays, np.ndarray, np.ndarray]]:
    """For settings that differ only in strength: the state, and the rows' own scores and predictions.

    The linear models are fitted once, and score each person without them. The later steps are
    fitted again without each set of rows in `left_out`, to score those.
    """
    targets = without_small_groups(targets)
    experts, every = Experts.fit(evidence, targets), np.arange(len(evidence))
    bank = fit_bank(experts.state, evidence, targets) if settings[0].plus.smoothing else None
    at_strength, *refits = (
        _combine(experts, bank, evidence, targets, np.setdiff1d(every, rows), settings[0].plus)
        for rows in [every[:0], *left_out]
    )
    for each in settings:
        state, scores = at_strength(each.plus.strength)
        predictions = scores >= state["threshold"]
        for rows, refit in zip(left_out, refits, strict=True):
            own, rescored = refit(each.plus.strength)
            scores[rows], predictions[rows] = rescored[rows], rescored[rows] >= own["threshold"]
        yield state, scores, predictions


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    # A model of format 1 read the means alone, and has no shortcut.
    inputs = (expert_inputs if "summary_scaler0/gain" in state else design)(state, evidence)
    parts = np.column_stack([_centred(state, evidence), predict(state["label_model"], inputs)])
    logits = smooth_new(state, predict(state["blend"], parts), evidence)
    inferred = expit(predict(state["group_model"], inputs)) - state["group_centres"]
    shortcut = predict(state["shortcut"], inputs) if "shortcut" in state else 0
    return _probabilities(state["calibration"], logits - shortcut - inferred @ state["offsets"])


def _combine(
    experts: Experts,
    bank: tuple[Arrays, slice, np.ndarray] | None,
    evidence: Evidence,
    everyone: Targets,
    rows: np.ndarray,
    plus: PlusSettings,
) -> Callable[[float], tuple[Arrays, np.ndarray]]:
    """Fit all that follows the linear models, on `rows`. The result scores every row at a strength."""
    targets, state = everyone.take(rows), dict(experts.state)
    (state["label_model"], shortcut_model), (linear, shortcut) = _blend_experts(experts, targets, rows)
    state["centres"], state["blend"] = fit_networks(
        linear[rows], evidence.logits[rows], evidence.held_out[rows], targets
    )
    added = _centred(state, evidence) @ state["blend"][:-2]
    linear = state["blend"][-2] * linear + state["blend"][-1]
    # As they are, to score the rows; and as they would be for new people, to fit what follows.
    logits = linear + added
    typical = linear + as_if_held_out(added, linear, evidence.held_out, everyone, rows)
    if bank:
        places, bank_rows, neighbours = bank
        state |= {**places, "bank_logits": typical[bank_rows], "smoothing": np.array(plus.smoothing)}
        logits, typical = (smooth(state, it, neighbours) for it in (logits, typical))

    state["group_centres"] = np.average(experts.inferred[rows], axis=0, weights=targets.shares)
    inferred, typical = experts.inferred - state["group_centres"], typical[rows]
    shortcut_model, shortcut = state["blend"][-2] * shortcut_model, state["blend"][-2] * shortcut
    direct = typical - shortcut[rows]
    offsets = fit_erasure(direct, inferred[rows], targets, _calibrate(direct, targets, plus)[1])

    def at_strength(strength: float) -> tuple[Arrays, np.ndarray]:
        erased = strength * (shortcut + inferred @ offsets)
        calibration, cut = _calibrate(typical - erased[rows], targets, plus)
        threshold = _probabilities(calibration, np.array(cut))
        fitted = {"shortcut": strength * shortcut_model, "offsets": strength * offsets}
        fitted |= {"calibration": calibration, "threshold": threshold}
        return state | fitted, _probabilities(calibration, logits - erased)

    return at_strength


def _blend_experts(experts: Experts, targets: Targets, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The blend, then the shortcut that it has learnt: as coefficients, and held out for every row.

    Ridge regression is linear in its outcome, so the same blend of the fits to the base rates is just
    what they added. Among people of one label, the share 1 - R^2 of that remains as a gap.
    """
    penalties = np.array([average_penalties(it[:, rows, 0], targets) for it in experts.predictions])
    parts = np.einsum("ep,epro->ore", penalties, experts.predictions)
    blend = fit_blend(parts[0, rows], targets)
    coefficients = np.einsum("e,ep,epco->oc", blend[:-1], penalties, experts.coefficients)
    logits = parts @ blend[:-1]
    moments = np.cov(logits[0, rows], targets.labels, aweights=targets.shares, ddof=0)
    unexplained = 1 - max(moments[0, 1], 0) ** 2 / max(moments.diagonal().prod(), 1e-12)
    coefficients[0, -1] += blend[-1]
    return coefficients * [[1], [unexplained]], logits * [[1], [unexplained]] + [[blend[-1]], [0]]


def _centred(state: Arrays, evidence: Evidence) -> np.ndarray:
    """Each encoder's logit about its centre, so that a missing modality adds nothing."""
    return np.nan_to_num(evidence.logits - state["centres"])


def _calibrate(logits: np.ndarray, targets: Targets, plus: PlusSettings) -> tuple[np.ndarray, float]:
    """A slope and bias that give risks, and the logit at which to cut.

    For calibrated scores, balanced accuracy is highest where the probability equals the prevalence.
    """
    weights = informative_weights(logits, targets)
    slope, bias = fit_logistic(logits[:, None], targets.labels, weights, prior=[1.0], spread=0.5)
    negatives, positives = np.bincount(targets.labels, targets.shares, minlength=2) + 0.5
    cut = -bias / slope if plus.recall is None else recall_threshold(logits, targets, plus.recall)
    return np.array([slope, bias + np.log(positives / negatives)]), cut


def _probabilities(calibration: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return expit(calibration[0] * logits + calibration[1])
