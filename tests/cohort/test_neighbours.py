import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestNeighbors

from fairrefuse.cohort import neighbours
from fairrefuse.cohort.neighbours import NONE, consistency, nearest

LINE = np.array([[0.0], [1.0], [3.0], [7.0]])


def test_consistency_matches_a_hand_worked_case():
    people, predictions = np.arange(4), np.array([1, 1, 0, 1])
    found = nearest(LINE, LINE, 2, query_people=people, bank_people=people)
    assert found.tolist() == [[1, 2], [0, 2], [1, 0], [2, 1]]
    assert consistency(predictions, predictions, found).tolist() == [0.5, 0.5, 0.0, 0.5]


def test_no_sample_of_the_same_person_is_a_neighbour():
    people = np.array([0, 0, 0, 1])
    found = nearest(LINE, LINE, 2, query_people=people, bank_people=people)
    assert found.tolist() == [[3, NONE], [3, NONE], [3, NONE], [2, 1]]
    predictions = np.array([1, 0, 0, 1])
    assert consistency(predictions, predictions, found).tolist() == [1, 0, 0, 0]


def test_ties_go_to_the_earlier_row():
    assert nearest(np.ones((1, 3)), np.full((50, 3), 0.1), 3).tolist() == [[0, 1, 2]]


@given(st.integers(0, 1000), st.integers(1, 12))
def test_blocked_search_matches_scikit_learn(seed, k):
    queries, bank = np.split(np.random.default_rng(seed).normal(size=(240, 5)), [40])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(neighbours, "BLOCK_CELLS", 1500)
        patch.setattr(neighbours, "BOUND_GROUPS", 16)
        found = nearest(queries, bank, k)
    assert (found == NearestNeighbors(n_neighbors=k).fit(bank).kneighbors(queries)[1]).all()


def test_the_approximate_search_keeps_its_bound_and_the_rule_on_people():
    random = np.random.default_rng(0)
    points, people = random.normal(size=(600, 3)) @ random.normal(size=(3, 16)), np.arange(600) // 4
    points += 0.05 * random.normal(size=points.shape) + 3 * random.normal(size=(150, 16))[people]
    exact, found = (
        search(points, points, 5, query_people=people, bank_people=people)
        for search in (nearest, neighbours.nearly_nearest)
    )
    assert (people[found] != people[:, None]).all()
    true, reached = (np.linalg.norm(points[it] - points[:, None], axis=2) for it in (exact, found))
    assert (reached <= (1 + neighbours.SLACK) * true).all()
    assert (exact == found).mean() > 0.8
