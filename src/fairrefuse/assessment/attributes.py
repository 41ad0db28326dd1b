"""Which of a cohort's columns are audited."""

from collections.abc import Sequence

import pandas as pd

from fairrefuse.assessment.groups import Grouping
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.attributes import default_attributes
from fairrefuse.cohort.samples import attributes_of

SEVERITY = "severity"
MOST_GROUPS = 50


def other_attributes(
    samples: pd.DataFrame, named: Sequence[str] | None, candidates: Sequence[str] | None
) -> list[str]:
    """The columns to audit beside the main attribute: those `named`, or the first suitable `candidates`."""
    columns = attributes_of(samples)
    if named is None:
        return default_attributes(samples, candidates)
    named = [f"{name}_column" if f"{name}_column" in columns else name for name in named]
    for name in named:
        if name not in columns:
            raise FairReFuseError(
                f"params.yaml: `report.attributes` names {name!r}, but the cohort has {', '.join(columns)}."
            )
        refuse_many_groups(samples[name], "params.yaml, `report.attributes`")
    return list(named)


def groupings(
    samples: pd.DataFrame, attribute: str, main: Grouping, others: Sequence[str]
) -> dict[str, Grouping]:
    """The `main` groups under the name `attribute`, then those of each other column."""
    return {attribute: main} | {name: Grouping.of(samples, name) for name in others if name != attribute}


def refuse_many_groups(values: pd.Series, where: str) -> None:
    if (groups := values.nunique()) > MOST_GROUPS:
        raise FairReFuseError(
            f"{where}: `{values.name}` has {groups:,} different values, and at most {MOST_GROUPS} can be "
            "groups. Put them in bands, or name another column."
        )
