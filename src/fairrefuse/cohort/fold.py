"""Runs, their folds, and the labels and groups that fitting code may see."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from fairrefuse.base import paths
from fairrefuse.base.storage import read_table
from fairrefuse.cohort.splits import partitions_of

if TYPE_CHECKING:
    import pandas as pd

UNKNOWN = -1
# A column that only the classifier adds to the samples table.
SAMPLE_WEIGHT = "fairrefuse:sample_weight"


@dataclass(frozen=True)
class Run:
    """One seed on one fold."""

    seed: int
    fold: int
    partition: int = field(default=0, compare=False)  # which draw of the folds; it follows from the seed

    @property
    def split(self) -> tuple[int, int]:
        """Equal for the runs that have the same training and test people."""
        return self.partition, self.fold

    @property
    def name(self) -> str:
        return f"seed{self.seed}-fold{self.fold}"

    def file(self, folder: Path) -> Path:
        return folder / f"{self.name}.safetensors"


@dataclass(frozen=True)
class Targets:
    """The rows that something is fitted on."""

    labels: np.ndarray  # [row], 0 or 1
    membership: np.ndarray  # [row, group], one-hot; all zero where the group is unknown
    people: np.ndarray  # [row], integer codes
    shares: np.ndarray  # [row], summing to 1 within each person
    weights: np.ndarray  # [row], the weight in a loss
    further: Mapping[str, np.ndarray] = field(default_factory=dict)  # other attributes' codes, or UNKNOWN
    severity: np.ndarray | None = None  # [row], the score behind the label. NaN where there is none

    @property
    def memberships(self) -> list[np.ndarray]:
        """`membership`, then the same for each further attribute."""
        further = (_one_hot(codes, codes.max(initial=0) + 1) for codes in self.further.values())
        return [self.membership, *further]

    @property
    def groups(self) -> np.ndarray:
        return (self.membership @ np.arange(1, self.membership.shape[1] + 1)).astype(np.int64) + UNKNOWN

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(
            labels=self.labels[rows],
            membership=self.membership[rows],
            people=self.people[rows],
            shares=self.shares[rows],
            weights=self.weights[rows],
            further={name: codes[rows] for name, codes in self.further.items()},
            severity=None if self.severity is None else self.severity[rows],
        )

    def with_further(self, names: Sequence[str]) -> Self:
        """With only these further attributes."""
        return replace(self, further={name: codes for name, codes in self.further.items() if name in names})

    def balanced(self) -> Self:
        """Weights under which the classes count equally."""
        classes = np.bincount(self.labels, self.shares)
        return replace(self, weights=self.shares * self.shares.sum() / (2 * classes[self.labels]))

    def deconfounded(self) -> Self:
        """Weights times P(y) / P(y | group), under which the label does not depend on the group.

        Each group gets one more person at the overall rate, so that a tiny group's weights stay near 1.
        """
        labels = np.eye(2)[self.labels]
        overall = np.average(labels, axis=0, weights=self.shares)
        cells = (self.membership.T * self.shares) @ labels + overall
        given_group = self.membership @ (cells / cells.sum(axis=1, keepdims=True))
        own = (given_group * labels).sum(axis=1)
        factors = np.divide(overall[self.labels], own, out=np.ones(len(own)), where=own > 0)
        return replace(self, weights=self.weights * factors)


@dataclass(frozen=True)
class Fold:
    """One fold, in the order of the samples table.

    Test people's labels, scores and groups are blanked on the way in, so nothing fitted can depend on them.
    """

    sample_ids: list[str]
    people: np.ndarray  # integer codes
    labels: np.ndarray
    groups: np.ndarray  # indices into group_names
    group_names: tuple[str, ...]
    split: np.ndarray
    part: np.ndarray  # 0 for validation, from 1 for the parts of train, UNKNOWN for test
    sample_weights: np.ndarray | None = None
    further: Mapping[str, np.ndarray] = field(default_factory=dict)  # other attributes' group codes
    severity: np.ndarray | None = None  # NaN for test people, and where there is no score

    @classmethod
    def of(cls, samples: "pd.DataFrame", fold_splits: "pd.DataFrame", attributes: Sequence[str] = ()) -> Self:
        roles = fold_splits.set_index("sample_id").reindex(samples["sample_id"])
        split = roles["split"].fillna("").to_numpy(dtype=str)
        known = np.isin(split, ["train", "validation"])
        groups, names = samples["group"].where(known).factorize(sort=True)
        return cls(
            sample_ids=samples["sample_id"].tolist(),
            people=samples["person_id"].factorize()[0],
            labels=np.where(known, samples["label"].fillna(UNKNOWN).to_numpy(dtype=np.int64), UNKNOWN),
            groups=groups,
            group_names=tuple(names),
            split=split,
            part=roles["part"].fillna(UNKNOWN).to_numpy(dtype=np.int64),
            sample_weights=samples[SAMPLE_WEIGHT].to_numpy() if SAMPLE_WEIGHT in samples else None,
            further={name: samples[name].where(known).factorize(sort=True)[0] for name in attributes},
            severity=samples["severity"].where(known).to_numpy(float) if "severity" in samples else None,
        )

    def rows(self, *splits: str) -> np.ndarray:
        return np.flatnonzero(np.isin(self.split, splits))

    def targets(self, rows: np.ndarray, *, balanced: bool) -> Targets:
        """Every person weighs the same, however many rows they have; if `balanced`, so does each class."""
        labels, people = self.labels[rows], self.people[rows]
        given = 1 if self.sample_weights is None else self.sample_weights[rows]
        shares = given / np.bincount(people)[people]
        membership = _one_hot(self.groups[rows], max(1, len(self.group_names)))
        further = {name: codes[rows] for name, codes in self.further.items()}
        severity = None if self.severity is None else self.severity[rows]
        targets = Targets(
            labels, membership, people, shares, weights=shares, further=further, severity=severity
        )
        return targets.balanced() if balanced else targets


def _one_hot(codes: np.ndarray, groups: int) -> np.ndarray:
    return (codes[:, None] == np.arange(groups)).astype(np.float64)


def load_runs(
    seeds: Sequence[int], root: Path = Path(), attributes: Sequence[str] = ()
) -> Iterator[tuple[Run, Fold]]:
    """`attributes` names columns of the samples table, for `Fold.further`."""
    samples = read_table(root / paths.SAMPLES)
    draws = partitions_of(read_table(root / paths.SPLITS))
    for number in sorted(draws[0]["fold"].unique().tolist()):
        folds: dict[int, Fold] = {}
        for seed in seeds:
            if (partition := seed % len(draws)) not in folds:
                splits = draws[partition]
                folds[partition] = Fold.of(samples, splits[splits["fold"] == number], attributes)
            yield Run(seed, number, partition), folds[partition]
