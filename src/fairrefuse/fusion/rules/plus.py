"""fairrefuse_plus: blend the experts' scores, correct them for the groups, and calibrate.

It needs no group label to predict, but it does infer one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import Targets
from fairrefuse.config import FusionSettings, PlusSettings
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.fusion.plus.blend import Blend, as_if_held_out
from fairrefuse.fusion.plus.calibration import Calibration
from fairrefuse.fusion.plus.correction import fit_offsets, shortcut_share
from fairrefuse.fusion.plus.expert import Expert, Tune
from fairrefuse.fusion.plus.groups import base_rates, fit_group_model, infer_groups, without_small_groups
from fairrefuse.fusion.plus.inputs import Inputs, fit_scalers
from fairrefuse.fusion.plus.smoothing import Neighbourhood, smooth, smooth_new
from fairrefuse.fusion.rule import Refit

ROWS = "cross_fit"
CALIBRATED = True
READS_CONSISTENCY = False
EXPERTS = ("ridge",)
NETWORKS = "networks"


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return prepare(evidence, targets, settings)(np.arange(len(evidence)), settings)[0]


def prepare(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Refit:
    """Fit the experts, once. All that follows them is fitted for each set of rows, and each strength."""
    learnt, blended = _Learnt.fit(evidence, targets, settings.plus), dict[bytes, _Blended]()

    def refit(rows: np.ndarray, settings: FusionSettings) -> tuple[Arrays, np.ndarray]:
        if rows.tobytes() not in blended:
            blended[rows.tobytes()] = _Blended.fit(learnt, rows, settings.plus)
        return blended[rows.tobytes()].corrected(settings.plus)

    return refit


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    inputs, blend = Inputs.of(evidence, state), Blend.restore(unnest("blend", state))
    scores = {
        name: Expert.named(name).score(unnest(f"experts/{name}", state), inputs) for name in blend.weights
    }
    logits, shortcut = blend.apply(scores)
    inferred = infer_groups(state["group_model"], inputs) - state["group_centres"]
    logits = smooth_new(state, logits, evidence) - state["shortcut"] * shortcut - inferred @ state["offsets"]
    slope, bias = state["calibration"]
    return expit(slope * logits + bias)


@dataclass(frozen=True)
class _Learnt:
    """The costly fits. Each scores a row without its person."""

    evidence: Evidence
    targets: Targets
    state: Arrays
    experts: dict[str, Tune]
    inferred: np.ndarray  # [row, group], the chance of each group of each attribute
    neighbourhood: Neighbourhood | None

    @classmethod
    def fit(cls, evidence: Evidence, targets: Targets, settings: PlusSettings) -> Self:
        targets, state = without_small_groups(targets), fit_scalers(evidence, targets)
        inputs, outcomes = Inputs.of(evidence, state), np.column_stack([targets.labels, base_rates(targets)])
        experts = {name: Expert.named(name).fit(inputs, outcomes, targets) for name in (*EXPERTS, NETWORKS)}
        state["group_model"], inferred = fit_group_model(inputs, targets)
        neighbourhood = Neighbourhood.find(state, evidence, targets) if settings.smoothing else None
        return cls(evidence, targets, state, experts, inferred, neighbourhood)


@dataclass(frozen=True)
class _Blended:
    """The blend and its correction at full strength, fitted on `rows` and applied to every row."""

    rows: np.ndarray
    targets: Targets  # of `rows`
    state: Arrays
    logits: np.ndarray
    # Encoders are overconfident on their training people. So rows are scored with the real logits,
    # but the correction and calibration are fitted on these, which simulate held-out ones.
    typical: np.ndarray
    correction: np.ndarray

    @classmethod
    def fit(cls, learnt: _Learnt, rows: np.ndarray, settings: PlusSettings) -> Self:
        targets, state, scores = learnt.targets.take(rows), dict(learnt.state), {}
        for name, tune in learnt.experts.items():
            expert_state, scores[name] = tune(rows)
            state |= nest(f"experts/{name}", expert_state)
        networks, held_out = scores.pop(NETWORKS)[..., 0], learnt.evidence.held_out
        blend = Blend.fit({name: parts[rows] for name, parts in scores.items()}, targets)
        others, unseen = blend.apply(scores)[0], rows[held_out[rows]]
        share = shortcut_share(others[rows], targets)
        blend = blend.joined(NETWORKS, networks[unseen], others[unseen], learnt.targets.take(unseen))
        state |= nest("blend", blend.arrays())

        (others, shortcut), added = blend.apply(scores), networks @ blend.weights[NETWORKS]
        logits = others + added
        typical = others + as_if_held_out(added, others, held_out, learnt.targets, rows)
        if learnt.neighbourhood:
            state |= learnt.neighbourhood.state(typical, settings.smoothing)
            logits = smooth(state, logits, learnt.neighbourhood.neighbours)
            typical = smooth(state, typical, learnt.neighbourhood.neighbours)

        state["group_centres"] = np.average(learnt.inferred[rows], axis=0, weights=targets.shares)
        state["shortcut"] = np.array(share if shortcut.any() else 0.0)
        inferred, direct = learnt.inferred - state["group_centres"], (typical - share * shortcut)[rows]
        cut = Calibration.fit(direct, targets, settings.recall).cut
        state["offsets"] = fit_offsets(direct, inferred[rows], targets, cut)
        return cls(rows, targets, state, logits, typical, share * shortcut + inferred @ state["offsets"])

    def corrected(self, settings: PlusSettings) -> tuple[Arrays, np.ndarray]:
        """The state at `settings.strength`, and every row's risk."""
        correction = settings.strength * self.correction
        calibration = Calibration.fit((self.typical - correction)[self.rows], self.targets, settings.recall)
        state = self.state | {name: settings.strength * self.state[name] for name in ("shortcut", "offsets")}
        state["calibration"] = np.array([calibration.slope, calibration.bias])
        state["threshold"] = calibration.risks(np.array(calibration.cut))
        return state, calibration.risks(self.logits - correction)
