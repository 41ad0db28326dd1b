"""Which people, groups and rates a report may show. Every published statistic takes its groups from here.

A total and its parts are both published, so withholding one small part would hide nothing. The next smallest
part is withheld with it, unless that costs a comparison that a few people can save. For the main attribute,
the small part is then left out of the totals too. For any other, some of its largest group stand in with it,
so that the totals never depend on which attributes are audited.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd

from fairrefuse.assessment.attributes import MOST_GROUPS
from fairrefuse.assessment.groups import UNKNOWN, Grouping, Headcount
from fairrefuse.assessment.results import CROSS
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, FEWEST_IN_A_RATE, parts_to_withhold, too_few

LABELS = (False, True)
# The share of people that may be left out to save an attribute's only comparison, and to save any other.
MOST_LEFT_OUT, FEW_LEFT_OUT = 0.1, 0.01
MOST_STAND_INS = 1 / 3  # of the largest group


@dataclass(frozen=True)
class Screened:
    """What may be published of some samples."""

    samples: pd.DataFrame  # those that count in the statistics
    attributes: dict[str, Grouping]  # the given ones in their order, then their pairs
    in_small_groups: pd.Series  # the ids of samples that were left out with their whole group
    people_left_out: int


def screen(samples: pd.DataFrame, attributes: Mapping[str, Grouping], *, pairs: bool = True) -> Screened:
    """Screen the labelled `samples`, one a row, by each attribute. The first is the main one."""
    everyone = _Rows(pd.factorize(samples["person_id"])[0], samples["label"].to_numpy(bool))
    codes = {
        name: grouping.codes.reindex(samples["sample_id"], fill_value=UNKNOWN).to_numpy()
        for name, grouping in attributes.items()
    }
    main = next(iter(attributes))
    with_group, with_label = _rows_to_leave_out(everyone, codes[main])
    kept = ~(with_group | with_label)
    rows, sample_ids = everyone.take(kept), samples["sample_id"][kept]
    partitions = {
        name: _partition(rows, codes[name][kept], attributes[name], stand_ins=name != main)
        for name in attributes
    }
    groupings: dict[str, Grouping] = {}
    for name, grouping in attributes.items():
        # A group that lost its few people of one label is still as large as it was.
        lost = np.unique(codes[name][with_label]) if name == main else ()
        headcounts = {
            grouping.names[code]: everyone.take(~with_group & (codes[name] == code)).headcount()
            for code in lost
        }
        groupings[name] = partitions[name].grouping(rows, sample_ids, grouping.reference, headcounts)
    for first, second in combinations(attributes, 2) if pairs else ():
        crossed = _cross(rows, partitions[first], partitions[second])
        if 2 <= len(crossed.shown) <= MOST_GROUPS:
            largest = max(sorted(crossed.shown), key=lambda cell: rows.people(crossed.shown[cell]))
            groupings[first + CROSS + second] = crossed.grouping(rows, sample_ids, largest, {})
    return Screened(samples[kept], groupings, samples["sample_id"][with_group], everyone.people(~kept))


@dataclass(frozen=True)
class _Rows:
    person: np.ndarray
    label: np.ndarray

    def take(self, mask: np.ndarray) -> "_Rows":
        return _Rows(self.person[mask], self.label[mask])

    def people(self, mask: np.ndarray | slice = slice(None)) -> int:
        return len(pd.unique(self.person[mask]))

    def small_group(self, mask: np.ndarray) -> bool:
        return too_few(self.person[mask], FEWEST_IN_A_GROUP)

    def small_rate(self, mask: np.ndarray) -> bool:
        return too_few(self.person[mask], FEWEST_IN_A_RATE)

    def headcount(self) -> Headcount:
        return Headcount(self.people(), len(self.person), self.people(self.label), self.people(~self.label))

    def union(self, masks: list[np.ndarray]) -> np.ndarray:
        return np.logical_or.reduce([np.zeros_like(self.label), *masks])


def _exposed_rows(rows: _Rows, codes: np.ndarray) -> tuple[np.ndarray, int]:
    """The rows of small groups, if subtraction would give them away, and how many groups are large."""
    groups = [codes == code for code in np.unique(codes[codes != UNKNOWN])]
    small = [group for group in groups if rows.small_group(group)]
    few = rows.union(small)
    return few & rows.small_group(few | (codes == UNKNOWN)), len(groups) - len(small)


def _stand_ins(rows: _Rows, codes: np.ndarray) -> np.ndarray:
    """Rows of the largest group that, withheld beside the small groups, leave nothing to subtraction.

    People are drawn at random until the rest is large enough in each label. A fixed number of each label
    would not do, as subtracting it would give the small groups' labels.
    """
    exposed, large = _exposed_rows(rows, codes)
    if large < 2 or not exposed.any():
        return rows.union([])
    largest = max((codes == code for code in np.unique(codes[codes != UNKNOWN])), key=rows.people)
    candidates = np.random.default_rng(0).permutation(np.unique(rows.person[largest]))
    sides = [side for side in (rows.label, ~rows.label) if side.any()]
    drawn = rows.union([])
    for person in candidates[: int(MOST_STAND_INS * len(candidates))]:
        drawn |= largest & (rows.person == person)
        rest = drawn | exposed
        if not rows.small_group(rest) and all(rows.people(rest & side) >= FEWEST_IN_A_RATE for side in sides):
            return drawn if rows.people(largest & ~drawn) >= FEWEST_IN_A_GROUP else rows.union([])
    return rows.union([])


def _rows_to_leave_out(rows: _Rows, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the main attribute's small groups, and of its small rates, that would cost a comparison."""
    with_group, large = _exposed_rows(rows, codes)
    if large < 2 or rows.people(with_group) > (MOST_LEFT_OUT if large == 2 else FEW_LEFT_OUT) * rows.people():
        with_group = rows.union([])
    with_label = rows.union([])
    groups = [~with_group & (codes == code) for code in np.unique(codes[codes != UNKNOWN])]
    for label in LABELS:
        side = ~with_group & (rows.label == label)
        shown = [
            group & side
            for group in groups
            if rows.people(group) >= FEWEST_IN_A_GROUP and rows.people(group & side) >= FEWEST_IN_A_RATE
        ]
        rest = side & ~rows.union(shown)
        few = rest & (codes != UNKNOWN)
        if (
            len(shown) == 2
            and rows.small_rate(rest)
            and rows.people(few) <= MOST_LEFT_OUT * rows.people(side)
        ):
            with_label |= few
    return with_group, with_label


@dataclass(frozen=True)
class _Partition:
    """One attribute's groups as masks of rows."""

    shown: dict[str, np.ndarray]
    withheld: np.ndarray  # the rows of the other groups
    without_rate: dict[bool, set[str]]  # by label, the shown groups whose rate is withheld
    groups_too_small: int
    groups_withheld: int
    stand_ins: int = 0

    def grouping(
        self, rows: _Rows, sample_ids: pd.Series, reference: str | None, headcounts: Mapping[str, Headcount]
    ) -> Grouping:
        names = tuple(sorted(self.shown))
        codes = np.full(len(sample_ids), UNKNOWN)
        labels: dict[str | None, frozenset[bool]] = {}
        for code, name in enumerate(names):
            codes[self.shown[name]] = code
            lost = set(LABELS) - set(rows.label[self.shown[name]].tolist()) if name in headcounts else set()
            labels[name] = frozenset(lost | {label for label in LABELS if name in self.without_rate[label]})
        tiny = rows.people() < FEWEST_IN_A_GROUP
        labels[None] = frozenset(label for label in LABELS if tiny or rows.small_rate(rows.label == label))
        return Grouping(
            names,
            reference if reference in names else None,
            pd.Series(codes, index=sample_ids),
            withheld_labels={name: withheld for name, withheld in labels.items() if withheld},
            headcounts=headcounts,
            groups_too_small=self.groups_too_small,
            groups_withheld=self.groups_withheld,
            stand_ins=self.stand_ins,
        )


def _partition(rows: _Rows, codes: np.ndarray, grouping: Grouping, *, stand_ins: bool) -> _Partition:
    """People of unknown group are no group. They need no cover, but they do give it."""
    standing_in = _stand_ins(rows, codes) if stand_ins else rows.union([])
    unknown = (codes == UNKNOWN) | standing_in
    groups = {name: (codes == code) & ~standing_in for code, name in enumerate(grouping.names)}

    def least_missed_first(parts: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        order = sorted(parts, key=lambda name: (name == grouping.reference, rows.people(parts[name])))
        return {name: parts[name] for name in order}

    def too_small(cover: np.ndarray, is_small: Callable[[np.ndarray], bool], mask: np.ndarray) -> bool:
        return bool(mask.any()) and is_small(mask | cover)

    small = [name for name, group in groups.items() if rows.people(group) < FEWEST_IN_A_GROUP]
    withheld = parts_to_withhold(
        least_missed_first(groups), partial(too_small, unknown, rows.small_group), small
    )
    without_rate = {}
    for label in LABELS:
        side = rows.label == label
        cells = least_missed_first({name: group & side for name, group in groups.items()})
        without_rate[label] = parts_to_withhold(
            cells,
            partial(too_small, unknown & side, rows.small_rate),
            [*withheld, *(name for name, cell in cells.items() if rows.small_rate(cell))],
        )
    shown = {name: group for name, group in groups.items() if name not in withheld}
    rest = rows.union([standing_in, *(groups[name] for name in withheld)])
    return _Partition(shown, rest, without_rate, len(small), len(withheld), rows.people(standing_in))


def _cross(rows: _Rows, first: _Partition, second: _Partition) -> _Partition:
    """Both attributes' own groups are the margins of this table, so its columns are withheld whole."""
    across, down = (first, second) if len(first.shown) > len(second.shown) else (second, first)
    columns: dict[str | None, np.ndarray] = {None: across.withheld}
    columns |= dict(sorted(across.shown.items(), key=lambda column: rows.people(column[1])))
    lines = [*down.shown.values(), down.withheld]
    withheld = parts_to_withhold(
        columns, lambda mask: any(rows.small_group(mask & line) for line in lines), [None]
    )

    def columns_without_rate(label: bool) -> set[str | None]:
        hidden = [line for name, line in down.shown.items() if name in down.without_rate[label]]
        shown = [line for name, line in down.shown.items() if name not in down.without_rate[label]]
        sides = [line & (rows.label == label) for line in (*shown, rows.union([down.withheld, *hidden]))]
        return parts_to_withhold(
            columns,
            lambda mask: any(rows.small_rate(mask & side) for side in sides),
            withheld | (across.without_rate[label] & columns.keys()),
        )

    no_rate = {label: columns_without_rate(label) for label in LABELS}
    cells, without_rate = {}, {label: set[str]() for label in LABELS}
    too_small = not_shown = 0
    for column, line in product(across.shown, down.shown):
        name = column + CROSS + line if across is first else line + CROSS + column
        if not (cell := across.shown[column] & down.shown[line]).any():
            continue
        if column in withheld:
            too_small, not_shown = too_small + rows.small_group(cell), not_shown + 1
            continue
        cells[name] = cell
        for label in LABELS:
            if column in no_rate[label] or line in down.without_rate[label]:
                without_rate[label].add(name)
    return _Partition(cells, ~rows.union(list(cells.values())), without_rate, too_small, not_shown)
