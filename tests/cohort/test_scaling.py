import numpy as np
import pytest

from fairrefuse.cohort.scaling import Scaler


def test_one_huge_value_does_not_flatten_the_rest():
    values = np.append(np.random.default_rng(0).normal(size=999), 1e12)[:, None]
    scaled = Scaler.fit(values).transform(values)
    assert scaled[:-1].std() > 0.6
    assert scaled[-1, 0] == 6


def test_missing_cells_and_features_that_never_varied_become_zero():
    scaler = Scaler.fit(np.array([[1, 5, np.nan], [2, 5, np.nan], [3, 5, np.nan]]))
    assert scaler.transform(np.array([[np.nan, 9, 4]])).tolist() == [[0, 0, 0]]
    assert scaler.transform(np.array([[3.0, 5, 0]]))[0, 0] == pytest.approx(1.5**0.5)


def test_a_box_that_is_ticked_or_empty_survives_as_a_gap_flag():
    values = np.array([[1.0, 0], [np.nan, 1], [np.nan, 2]])
    assert Scaler.fit(values).transform_with_gaps(values)[:, 2:].tolist() == [[0], [1], [1]]


def test_a_rare_flag_keeps_its_information():
    values = (np.arange(100) < 5)[:, None].astype(float)
    assert np.ptp(Scaler.fit(values).transform(values)) == pytest.approx(1 / (0.05 * 0.95) ** 0.5, rel=1e-4)


def test_nothing_is_kept_of_a_feature_that_few_people_have():
    people = np.arange(600) // 10
    flags = np.column_stack([people < 4, people < 5, people >= 1]).astype(float)
    values = np.column_stack(
        [flags, np.where(people == 7, 163.5, np.nan), np.where(people == 7, np.nan, people)]
    )
    scaler = Scaler.fit(values, people)
    assert (scaler.gain > 0).tolist() == [False, True, False, False, True]
    assert scaler.median[3] == 0
    assert 4 not in scaler.gappy
