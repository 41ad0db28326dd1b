"""Extremely randomised trees, which find the steps and interactions that a linear model misses.

Cuts are drawn at random, so none is a person's value, and a leaf is the mean of 10 people or more.
"""

from typing import Any

import numpy as np

from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.disclosure import FEWEST_IN_A_GROUP
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.expert import Tune
from fairrefuse.fusion.plus.inputs import Inputs

# In each round the people are dealt into parts, and one tree is grown without each part.
PARTS = 5
# A large cohort's trees agree more, so it needs fewer rounds: this many rows in all, within these bounds.
ROWS_IN_ALL, FEWEST_ROUNDS, MOST_ROUNDS = 48_000, 12, 32
# A cut is the best among this share of the columns, within these bounds.
COLUMN_SHARE, FEWEST_COLUMNS, MOST_COLUMNS = 1 / 3, 3, 60
# These bound the time and the model's size in a large cohort.
MOST_LEAVES, MOST_ROWS = 250, 10_000
LEAF = -1
SCORED_TOGETHER = 5000

HOLDS_ROWS = False


def prepare(inputs: Inputs, outcome: np.ndarray, targets: Targets) -> Tune:
    # Imported here, as scoring needs only the stored arrays.
    from sklearn.tree import ExtraTreeRegressor

    columns, random = np.ascontiguousarray(inputs.columns, dtype=np.float32), np.random.default_rng(0)
    # A tree is grown a column at a time, and scores a row at a time.
    by_column, cuts = np.asfortranarray(columns), np.random.RandomState(0)
    # People are numbered by their first row, so that the trees do not depend on what they are called.
    _, first, person = np.unique(targets.people, return_index=True, return_inverse=True)
    person, people = first.argsort().argsort()[person], len(first)
    # One person's rows weigh 1 at most, so that a leaf's weight bounds its number of people from below.
    weights = targets.shares / np.maximum(np.bincount(person, targets.shares), 1)[person]
    tried = int(min(np.clip(COLUMN_SHARE * columns.shape[1], FEWEST_COLUMNS, MOST_COLUMNS), columns.shape[1]))
    trees, held_out = [], np.zeros(len(columns))
    rounds = int(np.clip(ROWS_IN_ALL // len(columns), FEWEST_ROUNDS, MOST_ROUNDS))
    for _ in range(rounds):
        parts = (random.permutation(people) % PARTS)[person]
        for part in np.unique(parts):
            rows = random.permutation(np.flatnonzero(parts != part))[:MOST_ROWS]
            smallest = max(FEWEST_IN_A_GROUP / max(weights[rows].sum(), 1e-9), 1 / MOST_LEAVES)
            if smallest > 0.5:
                continue
            tree = ExtraTreeRegressor(
                min_weight_fraction_leaf=smallest, max_features=tried, random_state=cuts
            )
            centred = outcome - np.average(outcome[rows], weights=weights[rows])
            tree.fit(by_column, centred, np.bincount(rows, weights[rows], len(weights)), check_input=False)
            held_out[parts == part] += tree.predict(columns[parts == part], check_input=False) / rounds
            trees.append(tree.tree_)
    state = _as_arrays(trees)
    return lambda rows: (state, held_out[:, None])


def score(state: Arrays, inputs: Inputs) -> np.ndarray:
    scores = np.zeros(len(inputs.columns))
    for start in range(0, len(scores), SCORED_TOGETHER):
        block = slice(start, start + SCORED_TOGETHER)
        scores[block] = _leaf_values(state, inputs.columns[block]).sum(axis=1) / max(len(state["roots"]), 1)
    return scores


def _as_arrays(trees: list[Any]) -> Arrays:
    """All trees' nodes in one list. A node's left child follows it, as the trees grow depth first."""
    roots = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
    nodes = {"column": [np.empty(0)], "right": [np.empty(0)], "value": [np.empty(0)]}
    for root, tree in zip(roots, trees, strict=True):
        is_leaf = tree.children_left < 0
        nodes["column"].append(np.where(is_leaf, LEAF, tree.feature))
        nodes["right"].append(root + tree.children_right)
        nodes["value"].append(np.where(is_leaf, tree.value.ravel(), tree.threshold))  # or the cut
    types = {"column": np.int32, "right": np.int32, "value": np.float32}
    return {"roots": roots} | {name: np.concatenate(nodes[name]).astype(kind) for name, kind in types.items()}


def _leaf_values(state: Arrays, columns: np.ndarray) -> np.ndarray:
    """[row, tree]. All rows descend all trees together, a level at a time."""
    trees, cells = len(state["roots"]), columns.ravel()
    nodes = np.tile(state["roots"], len(columns))
    moving, at = np.arange(len(nodes)), nodes.copy()
    row_starts = moving // max(trees, 1) * columns.shape[1]
    while len(moving):
        nodes[moving], column = at, state["column"].take(at)
        inner = np.flatnonzero(column != LEAF)
        moving, at, row_starts = moving.take(inner), at.take(inner), row_starts.take(inner)
        goes_left = cells.take(row_starts + column.take(inner)) <= state["value"].take(at)
        at = np.where(goes_left, at + 1, state["right"].take(at))
    return state["value"][nodes].reshape(len(columns), trees).astype(np.float64)
