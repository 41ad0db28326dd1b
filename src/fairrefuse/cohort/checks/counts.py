"""People by split, group and label, and the cells that are too small to judge."""

import pandas as pd

from fairrefuse.base.wording import abridge, count
from fairrefuse.cohort.checks import Cell, Observations, Table
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, large_groups
from fairrefuse.cohort.finding import Finding
from fairrefuse.cohort.scan import Scan
from fairrefuse.cohort.splits import SIDES

# With fewer, a rate's 95% interval can span more than 40 points.
SMALLEST_CELL = 20


def count_samples(scan: Scan) -> Observations:
    """A table for the terminal, and a warning where a group and label have too few people to judge."""
    samples, sides = scan.samples, scan.sides
    subsets = {side: samples[sides == side] for side in SIDES if (sides == side).any()} | {"all": samples}
    rows = []
    for side, subset in subsets.items():
        groups = subset["group"].fillna("(unknown)")
        rows += [_row(side, str(group), members) for group, members in subset.groupby(groups)]
        rows.append(_row(side, "(all)", subset))
    columns = ["split", "group", "people", "samples", "depressed", "not depressed", "% depressed"]
    yield from _small_cells(scan)
    yield Table("Samples by split, group and label", columns, rows, private=True)


def _row(side: str, group: str, samples: pd.DataFrame) -> list[Cell]:
    positive, negative = (int((samples["label"] == label).sum()) for label in (1, 0))
    share = round(100 * positive / (positive + negative), 1) if positive + negative else None
    return [side, group, samples["person_id"].nunique(), len(samples), positive, negative, share]


def _small_cells(scan: Scan) -> list[Finding]:
    labelled = scan.samples.dropna(subset="label")
    sides = scan.sides[labelled.index]
    side = next(side for side in ("all", "test", "validation") if (sides == side).any())
    people = labelled[sides == side].groupby(["group", "label"])["person_id"].nunique()
    # A group is named only if it is large enough, and no count is given: it may be of a few people.
    groups = sorted(scan.samples["group"].dropna().unique())
    named = large_groups(labelled["group"][sides == side], labelled["person_id"][sides == side])
    small = [
        f"{group if group[0].isalpha() else f'group {group}'} {meaning}"
        for group in named
        for label, meaning in ((1, "depressed"), (0, "not depressed"))
        if people.get((group, label), 0) < SMALLEST_CELL
    ]
    if unnamed := len(groups) - len(named):
        small.insert(0, f"{count(unnamed, 'group')} of under {FEWEST_IN_A_GROUP} people")
    if not small:
        return []
    where = "the cohort" if side == "all" else f"the {side} set"
    message = f"Under {SMALLEST_CELL} people in {where}, too few to judge a fairness ratio: {abridge(small)}."
    return [Finding("small_cells", message if side == "all" else f"{message} `folds: 5` tests everyone.")]


def check_groups(scan: Scan) -> Observations:
    """Samples with no group or label, and groups that cannot be compared."""
    samples, attribute = scan.samples, scan.params.data.attribute
    if unknown := tuple(samples["sample_id"][samples["group"].isna()]):
        message = (
            f"Kept, but outside the group ratios, as {attribute} is unknown: {count(len(unknown), 'sample')}."
        )
        yield Finding("unknown_group", message, samples=unknown)
    if withheld := tuple(samples["sample_id"][samples["label"].isna()]):
        message = (
            f"Predicted but not scored, as the test label is withheld: {count(len(withheld), 'sample')}."
        )
        yield Finding("withheld_labels", message, samples=withheld)
    if mixed := tuple(samples["sample_id"][samples.groupby("person_id")["group"].transform("nunique") > 1]):
        message = f"One person's samples differ in {attribute}: {count(len(mixed), 'sample')}."
        yield Finding("mixed_groups", message, samples=mixed)
    if alone := tuple(samples["sample_id"][samples.groupby("group")["person_id"].transform("nunique") == 1]):
        message = f"Some values of {attribute} belong to one person only. Check them for typing errors."
        yield Finding("lone_group", message, samples=alone)
    if samples["group"].nunique() < 2:
        yield Finding("one_group", f"Everyone has the same {attribute}, so no ratio can be given.")


def check_official_split(scan: Scan) -> Observations:
    """A warning if folds replace the split that published results used."""
    if scan.official_split == "dissolved":
        message = (
            f"The source's own split was replaced by {scan.splits['fold'].nunique()} folds, "
            "so results are not comparable with published ones."
        )
        yield Finding("dissolved_split", message)
