"""Samples under different people's ids that are copies of one another: exact, rounded or nearly alike."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from fairrefuse.base.wording import count
from fairrefuse.cohort.account import Account
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.scan import Scan

KIND = "duplicates"
# More people than this with the very same values did nothing, or their extraction failed.
_MOST_COPIES = 6
_NEIGHBOURS, _FEWEST_SAMPLES = 40, 30
# A sample's copies are under this share of the distance to its next neighbour.
_LARGEST_RATIO = 0.5
_FALSE_ALARMS = 0.001  # expected in a whole cohort
_DIMENSIONS, _MOST_FEATURES = 128, 1024
_ALL_PAIRS_UP_TO, _BLOCK = 6000, 1000
_ROWS_AT_ONCE = 64  # their distances stay in the cache


def join_copies(scan: Scan, accept: Collection[str], account: Account) -> pd.Series:
    """The `person_id` of each listed sample, with one id for people whose samples copy one another."""
    pairs = [pair for name in scan.pooled for pair in _copies_in(name, scan, account)]
    people = scan.listed["person_id"]
    if not pairs:
        return people
    copies = scan.samples["sample_id"][np.unique(pairs)]
    found = (
        f"Some samples under different people's ids are copies, or nearly so: {count(len(copies), 'sample')}."
    )
    if KIND in accept:
        message = f"{found} They count as different people, at the user's request."
        account.overridden(KIND, message, "reading.accept")
        return people
    account.use("sample", len(copies), "copies, which count as one person", "reading.accept")
    account.warn(
        KIND,
        f"{found} Each set counts as one person, and stays on one side of every split. "
        f"If they are different people, list {KIND} in `reading.accept` (--accept).",
        copies,
    )
    codes, names = pd.factorize(scan.samples["person_id"], sort=True)
    joined = pd.Series(names[_components(codes[np.array(pairs)], len(names))], index=names)
    return people.map(joined).fillna(people)


def _copies_in(name: str, scan: Scan, account: Account) -> list[tuple[int, int]]:
    """Pairs of rows. One person's samples share a group and, if they are identical, a label."""
    samples, pooled = scan.samples, scan.pooled[name]
    people, digests = pd.factorize(samples["person_id"])[0], scan.stats[name]["digest"]
    rows = pd.Series(np.arange(len(samples)))
    first = rows.groupby(digests).transform("min").dropna().astype(int)
    edges = np.array([*first[first != first.index].items(), *_close_pairs(pooled, people)], dtype=int)
    component = pd.Series(_components(edges.reshape(-1, 2), len(samples)))
    shared = samples.groupby(component)["person_id"].transform("nunique") > 1
    if not shared.any():
        return []
    values = pd.util.hash_pandas_object(pd.DataFrame(pooled.means), index=False)
    sets = samples.assign(values=values)[shared].groupby(component)[["person_id", "group", "label", "values"]]
    distinct = sets.nunique()
    identical = distinct["values"] == 1
    one_person = (distinct["group"] <= 1) & ~(
        identical & ((distinct["label"] > 1) | (distinct["person_id"] > _MOST_COPIES))
    )
    # Where most sets are mixed, as with features of a neighbourhood, the others agree by chance.
    if (~one_person).sum() >= 3 and one_person.mean() < 0.6:
        one_person[:] = False
    if same := samples["sample_id"][component.isin(distinct.index[identical & ~one_person])].tolist():
        account.warn(
            "shared_values",
            f"Different people have the very same {name} values: {count(len(same), 'sample')}. That looks "
            "like no activity, or a failed extraction. They stay in the study as they are.",
            same,
        )
    return list(component[component.isin(distinct.index[one_person])].items())


def _components(edges: np.ndarray, size: int) -> np.ndarray:
    """For each node, the lowest node that it is connected to."""
    lowest = np.arange(size)
    while (lowest[edges[:, 0]] != lowest[edges[:, 1]]).any():
        np.minimum.at(lowest, edges.ravel(), lowest[edges].min(axis=1).repeat(2))
        lowest = lowest[lowest]
    return lowest


def _close_pairs(pooled: Pooled, people: np.ndarray) -> Iterator[tuple[int, int]]:
    rows = np.flatnonzero(pooled.present)
    if len(rows) < _FEWEST_SAMPLES:
        return
    points, blur = _rank_points(np.hstack([pooled.means[:, :_MOST_FEATURES], pooled.summaries])[rows])
    # Copies lie close along any axis, so a large cohort is compared in blocks along one.
    blocks = 1 if len(rows) <= _ALL_PAIRS_UP_TO else len(rows) // _BLOCK
    for block in np.array_split(np.argsort(points.sum(axis=1), kind="stable"), blocks):
        for one, other in _isolated_pairs(points[block], blur[block], people[rows[block]], len(rows)):
            yield rows[block[one]], rows[block[other]]


def _rank_points(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each sample as its features' ranks, and the squared distance that its ties and empty cells may hide.

    Two people with the usual answers are equal without being copies, and the second figure says so.
    """
    values = values[:, :: -(-values.shape[1] // max(_DIMENSIONS // 4, 4_000_000 // len(values)))]
    ranks: np.ndarray = np.full(values.shape, 0.5, dtype=np.float32)
    blur = np.zeros(len(values), dtype=np.float32)
    for index, column in enumerate(values.T):
        distinct, own, counts = np.unique(column, return_inverse=True, return_counts=True)
        known = np.isfinite(distinct)
        if known.sum() > 1:
            shares = counts / counts[known].sum()
            ranks[:, index] = np.where(known, np.cumsum(shares) - shares / 2, 0.5)[own]
            blur += np.where(known, shares**2, counts / len(values))[own] / 6
    ranks -= 0.5
    if ranks.shape[1] > _DIMENSIONS:
        axes = np.random.default_rng(0).normal(size=(ranks.shape[1], _DIMENSIONS)) / np.sqrt(_DIMENSIONS)
        ranks = ranks @ axes.astype(np.float32)
    return ranks, blur


def _isolated_pairs(
    points: np.ndarray, blur: np.ndarray, people: np.ndarray, cohort_size: int
) -> list[tuple[int, int]]:
    """Samples that are each other's neighbours, with a gap beyond them that chance cannot explain.

    Among points spread over D dimensions, the chance that one neighbour is under r times as far
    as the next is r ** D.
    """
    neighbours = min(_NEIGHBOURS, len(points) - np.bincount(people).max())
    if neighbours < _FEWEST_SAMPLES // 2:
        return []
    norms, nearest, distances = (points**2).sum(axis=1), [], []
    for rows in np.array_split(np.arange(len(points)), -(-len(points) // _ROWS_AT_ONCE)):
        squares = -2 * points[rows] @ points.T
        squares += norms  # each row's own norm changes no ranking, so it is added to the nearest alone
        squares[people[rows, None] == people] = np.inf
        near = np.argpartition(squares, neighbours - 1, axis=1)[:, :neighbours]
        near = np.take_along_axis(near, np.take_along_axis(squares, near, 1).argsort(axis=1), 1)
        nearest.append(near)
        nearest_squares = np.maximum(np.take_along_axis(squares, near, 1) + norms[rows, None], 0)
        distances.append(np.sqrt(nearest_squares + blur[rows, None] + 1e-5))
    near, distance, half = np.vstack(nearest), np.vstack(distances), neighbours // 2
    dimensions = np.log(2) / max(float(np.log(distance[:, -1] / distance[:, half - 1]).mean()), 1e-3)
    largest = min(_LARGEST_RATIO, (_FALSE_ALARMS / cohort_size) ** (1 / dimensions))
    gaps = distance[:, :half] / distance[:, 1 : half + 1] < largest
    within = np.cumsum(gaps[:, ::-1], axis=1)[:, ::-1] > 0
    edges = set(zip(np.nonzero(within)[0].tolist(), near[:, :half][within].tolist(), strict=True))
    return sorted(edge for edge in edges if edge[::-1] in edges)
