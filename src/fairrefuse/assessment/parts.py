"""Everyone and each group in turn, for the tables that have a row for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import UNKNOWN, Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.results import CROSS, EVERYONE, GroupRow
from fairrefuse.cohort.disclosure import parts_to_withhold, too_few


@dataclass(frozen=True)
class Part:
    """The predictions for one group or, where `group` is None, for everyone."""

    attribute: str
    group: str | None
    grouping: Grouping
    rows: Predictions

    @property
    def name(self) -> str:
        return EVERYONE if self.group is None else self.group

    @property
    def is_shown(self) -> bool:
        """Whether metrics that rest on both labels may be published."""
        return self.grouping.may_show(self.group)

    def may_describe(self, counted: Predictions, fewest: int) -> bool:
        """Whether to publish a mean over those of its people who are `counted`, which is given for everyone.

        Such a mean needs `fewest` people, and so does the rest of the attribute, which subtraction gives.
        """
        if self.group is None:
            return not too_few(counted.person, fewest)
        codes, names = self.grouping.of_rows(counted), self.grouping.names
        groups: dict[str | None, np.ndarray] = {name: codes == code for code, name in enumerate(names)}
        groups = dict(sorted(groups.items(), key=lambda group: group[1].sum()))
        groups[None] = (codes == UNKNOWN) & bool(self.grouping.groups_withheld)
        partial = [None, *self.grouping.headcounts]
        return self.group not in parts_to_withhold(
            groups, lambda rows: too_few(counted.person[rows], fewest), partial
        )

    def row_of_group_metrics(self, estimates: Mapping[str, Estimate]) -> GroupRow:
        """The table's row, for estimates that are no rates among one label. See `may_describe`."""
        return replace(self.row({}), positive_people=None, estimates=dict(estimates))

    def row(self, estimates: Mapping[str, Estimate], *, counted: bool = True) -> GroupRow:
        """The table's row, without the estimates that are withheld."""
        count = self.grouping.headcount(self.group, self.rows)
        return GroupRow(
            attribute=self.attribute,
            group=self.name,
            people=count.people if counted else None,
            positive_people=count.positive_people if counted else None,
            estimates=self.grouping.publishable(self.group, estimates),
        )


def parts_of(predictions: Predictions, attributes: Mapping[str, Grouping]) -> Iterator[Part]:
    """Everyone, then each single attribute's groups."""
    yield Part("", None, next(iter(attributes.values())), predictions)
    for attribute, grouping in attributes.items():
        if CROSS not in attribute:
            for group, rows in grouping.split(predictions).items():
                if len(rows.label):
                    yield Part(attribute, group, grouping, rows)
