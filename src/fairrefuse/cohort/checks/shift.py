"""Whether the held-out people differ from the training people by more than chance."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairrefuse.cohort.checks import Cell, Observations, Table
from fairrefuse.cohort.checks.separation import by_person, separation
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, FEWEST_IN_A_RATE, shown_groups
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.scan import Scan

SIGNIFICANCE = 0.01
LEAST_AUC = 0.55


def find_shift(scan: Scan) -> Observations:
    """Only a source's own split is compared: a seeded one is a stratified random draw."""
    if scan.official_split != "used":
        return
    people = scan.samples["person_id"]
    sides = scan.sides.groupby(people).first()
    rows: list[list[Cell]] = []
    for aspect, table in _aspects(scan):
        values = by_person(table, people)
        for side in ("validation", "test"):
            pair = sides.isin(["train", side])
            shown = _describes_enough(values[sides == "train"]) & _describes_enough(values[sides == side])
            tests = separation(values.loc[pair, shown], sides[pair] == side)
            if tests.empty:
                continue
            name = tests["p"].idxmin()
            # Bonferroni's correction, as the most shifted of many features is picked.
            p, auc = min(1.0, tests["p"][name] * len(tests)), float(tests["strength"][name])
            means = [float(f"{values[name][sides == one].mean():.3g}") for one in ("train", side)]
            rows.append([side, aspect, name, *means, round(auc, 3), float(f"{p:.2g}")])
            if p < SIGNIFICANCE and auc >= LEAST_AUC:
                message = (
                    f"Shift in {aspect}: the {side} set differs from the training set, "
                    f"with a mean {name} of {means[1]:g} against {means[0]:g}."
                )
                yield Finding("shift", message)
    columns = ["split", "aspect", "most shifted", "train mean", "its mean", "AUC", "p"]
    yield Table("Shift from the training set", columns, rows)


def _describes_enough(values: pd.DataFrame) -> pd.Series:
    """For each column, whether its mean may be published: a share must not count a few people."""
    known, ones, zeros = values.count(), (values == 1).sum(), (values == 0).sum()
    few = (ones + zeros == known) & np.minimum(ones, zeros).between(1, FEWEST_IN_A_RATE - 1)
    return (known >= FEWEST_IN_A_GROUP) & ~few


def _aspects(scan: Scan) -> Iterator[tuple[str, pd.DataFrame]]:
    labels, groups = scan.samples["label"].astype(float), scan.samples["group"]
    members = {
        group: (groups == group).astype(float).mask(groups.isna())
        for group in shown_groups(groups, scan.samples["person_id"])
    }
    yield "labels", pd.DataFrame({"share depressed": labels})
    yield "groups", pd.DataFrame({f"share {group}": member for group, member in members.items()})
    by_group = {f"share depressed, {group}": labels.where(member == 1) for group, member in members.items()}
    yield "labels by group", pd.DataFrame(by_group)
    for name, pooled in scan.pooled.items():
        features = pd.DataFrame(pooled.means, columns=pooled.features)
        extent = pd.DataFrame({"(frames)": np.where(pooled.present, pooled.frames, np.nan)})
        extent["(share missing)"] = scan.stats[name]["missing"].fillna(1.0)
        yield name, pd.concat([features, extent], axis=1)
