"""Everyone and each group in turn, for the tables that have a row for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.results import CROSS, EVERYONE, GroupRow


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
