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
from fairrefuse.fusion.plus.calibration import Calibration, line_to_log_odds
from fairrefuse.fusion.plus.correction import fit_offsets
from fairrefuse.fusion.plus.expert import Expert, Tune
from fairrefuse.fusion.plus.groups import GroupModel, infer_groups, without_small_groups
from fairrefuse.fusion.plus.inputs import Inputs, fit_scalers
from fairrefuse.fusion.plus.severity import SeverityScale, outcome_of
from fairrefuse.fusion.plus.smoothing import Neighbourhood, smooth, smooth_new
from fairrefuse.fusion.rule import Refit

ROWS = "cross_fit"
CALIBRATED = True
READS_CONSISTENCY = False
NETWORKS = "networks"


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    return prepare(evidence, targets, settings)(np.arange(len(evidence)), settings)[0]


def prepare(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Refit:
    """Fit the experts, once. The blend is fitted for each set of rows, and the rest for each setting too."""
    learnt, blends = _Learnt.fit(evidence, targets, settings.plus), dict[bytes, _Blended]()

    def refit(rows: np.ndarray, settings: FusionSettings) -> tuple[Arrays, np.ndarray]:
        if rows.tobytes() not in blends:
            blends[rows.tobytes()] = _Blended.fit(learnt, rows, settings.plus)
        return _correct(learnt, blends[rows.tobytes()], rows, settings.plus)

    return refit


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    inputs, blend = Inputs.of(evidence, state), Blend.restore(unnest("blend", state))
    scores = {
        name: Expert.named(name).score(unnest(f"experts/{name}", state), inputs) for name in blend.weights
    }
    inferred = infer_groups(state["group_model"], inputs) - state["group_centres"]
    logits = smooth_new(state, blend.apply(scores), evidence) - inferred @ state["offsets"]
    slope, bias = state["calibration"]
    return expit(slope * logits + bias)


def estimate_severity(state: Arrays, scores: np.ndarray) -> dict[str, np.ndarray]:
    scale = unnest("severity", state)
    return SeverityScale(**scale).estimate(scores) if scale else {}


def holds_rows(settings: PlusSettings) -> bool:
    """Whether a model with these settings keeps a row for each fitted sample."""
    return settings.smoothing > 0 or any(Expert.named(name).holds_rows for name in settings.experts)


@dataclass(frozen=True)
class _Learnt:
    """The costly fits. Each scores a row without its person."""

    evidence: Evidence
    targets: Targets
    outcome: np.ndarray
    scalers: Arrays
    experts: dict[str, Tune]
    groups: GroupModel
    neighbourhood: Neighbourhood | None

    @classmethod
    def fit(cls, evidence: Evidence, targets: Targets, settings: PlusSettings) -> Self:
        targets, scalers = without_small_groups(targets), fit_scalers(evidence, targets)
        inputs, outcome = Inputs.of(evidence, scalers), outcome_of(targets)
        experts = {
            name: Expert.named(name).fit(inputs, outcome, targets) for name in [*settings.experts, NETWORKS]
        }
        neighbourhood = Neighbourhood.find(scalers, evidence, targets) if settings.smoothing else None
        return cls(
            evidence, targets, outcome, scalers, experts, GroupModel.fit(inputs, targets), neighbourhood
        )


@dataclass(frozen=True)
class _Blended:
    """The blend, as log odds for balanced classes: fitted on some rows, and applied to every row."""

    state: Arrays
    logits: np.ndarray
    # Encoders are overconfident on their training people. So rows are scored with the real logits,
    # but the correction and calibration are fitted on these, which simulate held-out ones.
    typical: np.ndarray

    @classmethod
    def fit(cls, learnt: _Learnt, rows: np.ndarray, settings: PlusSettings) -> Self:
        everyone, outcome, state, scores = learnt.targets, learnt.outcome, dict(learnt.scalers), {}
        for name, tune in learnt.experts.items():
            expert_state, scores[name] = tune(rows)
            state |= nest(f"experts/{name}", expert_state)
        networks, held_out = scores.pop(NETWORKS), learnt.evidence.held_out
        blend = Blend.fit(
            {name: parts[rows] for name, parts in scores.items()}, outcome[rows], everyone.take(rows)
        )
        unseen = rows[held_out[rows]]
        blend = blend.joined(
            NETWORKS, networks[unseen], blend.apply(scores)[unseen], outcome[unseen], everyone.take(unseen)
        )

        others, added = blend.apply(scores), networks @ blend.weights[NETWORKS]
        known_of_all = np.column_stack([others, outcome, everyone.membership])
        typical = others + as_if_held_out(added, known_of_all, held_out, rows)
        slope, bias = line_to_log_odds(typical[rows], everyone.take(rows))
        state |= nest("blend", blend.scaled(slope, bias).arrays())
        logits, typical = slope * (others + added) + bias, slope * typical + bias
        if learnt.neighbourhood:
            state |= learnt.neighbourhood.state(typical, settings.smoothing)
            logits = smooth(state, logits, learnt.neighbourhood.neighbours)
            typical = smooth(state, typical, learnt.neighbourhood.neighbours)
        return cls(state, logits, typical)


def _correct(
    learnt: _Learnt, blended: _Blended, rows: np.ndarray, settings: PlusSettings
) -> tuple[Arrays, np.ndarray]:
    """The finished state, fitted on `rows`, and every row's risk."""
    targets, groups = (
        learnt.targets.take(rows).with_further(settings.attributes),
        learnt.groups.of(settings.attributes),
    )
    centres = np.average(groups.held_out[rows], axis=0, weights=targets.shares)
    inferred, typical = groups.held_out - centres, blended.typical[rows]
    cut = Calibration.fit(typical, targets, settings.recall).cut
    offsets = settings.strength * fit_offsets(typical, inferred[rows], targets, cut)
    typical = typical - inferred[rows] @ offsets
    calibration = Calibration.fit(typical, targets, settings.recall)
    state = blended.state | {
        "group_model": groups.coefficients,
        "group_centres": centres,
        "holds_rows": np.array(holds_rows(settings)),
        "offsets": offsets,
        "calibration": np.array([calibration.slope, calibration.bias]),
        "threshold": calibration.risks(np.array(calibration.cut)),
    }
    if scale := SeverityScale.fit(calibration.risks(typical), targets):
        state |= nest("severity", scale.arrays())
    return state, calibration.risks(blended.logits - inferred @ offsets)
