"""Several attributes, and their intersections two at a time."""

from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.evaluation.groups import Grouping

MOST_GROUPS = 50
# A smaller intersection is uninformative, and could identify a person.
FEWEST_IN_AN_INTERSECTION = 10
CROSS = " & "


def refuse_many_groups(values: pd.Series, where: str) -> None:
    if (groups := values.nunique()) > MOST_GROUPS:
        raise FairReFuseError(
            f"{where}: `{values.name}` has {groups:,} different values, and at most {MOST_GROUPS} can be "
            "groups. Put them in bands, or name another column."
        )


def intersections(people: pd.DataFrame, attributes: Mapping[str, Grouping]) -> dict[str, Grouping]:
    """`people` has the evaluated samples' `sample_id` and `person_id`. The largest cell is the reference."""
    crossed = {}
    for first, second in combinations(attributes, 2):
        names = [attributes[name].of_samples(people["sample_id"]) for name in (first, second)]
        cells = people.assign(group=(names[0] + CROSS + names[1]).to_numpy())
        sizes = cells.groupby("group")["person_id"].transform("nunique")
        grouping = Grouping.of(cells[sizes >= FEWEST_IN_AN_INTERSECTION])
        if 2 <= len(grouping.names) <= MOST_GROUPS:
            crossed[first + CROSS + second] = grouping
    return crossed
