"""Which group each sample belongs to, and which group the others are measured against."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP, FEWEST_IN_A_RATE

UNKNOWN = -1
WITHHELD = (
    f"it is withheld, as it would describe a rate of under {FEWEST_IN_A_RATE} people "
    f"or a group of under {FEWEST_IN_A_GROUP}, directly or by subtraction"
)
# Every other metric depends on the people of both labels.
_NEEDS_ONE_LABEL = {"recall": True, "sensitivity": True, "false_positive_rate": False, "specificity": False}


@dataclass(frozen=True)
class Headcount:
    people: int
    samples: int
    positive_people: int
    negative_people: int


@dataclass(frozen=True)
class Grouping:
    """An attribute's groups. `screening.screen` removes those too small to publish, and sets the rest."""

    names: tuple[str, ...]
    reference: str | None  # None if nobody's group is known, or if the reference group is withheld
    codes: pd.Series  # by sample id, into names
    # By group, with None for everyone: the labels among which no rate may be shown.
    withheld_labels: Mapping[str | None, frozenset[bool]] = field(default_factory=dict)
    headcounts: Mapping[str, Headcount] = field(default_factory=dict)  # of groups that are partly left out
    groups_too_small: int = 0
    groups_withheld: int = 0  # those too small, and any that would give them away
    stand_ins: int = 0  # people of the largest group who count with those, so as to hide them

    @classmethod
    def of(cls, cohort: pd.DataFrame, column: str = "group", reference: str | None = None) -> Self:
        """The reference defaults to the group with the most people, the first by name in a tie."""
        cohort = cohort.drop_duplicates("sample_id")
        codes, names = pd.factorize(cohort[column].astype("str"), sort=True)
        if reference is None and len(names):
            people = cohort.get("person_id", cohort["sample_id"]).groupby(codes).nunique()
            reference = names[people.drop(UNKNOWN, errors="ignore").idxmax()]
        elif reference is not None and reference not in names:
            alike = [name for name in names if name.casefold() == reference.strip().casefold()]
            reference = alike[0] if len(alike) == 1 else reference
        return cls(tuple(names), reference, pd.Series(codes, index=cohort["sample_id"]))

    def require_reference(self, setting: str) -> Self:
        if self.reference is not None and self.reference not in self.names:
            known = ", ".join(map(repr, self.names)) or "none"
            raise FairReFuseError(
                f"{setting} is {self.reference!r}, which names no group. The groups are: {known}."
            )
        return self

    def may_show(self, group: str | None, metric: str = "") -> bool:
        """Whether that metric of a group, or of everyone, may be published. By default, any metric."""
        withheld = self.withheld_labels.get(group, frozenset())
        return _NEEDS_ONE_LABEL[metric] not in withheld if metric in _NEEDS_ONE_LABEL else not withheld

    def publishable(self, group: str | None, estimates: Mapping[str, Estimate]) -> dict[str, Estimate]:
        """The `estimates` of a group, or of everyone, with a reason in place of each that is withheld."""
        return {
            name: estimate if self.may_show(group, name) else Estimate(reason=WITHHELD)
            for name, estimate in estimates.items()
        }

    def headcount(self, group: str | None, rows: Predictions) -> Headcount:
        """The size of a group, or of everyone, whose predictions are `rows`."""
        if group is not None and group in self.headcounts:
            return self.headcounts[group]
        size = rows.size()
        return Headcount(
            size.people, size.samples, rows.size(rows.label).people, rows.size(~rows.label).people
        )

    def to_average_over(self) -> Self:
        """The groups whose mean may be published: beside shown groups, it would give the others away."""
        shown = [name for name in self.names if self.may_show(name)]
        if not shown:
            return self
        recoded = {self.names.index(name): code for code, name in enumerate(shown)}
        return replace(
            self,
            names=tuple(shown),
            reference=self.reference if self.reference in shown else None,
            codes=self.codes.map(recoded).fillna(UNKNOWN).astype(int),
        )

    def of_samples(self, sample_ids: pd.Series) -> pd.Series:
        """Each sample's group by name, with the index of `sample_ids`; missing where unknown."""
        return sample_ids.map(self.codes).map(dict(enumerate(self.names)))

    def of_rows(self, predictions: Predictions) -> np.ndarray:
        return self.codes.reindex(predictions.sample_ids, fill_value=UNKNOWN).to_numpy()[predictions.sample]

    def split(self, predictions: Predictions) -> dict[str, Predictions]:
        """Every group, also one with no rows. Rows of unknown group are in none."""
        codes = self.of_rows(predictions)
        return {name: predictions.take(np.flatnonzero(codes == code)) for code, name in enumerate(self.names)}
