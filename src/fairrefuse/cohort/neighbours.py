"""Nearest neighbours in bounded memory, and the consistency score built on them."""

import numpy as np

BLOCK_CELLS = 250_000  # of distances, which then stay in the cache
# Squared distances closer than this are ties, whatever rounding the matrix product brought.
TIE_DECIMALS = 8
BOUND_GROUPS = 64
NONE = -1
# An approximate neighbour is at most 1 + this times as far as the true one.
SLACK = 1.0


def nearest(
    queries: np.ndarray,
    bank: np.ndarray,
    k: int,
    *,
    query_people: np.ndarray | None = None,
    bank_people: np.ndarray | None = None,
) -> np.ndarray:
    """The k bank rows closest to each query, nearest first, as [query, k]; NONE pads a short list.

    With integer person codes, no sample of the query's own person is a neighbour. Ties go to
    the earlier bank row, so a query's answer does not depend on the other queries.
    """
    found = np.full((len(queries), k), NONE, dtype=np.int64)
    if len(bank) == 0:
        return found
    bank = bank.astype(np.float64)
    # One product gives |b|^2 - 2 q.b, which ranks as the distance does.
    extended_bank = np.vstack([-2 * bank.T, np.einsum("ij,ij->i", bank, bank)])
    people = np.empty(0) if bank_people is None else bank_people
    order, sorted_people = np.argsort(people), np.sort(people)
    block_rows = max(16, BLOCK_CELLS // len(bank))
    for start in range(0, len(queries), block_rows):
        block = slice(start, start + block_rows)
        points = queries[block]
        distances = np.column_stack([points, np.ones(len(points))]) @ extended_bank
        if query_people is not None:
            own, places = _equal_pairs(query_people[block], sorted_people)
            distances[own, order[places]] = np.inf
        _fill_with_smallest(found[block], distances)
    return found


def _equal_pairs(values: np.ndarray, ascending: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places in both arrays of every pair of equal entries."""
    first, last = np.searchsorted(ascending, values), np.searchsorted(ascending, values, "right")
    places = np.repeat(np.arange(len(values)), last - first)
    return places, first[places] + np.arange(len(places)) - np.searchsorted(places, places)


def nearly_nearest(
    queries: np.ndarray,
    bank: np.ndarray,
    k: int,
    *,
    query_people: np.ndarray | None = None,
    bank_people: np.ndarray | None = None,
) -> np.ndarray:
    """`nearest`, approximately, by a k-d tree on the bank's principal axes.

    Trained embeddings vary along few axes, where a tree is fast. It gains little on other points.
    """
    from scipy.spatial import KDTree

    if len(bank) <= k or not len(queries):
        return nearest(queries, bank, k, query_people=query_people, bank_people=bank_people)
    axes = np.linalg.eigh(np.atleast_2d(np.cov(bank.T)))[1]
    own = 0 if bank_people is None else np.bincount(bank_people).max()
    ranks = range(1, min(k + own, len(bank)) + 1)
    found = KDTree(bank @ axes, leafsize=32).query(queries @ axes, ranks, eps=SLACK)[1]
    if query_people is not None and bank_people is not None:
        found[bank_people[found] == query_people[:, None]] = NONE
    return np.take_along_axis(found, np.argsort(found == NONE, axis=1, kind="stable")[:, :k], axis=1)


def _fill_with_smallest(found: np.ndarray, distances: np.ndarray) -> None:
    k, columns = found.shape[1], distances.shape[1]
    # The k-th smallest of some groups' minima bounds the k-th smallest of all, and leaves few to sort.
    groups = min(max(BOUND_GROUPS, 4 * k), columns)
    minima = distances[:, : columns - columns % groups].reshape(len(found), -1, groups).min(axis=1)
    kth = min(k, groups) - 1
    bound = np.minimum(np.partition(minima, kth, axis=1)[:, kth] + 10.0**-TIE_DECIMALS, np.finfo(float).max)
    row, column = np.divmod(np.flatnonzero(distances <= bound[:, None]), columns)
    order = np.lexsort((distances[row, column].round(TIE_DECIMALS), row))
    rank = np.arange(len(row)) - np.searchsorted(row, row)
    kept = rank < k
    found[row[kept], rank[kept]] = column[order][kept]


def neighbour_mean(values: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The mean of `values` over each row of `neighbours`; NaN for a row that has none."""
    real = neighbours != NONE
    totals = np.append(values, 0.0)[neighbours].sum(axis=1)
    return np.divide(totals, real.sum(axis=1), out=np.full(len(neighbours), np.nan), where=real.any(axis=1))


def consistency(predictions: np.ndarray, bank_predictions: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Eq. 2 and 7: 1 - |prediction - mean of the neighbours' predictions|. 1 is full agreement."""
    return 1 - np.abs(predictions - neighbour_mean(bank_predictions, neighbours))
