"""Which attributes are audited when the user names none."""

from collections.abc import Sequence

import pandas as pd

from fairrefuse.cohort.samples import attributes_of

MOST_ATTRIBUTES, MOST_GROUPS = 3, 12


def default_attributes(samples: pd.DataFrame, candidates: Sequence[str] | None) -> list[str]:
    """The first few `candidates` that look like categories. By default every attribute is a candidate."""
    # A copy of the label, or of the trained attribute under another spelling, adds nothing.
    return [
        name
        for name in (attributes_of(samples) if candidates is None else candidates)
        if 2 <= samples[name].nunique() <= MOST_GROUPS
        and samples.groupby(name)[["group", "label"]].nunique().max().min() > 1
    ][:MOST_ATTRIBUTES]
