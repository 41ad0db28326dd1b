import numpy as np
import pytest

from fairrefuse.cohort.fold import Fold
from fairrefuse.networks.embedded import Embedded
from fairrefuse.steps.probe import probe_groups


def probe(groups, names, test_values):
    """Two people train. The first has two samples, and the embeddings are -1, -1 and 2."""
    size = 3 + len(test_values)
    fold = Fold(
        sample_ids=[f"s{row}" for row in range(size)],
        people=np.r_[0, np.arange(size - 1)],
        labels=np.zeros(size, dtype=int),
        groups=np.array(groups + [-1] * len(test_values)),
        group_names=names,
        split=np.array(["train"] * 3 + ["test"] * len(test_values)),
        part=np.ones(size, dtype=int),
    )
    embedded = Embedded(np.zeros(size), np.array([-1.0, -1, 2, *test_values])[:, None], None)
    return [table["score"].tolist() for table in probe_groups(embedded, fold)]


def test_the_probe_matches_a_ridge_regression_worked_by_hand():
    # The mean over people is 0.5 and the variance is 2, so the slope is (1.5 / 2) / (4.5 / 2 + 1) = 3/13.
    first, second = probe([0, 0, 1], ("a", "b"), [0.5, 13.5])
    assert (first, second) == (pytest.approx([0, -3]), pytest.approx([0, 3]))


def test_the_probe_copes_with_one_group_and_with_no_test_people():
    assert probe([0, 0, 0], ("a",), [4.0]) == [pytest.approx([0])]
    assert probe([0, 0, 1], ("a", "b"), []) == [[], []]
