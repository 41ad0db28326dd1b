"""The groups that `fairrefuse_plus` corrects for: who is in them, and how to infer them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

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

MAIN = ""  # stands for `data.attribute`
# Each further attribute whose correction is priced costs a little time in every run.
MOST_PRICED, MOST_GROUPS = 6, 12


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


def priced_attributes(corrected: Sequence[str], samples: pd.DataFrame) -> list[str]:
    """The attributes that are not corrected but could be, so that the report can say at what price."""
    others = [name for name in attributes_of(samples) if name not in corrected]
    suitable = [name for name in others if 2 <= samples[name].nunique() <= MOST_GROUPS]
    return further_attributes(suitable, samples)[:MOST_PRICED]


def without_small_groups(targets: Targets) -> Targets:
    """The same rows, where a group of under 10 people counts as unknown.

    The model that infers a group holds its mean features, which for a handful of people are their own.
    """

    def in_large_group(codes: np.ndarray) -> np.ndarray:
        groups, sizes = np.unique(np.unique([codes, targets.people], axis=1)[0], return_counts=True)
        return np.isin(codes, groups[sizes >= FEWEST_IN_A_GROUP])

    membership = targets.membership * in_large_group(targets.groups)[:, None]
    further = {
        name: np.where(in_large_group(codes), codes, UNKNOWN) for name, codes in targets.further.items()
    }
    return replace(targets, membership=membership, further=further)


def expected_membership(targets: Targets) -> np.ndarray:
    """[row, group of each attribute]. Someone of unknown group gets the others' shares, and so pulls no way.

    With zeros there, the groups' models would add up to the features of the few whose group is unknown.
    """
    blocks = []
    for membership in targets.memberships:
        sizes = targets.shares @ membership
        blocks.append(
            np.where(membership.any(axis=1, keepdims=True), membership, sizes / max(sizes.sum(), 1e-12))
        )
    return np.hstack(blocks)


@dataclass(frozen=True)
class GroupModel:
    """Ridge regressions that infer each group of each attribute from the features."""

    attributes: np.ndarray  # [group], the name of its attribute, or MAIN
    coefficients: np.ndarray  # [column + 1, group], of the log odds
    held_out: np.ndarray  # [row, group], the chances from fits without the row's person

    @classmethod
    def fit(cls, inputs: Inputs, targets: Targets) -> Self:
        membership, expected = np.hstack(targets.memberships), expected_membership(targets)
        known = np.hstack(
            [block.any(axis=1, keepdims=True).repeat(block.shape[1], 1) for block in targets.memberships]
        )
        slopes, unseen = fit_ridges(inputs.columns, expected, targets)
        errors = targets.shares @ np.square(unseen - expected + np.average(expected, 0, targets.shares))
        model, logits = np.zeros(slopes.shape[1:]), np.zeros(membership.shape)
        for group, best in enumerate(errors.argmin(axis=0)):
            # Least squares estimates a probability, whose log odds rise at least 4 times as fast.
            scores, weights = 4 * unseen[best, :, group], targets.shares * known[:, group]
            slope, bias = fit_near_prior(
                scores[:, None], membership[:, group], weights, prior=[1.0], spread=2.0
            )
            model[:, group], logits[:, group] = 4 * slope * slopes[best, :, group], slope * scores + bias
            model[-1, group] += bias
        names = [MAIN, *targets.further]
        attributes = np.repeat(names, [block.shape[1] for block in targets.memberships])
        return cls(attributes, model, expit(logits))

    def of(self, further: Sequence[str]) -> Self:
        """The part for the main attribute and those named, in the order of `Targets.with_further`."""
        kept = np.isin(self.attributes, [MAIN, *further])
        return type(self)(self.attributes[kept], self.coefficients[:, kept], self.held_out[:, kept])


def infer_groups(group_model: np.ndarray, inputs: Inputs) -> np.ndarray:
    """[row, group], the chance of each group of each attribute."""
    return expit(inputs.columns @ group_model[:-1] + group_model[-1])
