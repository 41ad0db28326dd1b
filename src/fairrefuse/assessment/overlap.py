"""Whether a second cohort holds samples that a model was trained on, judged without ids."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree
from scipy.special import pdtrc
from sklearn.neighbors import NearestNeighbors

# Points this close, as a share of the training points' spread, differ only by rounding.
TOLERANCE = 1e-4
# Near misses within this many times the tolerance show how often points coincide in one dimension.
NEAR = 100
SIGNIFICANCE = 0.01
# Another population may give the commonest answers more often than the training people did.
CHANCE_MARGIN = 2
# Among this many measurements, a sample is a rounded copy if it lies this much nearer to a training sample
# than the closest 1% of those lie to each other.
FEWEST_MEASUREMENTS, ROUNDED = 5, 0.25


@dataclass(frozen=True)
class Matches:
    matched: np.ndarray  # [sample], whether it lies on a training sample
    by_chance: float  # how many would, were they all new people

    @property
    def suspicious(self) -> bool:
        found = int(self.matched.sum())
        return found > 0 and pdtrc(found - 1, CHANCE_MARGIN * self.by_chance) < SIGNIFICANCE


def match_training_samples(
    points: np.ndarray, training: np.ndarray, *, discrete: bool, embedded: bool = False
) -> Matches:
    """Both are [sample, dimension]. A row of NaN matches nothing.

    Two people can give the same answers to a questionnaire. The chance of that is the share of training
    samples that have a twin among the others (Good and Turing's estimate). It is 0 for measurements.
    If the features are `discrete`, one more twin is assumed, as a few people may have none by luck.
    Rounded copies count too, unless the points are `embedded`, which may crowd them onto a line.
    """
    present, matched = ~np.isnan(points).any(axis=1), np.zeros(len(points), dtype=bool)
    radius = TOLERANCE * float(np.linalg.norm(training.std(axis=0)))
    if not radius:
        return Matches(matched, 0.0)
    distinct, copies = np.unique(training, axis=0, return_counts=True)
    measurements = sum(len(np.unique(column)) > len(distinct) / 4 for column in distinct.T)
    if measurements >= FEWEST_MEASUREMENTS and not (discrete or embedded) and present.any():
        search = NearestNeighbors(algorithm="brute").fit(distinct.astype(np.float64))
        gaps = search.kneighbors(distinct[:: 1 + len(distinct) // 500], 2)[0][:, 1]
        radius = max(radius, ROUNDED * np.quantile(gaps, 0.01))
        matched[present] = search.kneighbors(points[present], 1)[0][:, 0] <= radius
        return Matches(matched, float(copies[copies > 1].sum() / len(training) * present.sum()))
    tree = KDTree(distinct)
    matched[present] = np.isfinite(tree.query(points[present], distance_upper_bound=radius)[0])
    gaps = np.where(copies > 1, 0, tree.query(distinct, [2], distance_upper_bound=NEAR * radius)[0][:, 0])
    twins = np.where(gaps <= radius, 1, np.isfinite(gaps) / NEAR) @ copies + discrete
    return Matches(matched, float(twins / len(training) * present.sum()))
