import numpy as np
import pandas as pd
import pytest
from assessment.tables import drawn, measure
from sklearn.neighbors import NearestNeighbors

from fairrefuse.assessment.consistency import input_neighbours
from fairrefuse.cohort.scaling import Scaler

LINE = np.array([[0.0], [1.0], [2.5], [10.0]])


def consistency(table, means, k):
    return measure(table, neighbours=input_neighbours(table, means, k))["consistency"]


def test_a_hand_worked_line_of_people():
    found = consistency(drawn(4).assign(prediction=[1, 1, 0, 1]), [LINE], 1)
    assert (found["value"], found["chance"], found["above_chance"]) == pytest.approx((0.5, 0.625, -1 / 3))


def test_a_persons_other_samples_are_never_neighbours():
    table = drawn(4).assign(prediction=[1, 1, 0, 0], person_id=list("ppqr"))
    assert consistency(table, [LINE], 1)["value"] == 0.25
    assert consistency(table.assign(person_id="p"), [LINE], 1)["reason"] == "it needs two people at least"


def test_it_matches_scikit_learns_neighbours_over_two_modalities_in_any_row_order():
    table = drawn().sample(frac=1, random_state=0)
    means = [np.random.default_rng(width).normal(size=(300, width)) * width for width in (2, 50)]
    points = np.hstack([Scaler.fit(part).transform(part) for part in means])
    near = NearestNeighbors(n_neighbors=5).fit(points).kneighbors(return_distance=False)
    predicted = table["prediction"].to_numpy()
    found = consistency(table, means, 5)
    assert found["value"] == pytest.approx(1 - np.abs(predicted - predicted[near].mean(axis=1)).mean())
    assert found["low"] < found["chance"] < found["high"]


def test_a_constant_predictor_scores_one_and_no_better_than_chance():
    found = consistency(drawn(4).assign(prediction=1), [LINE], 10)
    assert (found["value"], found["chance"], found["above_chance"]) == (1, 1, None)


def test_folds_that_disagree_on_a_sample_each_count_half():
    once = drawn(2).assign(prediction=1)
    table = pd.concat([once, once[:1].assign(fold=1, prediction=0)])
    assert measure(table, neighbours=input_neighbours(once, [LINE[:2]], 1))["consistency"]["value"] == 0.5
