"""The reported consistency: do people with similar inputs get the same prediction?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.assessment.intervals import Z
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.cohort.neighbours import NONE, nearest
from fairrefuse.cohort.scaling import Scaler


@dataclass(frozen=True)
class Consistency(Estimate):
    chance: float | None = None  # 1 - 2q(1 - q): random predictions at the same positive rate q
    above_chance: float | None = None  # (value - chance) / (1 - chance)


def input_neighbours(samples: pd.DataFrame, means: Sequence[np.ndarray], k: int) -> pd.DataFrame:
    """Each sample's k nearest among `samples`, never of its own person, as positions in the sorted ids.

    `means` holds each modality's pooled inputs, row for row with `samples`. They are standardised
    on these samples alone, so no other split can move the metric.
    """
    position, sample_ids = pd.factorize(samples["sample_id"], sort=True)
    order = np.argsort(position)
    points = np.hstack([Scaler.fit(values[order]).transform(values[order]) for values in means])
    people = pd.factorize(samples["person_id"])[0][order]
    found = nearest(points, points, min(k, len(points)), query_people=people, bank_people=people)
    return pd.DataFrame(found, index=sample_ids)


def consistency(predictions: Predictions, neighbours: pd.DataFrame) -> Consistency:
    """Eq. 2: the mean of 1 - |prediction - mean of the neighbours' predictions|."""
    if not neighbours.index.equals(predictions.sample_ids):
        raise ValueError("the neighbours were found among other samples than the predictions hold")
    found = neighbours.to_numpy()
    source, rank = np.nonzero(found != NONE)
    if not len(source):
        return Consistency(reason="it needs two people at least")
    target = found[source, rank]
    share = 1 / np.bincount(source)[source] / len(found)
    person = np.empty(len(found), dtype=np.int64)
    person[predictions.sample] = predictions.person

    by_seed, chances = [], []
    for predicted in predictions.prediction:
        positive = np.bincount(predictions.sample, predictions.weight * predicted)
        agreement = positive[source] * positive[target] + (1 - positive[source]) * (1 - positive[target])
        value = np.average(agreement, weights=share)
        # A prediction moves its neighbours' scores too, so each pair counts against both its people.
        influence = np.bincount(person[np.r_[source, target]], np.tile(share * (agreement - value), 2))
        margin = Z * np.linalg.norm(influence)
        by_seed.append((value, max(value - margin, 0), min(value + margin, 1)))
        chances.append(1 - 2 * positive.mean() * (1 - positive.mean()))

    mean, chance = np.mean(by_seed, axis=0)[0], float(np.mean(chances))
    above = float((mean - chance) / (1 - chance)) if chance < 1 - 1e-12 else None
    return Consistency(**vars(Estimate.over_seeds(by_seed, "")), chance=chance, above_chance=above)
