"""Methods' metrics on resampled people, all from the same draws, so that differences are paired."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.ranking import placements, placements_within
from fairrefuse.assessment.rates import RATES
from fairrefuse.assessment.ratios import RATIOS

RESAMPLES = 1000
BLOCK = 100


@lru_cache(maxsize=4)
def draw_counts(units: int) -> np.ndarray:
    """How often each of that many units is drawn, as [resample, unit]. The draws are always the same."""
    random = np.random.default_rng(units)
    draws = (np.bincount(random.integers(units, size=units), minlength=units) for _ in range(RESAMPLES))
    return np.array([counts.astype(np.uint16) for counts in draws])


@dataclass(frozen=True)
class Totals:
    """Sums over people, from which every compared metric follows. The first axis is the resample."""

    cells: np.ndarray  # [resample, seed, group, label, prediction]; the last group is the unknown one
    placed: np.ndarray  # [resample, seed, label]: the sum of `ranking.placements`
    auc: np.ndarray  # [seed], on the people as they are
    placed_within: np.ndarray  # [resample, seed, group, label]: the same within each group
    group_auc: np.ndarray  # [seed, group]; NaN for a group that has none
    compared: list[int]  # the groups that have people
    reference: int | None

    def metric(self, name: str, seed_counts: np.ndarray) -> np.ndarray:
        """One value a resample: higher is better, NaN undefined. `seed_counts` is [resample, seed]."""
        share = seed_counts / seed_counts.sum(axis=1, keepdims=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            if name in RATIOS:
                return np.min([self._closeness(rate, share) for rate in RATIOS[name]], axis=0)
            if name == "worst_group_recall":
                return np.fmin.reduce(self._rates("recall", share)[:, self.compared], axis=1, initial=np.nan)
            by_seed = self._auc_within_groups() if name == "auc_within_groups" else self._by_seed(name)
            return (by_seed * share).sum(axis=1)

    def _auc_within_groups(self) -> np.ndarray:
        counts = self.cells.sum(axis=-1)
        areas = (self.placed_within / counts).sum(axis=-1) - self.group_auc
        positives = np.where(np.isnan(areas), 0, counts[..., 1])
        return np.nansum(areas * positives, axis=-1) / positives.sum(axis=-1)

    def _by_seed(self, name: str) -> np.ndarray:
        (tn, fp), (fn, tp) = self.cells.sum(axis=2).transpose(2, 3, 0, 1)
        return {
            "precision": tp / (tp + fp),
            "recall": tp / (tp + fn),
            "f1": 2 * tp / (2 * tp + fp + fn),
            "balanced_accuracy": (tp / (tp + fn) + tn / (tn + fp)) / 2,
            # DeLong's linear form: a resample needs no new sort.
            "auc": self.placed[..., 1] / (tp + fn) + self.placed[..., 0] / (tn + fp) - self.auc,
        }[name]

    def _rates(self, name: str, share: np.ndarray) -> np.ndarray:
        cells = (self.cells * share[..., None, None, None]).sum(axis=1)
        label, predicted = np.indices((2, 2), dtype=bool)
        among = np.isin(label, RATES[name].labels)
        hits = among & RATES[name].event(label, predicted).reshape(2, 2)
        return cells[..., hits].sum(axis=-1) / cells[..., among].sum(axis=-1)

    def _closeness(self, name: str, share: np.ndarray) -> np.ndarray:
        """The smaller rate over the larger, for the farthest group: 1 is parity, and it is never infinite."""
        rates = self._rates(name, share)
        others = [group for group in self.compared if group != self.reference]
        if self.reference is None or not others:
            return np.full(len(rates), np.nan)
        rest, base = rates[:, others], rates[:, [self.reference]]
        return (np.minimum(rest, base) / np.maximum(rest, base)).min(axis=1)


def totals_of(predictions: Predictions, grouping: Grouping, person_counts: np.ndarray) -> Totals:
    label, weight, seeds = predictions.label, predictions.weight, len(predictions.seeds)
    groups = len(grouping.names) + 1
    codes = grouping.of_rows(predictions)
    group, within = codes % groups, placements_within(predictions, codes) * weight
    seed = np.arange(seeds)[:, None]
    placed = np.full(predictions.prediction.shape, np.nan)
    if predictions.score is not None and label.any() and not label.all():
        placed = np.array([placements(score, label, weight) for score in predictions.score])

    def resampled(shape: tuple[int, ...], index: tuple[np.ndarray, ...], amount: np.ndarray) -> np.ndarray:
        by_person = np.zeros((person_counts.shape[1], *shape))
        np.add.at(by_person, (predictions.person, *index), amount)
        columns = by_person.reshape(len(by_person), -1)
        blocks = np.split(person_counts, range(BLOCK, len(person_counts), BLOCK))
        return np.vstack([block @ columns for block in blocks]).reshape(-1, *shape)

    with np.errstate(invalid="ignore"):
        group_auc = np.array([np.bincount(group, row, groups) for row in within]) / np.bincount(
            group, weight, groups
        )
    cell = (seed, group, label.astype(int), predictions.prediction.astype(int))
    return Totals(
        cells=resampled((seeds, groups, 2, 2), cell, weight),
        placed=resampled((seeds, 2), (seed, label.astype(int)), placed * weight),
        auc=np.average(placed, axis=1, weights=weight),
        placed_within=resampled((seeds, groups, 2), cell[:3], np.nan_to_num(within)),
        group_auc=group_auc,
        compared=[code for code in np.unique(group).tolist() if code < groups - 1],
        reference=grouping.names.index(grouping.reference) if grouping.reference in grouping.names else None,
    )
