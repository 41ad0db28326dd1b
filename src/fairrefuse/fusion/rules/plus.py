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
from fairrefuse.fusion.plus import networks
from fairrefuse.fusion.plus.blend import Blend, as_if_held_out
from fairrefuse.fusion.plus.calibration import Calibration, line_to_log_odds
from fairrefuse.fusion.plus.correction import fit_offsets
from fairrefuse.fusion.plus.expert import Expert, Tune
from fairrefuse.fusion.plus.groups import GroupModel, infer_groups, without_small_groups
from fairrefuse.fusion.plus.inputs import Inputs, fit_scalers
from fairrefuse.fusion.plus.severity import SeverityScale, outcome_of
from fairrefuse.fusion.plus.smoothing import Neighbourhood, smooth, smooth_new
from fairrefuse.fusion.rule import Refit, Rescore

ROWS = "cross_fit"
CALIBRATED = True
READS_CONSISTENCY = False
NETWORKS = "networks"


@dataclass(frozen=True)
class Learnt:
    """The costly fits, which read no network. Each scores a row without its person."""

    targets: Targets
    outcome: np.ndarray
    scalers: Arrays
    experts: dict[str, Tune]
    groups: GroupModel
    neighbourhood: Neighbourhood | None


def fit(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Arrays:
    refit = prepare(evidence, targets, settings, learn(evidence.without_networks(), targets, settings))
    return refit(np.arange(len(evidence)), settings)[0]


def learn(evidence: Evidence, targets: Targets, settings: FusionSettings) -> Learnt:
    targets, scalers = without_small_groups(targets), fit_scalers(evidence, targets)
    inputs, outcome = Inputs.of(evidence, scalers), outcome_of(targets)
    experts = {name: Expert.named(name).fit(inputs, outcome, targets) for name in settings.plus.experts}
    neighbourhood = Neighbourhood.find(scalers, evidence, targets) if settings.plus.smoothing else None
    return Learnt(targets, outcome, scalers, experts, GroupModel.fit(inputs, targets), neighbourhood)


def prepare(evidence: Evidence, targets: Targets, settings: FusionSettings, learnt: Learnt) -> Refit:
    """The blend is fitted for each set of rows, the offsets for each set of attributes too."""
    blends, offsets = dict[bytes, _Blended](), dict[tuple[object, ...], np.ndarray]()

    def refit(rows: np.ndarray, settings: FusionSettings) -> tuple[Arrays, np.ndarray]:
        plus = settings.plus
        if rows.tobytes() not in blends:
            blends[rows.tobytes()] = _Blended.fit(learnt, evidence, rows, plus)
        blended, correcting = blends[rows.tobytes()], (rows.tobytes(), plus.recall, *plus.attributes)
        if correcting not in offsets:
            offsets[correcting] = _full_offsets(learnt, blended, rows, plus)
        return _correct(learnt, blended, rows, plus, plus.strength * offsets[correcting])

    return refit


def score(state: Arrays, evidence: Evidence) -> np.ndarray:
    return rescorer(state, evidence)(state)


def rescorer(state: Arrays, evidence: Evidence) -> Rescore:
    """The experts score once, whatever the correction."""
    inputs, blend = Inputs.of(evidence, state), Blend.restore(unnest("blend", state))
    scores = {
        name: networks.score(unnest(f"experts/{name}", state), evidence)
        if name == NETWORKS
        else Expert.named(name).score(unnest(f"experts/{name}", state), inputs)
        for name in blend.weights
    }
    blended = smooth_new(state, blend.apply(scores), evidence)

    def rescore(state: Arrays) -> np.ndarray:
        inferred = infer_groups(state["group_model"], inputs) - state["group_centres"]
        slope, bias = state["calibration"]
        return expit(slope * (blended - inferred @ state["offsets"]) + bias)

    return rescore


def estimate_severity(state: Arrays, scores: np.ndarray) -> dict[str, np.ndarray]:
    scale = unnest("severity", state)
    return SeverityScale(**scale).estimate(scores) if scale else {}


def holds_rows(settings: PlusSettings) -> bool:
    """Whether a model with these settings keeps a row for each fitted sample."""
    return settings.smoothing > 0 or any(Expert.named(name).holds_rows for name in settings.experts)


@dataclass(frozen=True)
class _Blended:
    """The blend, as log odds for balanced classes: fitted on some rows, and applied to every row."""

    state: Arrays
    logits: np.ndarray
    # Encoders are overconfident on their training people. So rows are scored with the real logits,
    # but the correction and calibration are fitted on these, which simulate held-out ones.
    typical: np.ndarray

    @classmethod
    def fit(cls, learnt: Learnt, evidence: Evidence, rows: np.ndarray, settings: PlusSettings) -> Self:
        everyone, outcome, state, scores = learnt.targets, learnt.outcome, dict(learnt.scalers), {}
        for name, tune in learnt.experts.items():
            expert_state, scores[name] = tune(rows)
            state |= nest(f"experts/{name}", expert_state)
        centres = networks.fit(evidence, everyone, rows)
        state |= nest(f"experts/{NETWORKS}", centres)
        encoded, held_out = networks.score(centres, evidence), evidence.held_out
        blend = Blend.fit(
            {name: parts[rows] for name, parts in scores.items()}, outcome[rows], everyone.take(rows)
        )
        unseen = rows[held_out[rows]]
        blend = blend.joined(
            NETWORKS, encoded[unseen], blend.apply(scores)[unseen], outcome[unseen], everyone.take(unseen)
        )

        others, added = blend.apply(scores), encoded @ blend.weights[NETWORKS]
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


def _inferred(learnt: Learnt, rows: np.ndarray, settings: PlusSettings) -> tuple[np.ndarray, np.ndarray]:
    """Each row's chance of each corrected group, less the mean over `rows`; and that mean."""
    chances = learnt.groups.of(settings.attributes).held_out
    centres = np.average(chances[rows], axis=0, weights=learnt.targets.shares[rows])
    return chances - centres, centres


def _full_offsets(learnt: Learnt, blended: _Blended, rows: np.ndarray, settings: PlusSettings) -> np.ndarray:
    """The correction at strength 1."""
    targets, typical = learnt.targets.take(rows).with_further(settings.attributes), blended.typical[rows]
    cut = Calibration.fit(typical, targets, settings.recall).cut
    return fit_offsets(typical, _inferred(learnt, rows, settings)[0][rows], targets, cut)


def _correct(
    learnt: Learnt, blended: _Blended, rows: np.ndarray, settings: PlusSettings, offsets: np.ndarray
) -> tuple[Arrays, np.ndarray]:
    """The finished state, fitted on `rows`, and every row's risk."""
    targets, (inferred, centres) = learnt.targets.take(rows), _inferred(learnt, rows, settings)
    typical = blended.typical[rows] - inferred[rows] @ offsets
    calibration = Calibration.fit(typical, targets, settings.recall)
    state = blended.state | {
        "group_model": learnt.groups.of(settings.attributes).coefficients,
        "group_centres": centres,
        "holds_rows": np.array(holds_rows(settings)),
        "offsets": offsets,
        "calibration": np.array([calibration.slope, calibration.bias]),
        "threshold": calibration.risks(np.array(calibration.cut)),
    }
    # A fit on only some rows serves to score the others, and is not kept.
    if len(rows) == len(inferred) and (scale := SeverityScale.fit(calibration.risks(typical), targets)):
        state |= nest("severity", scale.arrays())
    return state, calibration.risks(blended.logits - inferred @ offsets)
