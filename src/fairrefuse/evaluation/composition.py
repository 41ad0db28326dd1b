"""Who a cohort is made of, in a few shares that can travel with a model."""

import pandas as pd

PEOPLE, POSITIVE = "people", "positive labels"
# A smaller group's share of positive labels could reveal a person's label.
FEWEST_PEOPLE = 10


def shares_of(samples: pd.DataFrame) -> dict[str, float]:
    """The shares of positive labels, of each group, and of positive labels in each group.

    Each person counts once. Groups of under 10 people are left out.
    """
    samples = samples.dropna(subset="label").astype({"label": float})
    known = samples.dropna(subset="group").groupby(["group", "person_id"])["label"].mean()
    shares = {POSITIVE: samples.groupby("person_id")["label"].mean().mean()}
    for group, labels in known.groupby("group"):
        if len(labels) >= FEWEST_PEOPLE:
            shares |= {
                f"{PEOPLE} ({group})": len(labels) / len(known),
                f"{POSITIVE} ({group})": labels.mean(),
            }
    return {name: round(float(share), 3) for name, share in shares.items()}
