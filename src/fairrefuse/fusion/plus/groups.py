"""The groups that `fairrefuse_plus` corrects for: who is in them, their base rates, and how to infer them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.cohort.fold import UNKNOWN, Targets
from fairrefuse.cohort.samples import attributes_of
from fairrefuse.fusion.plus.blend import fit_near_prior
from fairrefuse.fusion.plus.inputs import Inputs
from fairrefuse.fusion.plus.left_out_ridge import fit_ridges

# James and Stein's rule would take all of the gain that chance gives. Half leaves less of a real gap.
SHRINKAGE = 0.5


def further_attributes(wanted: Sequence[str], samples: pd.DataFrame) -> list[str]:
    """The columns of the samples table that `wanted` names, but for `data.attribute`, which always counts."""
    columns = {name.casefold(): name for name in attributes_of(samples)}
    found = {name: name if name in columns.values() else columns.get(name.casefold()) for name in wanted}
    if unknown := [name for name, column in found.items() if column is None]:
        raise FairReFuseError(
            f"`fusion.plus.attributes` names {', '.join(unknown)}, but the attributes are: "
            f"{', '.join(columns.values()) or 'none'}. Choose among those, or add a column of bands."
        )
    named = filter(None, dict.fromkeys(found.values()))
    return [column for column in named if not samples[column].equals(samples["group"])]


def without_small_groups(targets: Targets) -> Targets:
    """The same rows, where a group of under 10 people counts as unknown.

    The model that infers a group holds its mean features, which for a handful of people are their own.
    """

    def in_large_group(codes: np.ndarray) -> np.ndarray:
        groups, sizes = np.unique(np.unique([codes, targets.people], axis=1)[0], return_counts=True)
        return np.isin(codes, groups[sizes >= FEWEST_IN_A_GROUP])

    targets = replace(targets, membership=targets.membership * in_large_group(targets.groups)[:, None])
    if targets.further is None:
        return targets
    further = [np.where(in_large_group(codes), codes, UNKNOWN) for codes in targets.further.T]
    return replace(targets, further=np.column_stack(further))


def expected_membership(targets: Targets) -> np.ndarray:
    """[row, group of each attribute]. Someone of unknown group gets the others' shares, and so pulls no way.

    With zeros there, the groups' models would add up to the features of the few whose group is unknown.
    """
    blocks = []
    for membership in targets.memberships:
        sizes = targets.shares @ membership
        blocks.append(np.where(membership.any(axis=1)[:, None], membership, sizes / max(sizes.sum(), 1e-12)))
    return np.hstack(blocks)


def base_rates(targets: Targets) -> np.ndarray:
    """How much likelier each row's groups make the label: the shortcut that a model can learn."""
    weights = targets.shares / targets.shares.mean()
    groups = expected_membership(targets)
    groups -= np.average(groups, axis=0, weights=weights)
    labels = targets.labels - np.average(targets.labels, weights=weights)
    gram = groups.T * weights @ groups + np.eye(groups.shape[1])  # the ridge holds a tiny group near 0
    explained = groups @ np.linalg.solve(gram, groups.T @ (weights * labels))
    gain = weights @ (explained * labels) / max(np.average(labels**2, weights=weights), 1e-12)
    return explained * beyond_chance(gain, targets)


def beyond_chance(chi_square: float, targets: Targets) -> float:
    """The share to keep of a difference between groups, given how much of it chance could explain."""
    freedom = sum(max(membership.any(axis=0).sum() - 1, 0) for membership in targets.memberships)
    return 1 - SHRINKAGE * freedom / chi_square if chi_square > SHRINKAGE * freedom > 0 else 0.0


def fit_group_model(inputs: Inputs, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Each group's log odds as [column + 1, group], and the chances that it gives each row when left out."""
    membership, expected = np.hstack(targets.memberships), expected_membership(targets)
    known = np.hstack([block.any(axis=1)[:, None].repeat(block.shape[1], 1) for block in targets.memberships])
    slopes, unseen = fit_ridges(inputs.columns, expected, targets)
    errors = targets.shares @ np.square(unseen - expected + np.average(expected, 0, targets.shares))
    model, logits = np.zeros(slopes.shape[1:]), np.zeros(membership.shape)
    for group, best in enumerate(errors.argmin(axis=0)):
        # Least squares estimates a probability, whose log odds rise at least 4 times as fast.
        scores, weights = 4 * unseen[best, :, group], targets.shares * known[:, group]
        slope, bias = fit_near_prior(scores[:, None], membership[:, group], weights, prior=[1.0], spread=2.0)
        model[:, group], logits[:, group] = 4 * slope * slopes[best, :, group], slope * scores + bias
        model[-1, group] += bias
    return model, expit(logits)


def infer_groups(group_model: np.ndarray, inputs: Inputs) -> np.ndarray:
    """[row, group], the chance of each group of each attribute."""
    return expit(inputs.columns @ group_model[:-1] + group_model[-1])
