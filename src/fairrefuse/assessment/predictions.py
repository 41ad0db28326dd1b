"""One method's predictions as arrays: the input of every statistic."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fairrefuse.assessment.effective_size import Size, person_errors, size_of
from fairrefuse.assessment.folds import REPEATED_IN_A_RATE, noise_share_of_decisions
from fairrefuse.base.errors import FairReFuseError

# The columns that a model may give beside its decision.
OUTPUTS = ("score", "severity_estimate", "severity_low", "severity_high")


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
    # Of the whole cohort's decisions: see `folds`. It is 0 if none of these people trained another's model.
    noise_share: float = 0.0
    severity: np.ndarray | None = None  # [row]: the true score behind the label, or NaN
    severity_estimate: np.ndarray | None = None  # [seed, row], as are the limits of its interval
    severity_low: np.ndarray | None = None
    severity_high: np.ndarray | None = None

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Needs `sample_id`, `label` and `prediction`; reads `person_id`, `seed`, `fold` and scores too."""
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
        outputs: dict[str, Any] = {
            name: table[name].to_numpy(float)[order] if name in table and table[name].notna().all() else None
            for name in OUTPUTS
        }
        pooled = cls(
            seeds=tuple(seeds.tolist()),
            sample_ids=sample_ids,
            sample=sample[rows],
            person=pd.factorize(table.get("person_id", table["sample_id"]), sort=True)[0][rows],
            weight=1 / np.bincount(sample[rows])[sample[rows]],
            label=table["label"].to_numpy(bool)[rows],
            prediction=table["prediction"].to_numpy(bool)[order],
            severity=table["severity"].to_numpy(float, na_value=np.nan)[rows]
            if "severity" in table
            else None,
            **outputs,
        )
        # Models that all score the same people, such as a second cohort, were trained on none of them.
        folds = pd.Series(table.get("fold", only)).nunique()
        return pooled.cross_validated() if len(rows) < folds * len(sample_ids) else pooled

    def cross_validated(self) -> Self:
        """These predictions, with intervals that allow for each fold having trained the others' models."""
        if self.label.all() or not self.label.any():
            return replace(self, noise_share=1.0)
        right = self.prediction == self.label
        recalls = [
            np.average(right[:, at].mean(axis=0), weights=self.weight[at]) for at in (self.label, ~self.label)
        ]
        sizes = [size.independent for size in self.class_sizes(right)]
        return replace(self, noise_share=noise_share_of_decisions(sum(recalls) / 2, *sizes))

    def take(self, rows: np.ndarray) -> Self:
        by_row = ("sample", "person", "weight", "label", "prediction", "severity", *OUTPUTS)
        arrays = {name: getattr(self, name) for name in by_row}
        return replace(
            self, **{name: array[..., rows] for name, array in arrays.items() if array is not None}
        )

    def size(self, rows: np.ndarray | slice = slice(None), values: np.ndarray | None = None) -> Size:
        """The size of those rows. Give the `values` being averaged, so that repeated samples add to n.

        They lie between 0 and 1, and cover every row, as [row] or [seed, row].
        """
        values = None if values is None else np.atleast_2d(values)[:, rows]
        size = size_of(self.person[rows], self.sample[rows], self.weight[rows], values)
        return size if values is None else replace(size, fold_effect=self._fold_effect(values))

    def class_sizes(self, values: np.ndarray) -> tuple[Size, Size]:
        """The sizes of the positive and the negative rows, for the sum of their means of `values`.

        A person with both labels is in both means, so their covariance scales both design effects.
        """
        classes, values = (self.label, ~self.label), np.atleast_2d(values)
        positive, negative = (
            replace(self.size(rows, values), fold_effect=1 + self.noise_share) for rows in classes
        )
        if not all(math.isfinite(size.design_effect) for size in (positive, negative)):
            return positive, negative
        people = int(self.person.max()) + 1
        errors = [person_errors(values[:, at], self.person[at], self.weight[at], people) for at in classes]
        apart = float(np.square(errors).sum())
        scale = float(np.square(np.add(*errors)).sum()) / apart if apart else 1.0
        return (
            replace(positive, design_effect=positive.design_effect * scale),
            replace(negative, design_effect=negative.design_effect * scale),
        )

    def mean_and_error(self, values: np.ndarray) -> tuple[float, float]:
        """The mean of one value a row, and its standard error with people as the unit."""
        mean = float(np.average(values, weights=self.weight))
        by_person = np.bincount(self.person, self.weight * (values - mean))
        error = float(np.linalg.norm(by_person) / self.weight.sum())
        return mean, error * math.sqrt(self._fold_effect(np.atleast_2d(values)))

    def _fold_effect(self, values: np.ndarray) -> float:
        """For a mean of `values`, as [seed, row]. If the labels alone decide it, no model is involved."""
        if not self.noise_share or not values.size:
            return 1.0
        of_labels_alone = values.shape[1] == len(self.label) and all(
            (part == part[:1, :1]).all() for part in (values[:, self.label], values[:, ~self.label])
        )
        return 1.0 if of_labels_alone else 1 + REPEATED_IN_A_RATE * self.noise_share
