"""Folds that are drawn again for each seed."""

import numpy as np
import pandas as pd
import pytest

from fairrefuse.base import paths
from fairrefuse.base.storage import write_table
from fairrefuse.cohort.fold import load_runs
from fairrefuse.cohort.splits import make_splits, partitions_of


def cohort(people, positive, each=1):
    person = np.repeat(np.arange(people), each)
    ids = {
        "sample_id": [f"s{row}" for row in range(len(person))],
        "person_id": [f"p{code}" for code in person],
    }
    return pd.DataFrame({**ids, "label": (person < positive) * 1, "group": np.where(person % 2, "a", "b")})


def test_further_partitions_only_add_columns():
    samples = cohort(40, 15)
    once = make_splits(samples, folds=5, seed=0)
    assert make_splits(samples, folds=5, seed=0, partitions=3).drop(columns=["part_1", "part_2"]).equals(once)
    assert len(partitions_of(make_splits(samples, folds=0, seed=0, partitions=3))) == 1


def test_each_seed_tests_everyone_once_on_its_own_folds_with_no_person_on_two_sides(tmp_path):
    samples = cohort(40, 15, each=3)
    write_table(samples, tmp_path / paths.SAMPLES)
    write_table(make_splits(samples, folds=5, seed=0, partitions=3), tmp_path / paths.SPLITS)
    tested = {}
    for run, fold in load_runs([0, 1, 2, 3], tmp_path):
        assert pd.Series(fold.split).groupby(fold.people).nunique().max() == 1
        assert (fold.labels[fold.rows("test")] == -1).all()
        tested.setdefault(run.seed, []).append(tuple(fold.rows("test")))
    assert all(sorted(sum(folds, ())) == list(range(120)) for folds in tested.values())
    assert len({frozenset(tested[seed]) for seed in (0, 1, 2)}) == 3
    assert tested[3] == tested[0]


@pytest.mark.parametrize("positive", range(3, 10))
def test_twelve_people_have_both_labels_to_train_and_to_validate_in_every_fold(positive):
    samples = cohort(12, positive)
    for splits in partitions_of(make_splits(samples, folds=5, seed=0, partitions=5)):
        labels = splits.merge(samples).query("split != 'test'").groupby(["fold", "split"])["label"].nunique()
        assert labels.tolist() == [2] * 10
