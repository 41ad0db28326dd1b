"""How few people a published number may describe, directly or by subtraction from a total."""

from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd

FEWEST_IN_A_GROUP = 10
FEWEST_IN_A_RATE = 5

Name = TypeVar("Name")


def too_few(people: np.ndarray, fewest: int = FEWEST_IN_A_GROUP) -> bool:
    """Whether these ids, which may repeat, are of somebody but of fewer than `fewest` people."""
    return 0 < len(pd.unique(people)) < fewest


def parts_to_withhold(
    parts: Mapping[Name, np.ndarray],
    exposes: Callable[[np.ndarray], bool],
    already: Iterable[Name] = (),
) -> set[Name]:
    """Choose the parts of a published total that must not be shown.

    Args:
        parts: Each part's rows as a mask, from the part that is missed least to the one missed most.
        exposes: Whether a number about the rows of a mask would describe too few people.
        already: Parts that are withheld in any case.

    Returns:
        The parts that are too small, and as many more as it takes for the rest of the total not to be.
    """
    withheld = {*already, *(name for name, rows in parts.items() if exposes(rows))}
    for name, rows in parts.items():
        if not withheld or not exposes(np.logical_or.reduce([parts[part] for part in withheld])):
            break
        if rows.any():
            withheld.add(name)
    return withheld


def shown_groups(groups: pd.Series, people: pd.Series) -> list[str]:
    """The sorted groups that a table may show beside its total, from each row's group and person.

    Without a total, or in a sentence, use `large_groups`.
    """
    ids, unknown = people.to_numpy(), groups.isna().to_numpy()
    smallest_first = people.groupby(groups.to_numpy()).nunique().sort_values(kind="stable").index
    parts = {name: groups.eq(name).fillna(False).to_numpy(bool) for name in smallest_first}
    small = [name for name, rows in parts.items() if too_few(ids[rows])]
    withheld = parts_to_withhold(parts, lambda rows: too_few(ids[rows | unknown]), small)
    return sorted(parts.keys() - withheld)


def large_groups(groups: pd.Series, people: pd.Series) -> list[str]:
    """The sorted groups that are large enough to be named, from each row's group and person."""
    sizes = people.groupby(groups.to_numpy()).nunique()
    return sizes.index[sizes >= FEWEST_IN_A_GROUP].tolist()
