"""Each invariant runs over every figure that `measure` returns, so a new one cannot be left out."""

import json

import numpy as np
import pandas as pd
import pytest
from assessment.tables import drawn, from_counts, leaves, measure

from fairrefuse.assessment.intervals import wilson
from fairrefuse.assessment.ratios import RATIOS


def assert_same(first, second, but=()):
    kept = [
        {path: leaf for path, leaf in leaves(measure(table)).items() if path[-1] not in but}
        for table in (first, second)
    ]
    assert kept[0] == pytest.approx(kept[1])


def test_row_order_changes_nothing():
    table = pd.concat([drawn(run=run, groups=("a", "b", "c")) for run in range(2)])
    assert measure(table) == measure(table.sample(frac=1, random_state=0))


def test_identical_seeds_are_not_more_people():
    table = drawn()
    assert_same(
        table, pd.concat(table.assign(seed=seed) for seed in range(3)), but=("seeds", "seed_min", "seed_max")
    )


def test_repeated_samples_are_not_more_people():
    table = drawn()
    assert_same(
        table,
        pd.concat(table.assign(sample_id=table["sample_id"] + take) for take in "xyz"),
        but=("samples",),
    )


def test_unequal_samples_per_person_shrink_n_below_the_people():
    table = from_counts(a=(3, 3, 0, 0)).assign(person_id=list("ppppqr"))
    recall = measure(table)["groups"]["a"]["recall"]
    assert (recall["low"], recall["high"]) == pytest.approx(wilson(0.5, 6**2 / (4**2 + 1 + 1)))


def test_twice_the_people_keep_every_value_and_narrow_every_interval():
    table = drawn()
    copies = table.assign(sample_id=table["sample_id"] + "x", person_id=table["person_id"] + "x")
    once, twice = leaves(measure(table)), leaves(measure(pd.concat([table, copies])))
    figures = [path[:-1] for path in once if path[-1] == "value"]
    assert len(figures) > 25
    for figure in figures:
        low, value, high = ((*figure, key) for key in ("low", "value", "high"))
        assert twice[value] == pytest.approx(once[value])
        assert once[low] < twice[low] < twice[value] < twice[high] < once[high]


@pytest.mark.parametrize("name", [*RATIOS, "base_rate_ratio"])
def test_swapping_the_reference_inverts_a_ratio(name):
    over_a, over_b = (measure(drawn(), reference=reference)[name] for reference in "ab")
    inverse = [1 / over_b[key] for key in ("value", "high", "low")]
    assert [over_a[key] for key in ("value", "low", "high")] == pytest.approx(inverse)


def test_tiny_tables_give_a_value_inside_its_interval_or_a_reason():
    for counts in np.random.default_rng(0).integers(0, 3, (100, 2, 4)) ** 2:
        if not counts.any():
            continue
        figures = measure(from_counts(a=counts[0], b=counts[1]))
        json.dumps(figures, allow_nan=False)
        found = leaves(figures)
        for figure in (path[:-1] for path in found if path[-1] == "value"):
            value, low, high, reason = (found[*figure, key] for key in ("value", "low", "high", "reason"))
            assert reason if value is None else low - 1e-9 <= value <= high + 1e-9
