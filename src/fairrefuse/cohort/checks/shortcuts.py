"""How well length or missingness alone predicts the label. Test people are not looked at."""

import numpy as np
import pandas as pd

from fairrefuse.cohort.checks import Cell, Observations, Table
from fairrefuse.cohort.checks.separation import by_person, separation
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.scan import Scan

LEAST_AUC = 0.55
SIGNIFICANCE = 0.01
# Up to here, length's part in a score can be estimated within each label, and taken out.
MOST_LENGTH_AUC = 0.95


def find_shortcuts(scan: Scan) -> Observations:
    """A table of each measure's AUC, with a warning for a clear one. A length that gives the label stops."""
    used = scan.sides != "test"
    table = _measures(scan).assign(label=scan.samples["label"])
    people = by_person(table[used], scan.samples["person_id"])
    measures, depressed = people.drop(columns="label"), people["label"] >= 0.5
    # Where only a few people differ from the rest, the direction would tell their labels.
    varied = [
        name for name, values in measures.items() if values.value_counts().iloc[1:].sum() >= FEWEST_IN_A_GROUP
    ]
    rows: list[list[Cell]] = []
    for found in separation(measures[varied], depressed).itertuples():
        higher = "depressed" if found.auc >= 0.5 else "not depressed"
        rows.append([found.Index, round(found.strength, 3), higher, float(f"{found.p:.2g}")])
        if found.strength < LEAST_AUC or found.p >= SIGNIFICANCE:
            continue
        message = (
            f"Shortcut: {found.Index} alone predicts the label with an AUC of {found.strength:.2f}, "
            f"being higher in people who are {higher}. A model may learn this instead."
        )
        if scan.training and found.Index.startswith("the length") and found.strength >= MOST_LENGTH_AUC:
            detail = "No model can tell the two apart. Cut the recordings to one length."
            yield Finding("length_gives_label", message, consequence="stops", detail=detail)
        else:
            yield Finding("shortcut", message)
    yield Table("Shortcuts to the label", ["measure", "AUC", "higher in", "p"], rows)


def _measures(scan: Scan) -> pd.DataFrame:
    measures = {}
    for name, pooled in scan.pooled.items():
        measures[f"the length of {name}"] = np.where(pooled.present, pooled.frames, np.nan)
        measures[f"the share of {name} that is missing"] = scan.stats[name]["missing"].fillna(1.0)
        # A separate measure, since a few wholly absent recordings hardly move the ranks of the share.
        measures[f"the absence of {name}"] = ~pooled.present
    return pd.DataFrame(measures)
