"""Who a cohort is made of, in a few shares that can travel with a model."""

import pandas as pd

from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.screening import screen

PEOPLE, POSITIVE = "people", "positive labels"


def shares_of(samples: pd.DataFrame) -> dict[str, float]:
    """The shares of positive labels, of each group, and of positive labels in each group.

    Each person counts once. No share describes too few people, even by subtraction from another.
    """
    samples = samples.dropna(subset="label").astype({"label": float})
    screened = screen(samples, {"group": Grouping.of(samples)})
    samples, grouping = screened.samples, screened.attributes["group"]

    def positive(rows: pd.DataFrame) -> float:
        return rows.groupby("person_id")["label"].mean().mean()

    shares = {POSITIVE: positive(samples)} if grouping.may_show(None) else {}
    known = samples.dropna(subset="group")["person_id"].nunique()
    for group in grouping.names:
        rows = samples[samples["group"] == group]
        if group not in grouping.headcounts:
            shares[f"{PEOPLE} ({group})"] = rows["person_id"].nunique() / known
        if grouping.may_show(group):
            shares[f"{POSITIVE} ({group})"] = positive(rows)
    return {name: round(float(share), 3) for name, share in shares.items()}
