import math

import pytest
import torch

from fairrefuse.networks.debiasing.cid import CID


@pytest.fixture
def cid():
    """Identity maps; prototypes (2, 0) and (0, 4); priors 3/4 and 1/4."""
    module = CID(width=2, groups=2)
    for linear in module.children():
        torch.nn.init.eye_(linear.weight)
    features = torch.tensor([[1.0, 0], [2, 0], [3, 0], [0, 4], [50, 50]])
    module.observe(features, torch.tensor([[1.0, 0], [1, 0], [1, 0], [0, 1], [0, 0]]))
    module.update()
    return module


def test_prototypes_are_group_means_and_an_unknown_group_counts_nowhere(cid):
    assert cid.prototypes.tolist() == [[2, 0], [0, 4]]
    assert cid.priors.tolist() == [0.75, 0.25]


def test_output_matches_a_hand_worked_case(cid):
    # phi . r / sqrt(2) is (ln 3, 0), so alpha = (3/4, 1/4) and R = 9/16 (2, 0) + 1/16 (0, 4).
    x = math.log(3) / math.sqrt(2)
    assert cid(torch.tensor([[x, 0]]))[0].tolist() == pytest.approx([x + 1.125, 0.25])


def test_an_update_replaces_the_prototypes_and_keeps_an_unseen_groups(cid):
    cid.observe(torch.tensor([[8.0, 8], [0, 0]]), torch.tensor([[0.25, 0], [0.75, 0]]))
    assert cid.prototypes.tolist() == [[2, 0], [0, 4]]
    cid.update()
    assert cid.prototypes.tolist() == [[2, 2], [0, 4]]


def test_prototypes_take_no_gradient_and_are_saved(cid):
    cid.observe(torch.ones(1, 2, requires_grad=True), torch.tensor([[1.0, 0]]))
    cid.update()
    assert not cid.prototypes.requires_grad
    assert {"prototypes", "priors"} <= set(cid.state_dict())
