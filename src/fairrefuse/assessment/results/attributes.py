"""Which of a cohort's columns are audited."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from fairrefuse.assessment.attributes import refuse_many_groups
from fairrefuse.assessment.groups import Grouping
from fairrefuse.base.errors import FairReFuseError

SEVERITY = "severity"
# Without `report.attributes`: the first few columns that look like categories.
MOST_FOUND_ATTRIBUTES, MOST_FOUND_GROUPS = 3, 12
_NOT_ATTRIBUTES = ("sample_id", "person_id", "label", "group", SEVERITY)


def audited_attributes(
    samples: pd.DataFrame,
    main: Mapping[str, Grouping],
    findings: Mapping[str, Any],
    names: Sequence[str] | None,
    always: Sequence[str] = (),
) -> dict[str, Grouping]:
    """The `main` attribute, then the others, with all their groups."""
    columns = [name for name in samples if name not in _NOT_ATTRIBUTES]
    if names is None:
        # A copy of the label, or of the trained attribute under another spelling, adds nothing.
        names = [
            name
            for name in findings.get("attributes", columns)
            if 2 <= samples[name].nunique() <= MOST_FOUND_GROUPS
            and samples.groupby(name)[["group", "label"]].nunique().max().min() > 1
        ][:MOST_FOUND_ATTRIBUTES]
    for name in names:
        if name not in columns:
            raise FairReFuseError(
                f"params.yaml: `report.attributes` names {name!r}, but the cohort has {', '.join(columns)}."
            )
        refuse_many_groups(samples[name], "params.yaml, `report.attributes`")
    return {**main, **{name: Grouping.of(samples, name) for name in [*always, *names] if name not in main}}
