"""One method's predictions as arrays: the input of every statistic."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from fairrefuse.core.errors import FairReFuseError


@dataclass(frozen=True)
class Predictions:
    """Labelled rows, the same for every seed, with the folds pooled.

    A sample that several folds evaluated has one row for each, and their weights sum to 1.
    """

    seeds: tuple[object, ...]
    sample_ids: pd.Index  # [sample], sorted
    sample: np.ndarray  # [row], into sample_ids
    person: np.ndarray  # [row], codes in the order of the sorted ids
    weight: np.ndarray  # [row]
    label: np.ndarray  # [row], bool
    prediction: np.ndarray  # [seed, row], bool
    score: np.ndarray | None  # [seed, row]

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Needs `sample_id`, `label` and `prediction`; reads `person_id`, `seed`, `fold` and `score` too."""
        table = table[table["label"].notna()]
        if table.empty:
            raise FairReFuseError("no prediction has a label, so there is nothing to evaluate.")
        only = np.zeros(len(table), dtype=np.int64)
        sample, sample_ids = pd.factorize(table["sample_id"], sort=True)
        seed, seeds = pd.factorize(table.get("seed", only), sort=True)
        order = np.lexsort((table.get("fold", only), sample, seed))
        if np.ptp(np.bincount(seed)) or np.ptp(sample[order].reshape(len(seeds), -1), axis=0).any():
            raise FairReFuseError("the seeds hold different samples. Give each seed the same samples.")
        order = order.reshape(len(seeds), -1)
        rows = order[0]
        scored = "score" in table and table["score"].notna().all()
        return cls(
            seeds=tuple(seeds.tolist()),
            sample_ids=sample_ids,
            sample=sample[rows],
            person=pd.factorize(table.get("person_id", table["sample_id"]), sort=True)[0][rows],
            weight=1 / np.bincount(sample[rows])[sample[rows]],
            label=table["label"].to_numpy(bool)[rows],
            prediction=table["prediction"].to_numpy(bool)[order],
            score=table["score"].to_numpy(float)[order] if scored else None,
        )

    def take(self, rows: np.ndarray) -> Self:
        by_row = {name: getattr(self, name)[rows] for name in ("sample", "person", "weight", "label")}
        score = None if self.score is None else self.score[:, rows]
        return replace(self, **by_row, prediction=self.prediction[:, rows], score=score)

    def size(self, rows: np.ndarray | slice = slice(None)) -> "Size":
        per_person = np.bincount(self.person[rows], self.weight[rows])
        samples = float(per_person.sum())
        effective = samples**2 / float(per_person @ per_person) if samples else 0.0
        return Size(int(np.count_nonzero(per_person)), round(samples), effective)

    def mean_and_error(self, values: np.ndarray) -> tuple[float, float]:
        """The mean of one value a row, and its standard error with people as the unit."""
        mean = float(np.average(values, weights=self.weight))
        by_person = np.bincount(self.person, self.weight * (values - mean))
        return mean, float(np.linalg.norm(by_person) / self.weight.sum())


@dataclass(frozen=True)
class Size:
    """`effective` is an interval's n: the number of people, reduced where some give more samples than others.

    Kish's (sum m)^2 / sum m^2 holds even if each person's samples all go the same way.
    """

    people: int
    samples: int
    effective: float
