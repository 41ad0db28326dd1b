"""Which group each sample belongs to, and which group the others are measured against."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.evaluation.predictions import Predictions

UNKNOWN = -1


@dataclass(frozen=True)
class Grouping:
    names: tuple[str, ...]
    reference: str | None  # None only if nobody's group is known
    codes: pd.Series  # by sample id, into names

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

    def of_samples(self, sample_ids: pd.Series) -> pd.Series:
        """Each sample's group by name; missing where unknown."""
        return self.codes.reindex(sample_ids).map(dict(enumerate(self.names))).astype("str")

    def of_rows(self, predictions: Predictions) -> np.ndarray:
        return self.codes.reindex(predictions.sample_ids, fill_value=UNKNOWN).to_numpy()[predictions.sample]

    def split(self, predictions: Predictions) -> dict[str, Predictions]:
        """Every group, also one with no rows. Rows of unknown group are in none."""
        codes = self.of_rows(predictions)
        return {name: predictions.take(np.flatnonzero(codes == code)) for code, name in enumerate(self.names)}
