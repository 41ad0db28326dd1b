"""What `fairrefuse_plus` corrects."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.cohort.fold import UNKNOWN, Targets

_NOT_ATTRIBUTES = ("sample_id", "person_id", "label", "group", "severity")


def further_attributes(wanted: Sequence[str], samples: pd.DataFrame) -> list[str]:
    """The columns of the samples table that `wanted` names, but for `data.attribute`, which always counts."""
    columns = {name.casefold(): name for name in samples if name not in _NOT_ATTRIBUTES}
    found = {name: name if name in columns.values() else columns.get(name.casefold()) for name in wanted}
    if unknown := [name for name, column in found.items() if column is None]:
        raise FairReFuseError(
            f"`fusion.plus.attributes` names {', '.join(unknown)}, but the attributes are: "
            f"{', '.join(columns.values()) or 'none'}. Choose among those, or add a column of bands."
        )
    return [it for it in dict.fromkeys(found.values()) if it and not samples[it].equals(samples["group"])]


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


def is_corrected(state: Arrays) -> bool:
    return bool(state["offsets"].any() or state["shortcut"].any())
