"""What each rival's variant changes in training."""

import math

import numpy as np
import pytest
import torch

from fairrefuse.cohort.fold import Targets
from fairrefuse.networks.debiasing.head import Head, StepTargets
from fairrefuse.networks.debiasing.variants import adversary, cid_shuffled, group_dro, reweighed


def targets_of(labels, groups, people=None):
    people = np.arange(len(labels)) if people is None else np.array(people)
    shares = 1 / np.bincount(people)[people]
    return Targets(np.array(labels), 1.0 * (np.array(groups)[:, None] == [0, 1]), people, shares, shares)


def as_tensors(targets):
    numbers = (targets.membership, targets.shares, targets.weights)
    return StepTargets(torch.tensor(targets.labels), *(torch.tensor(it).float() for it in numbers))


def test_reweighing_matches_a_hand_worked_case_and_skips_an_unknown_group():
    # P(y) is 1/2. With one more person at that rate, P(1 | group 0) = 3.5 / 5.
    targets = targets_of([1, 1, 1, 0, 1, 0, 0, 0, 1, 0], [0, 0, 0, 0, 1, 1, 1, 1, -1, -1])
    weights = reweighed.Variant(4, 2, 0).adjust(targets, None).weights
    assert weights == pytest.approx([5 / 7] * 3 + [5 / 3] * 2 + [5 / 7] * 3 + [1, 1])


def test_the_control_deals_whole_people_into_groups_of_the_same_sizes():
    people = np.repeat(np.arange(40), 3)
    targets = targets_of(people % 2, people // 30, people)
    groups = cid_shuffled.Variant(4, 2, 0).adjust(targets, np.random.default_rng(0)).groups.reshape(40, 3)
    assert (groups == groups[:, :1]).all()
    assert groups[:, 0].sum() == 10
    assert groups[30:, 0].sum() < 10


def test_group_dro_moves_weight_by_each_cells_loss():
    head, targets = group_dro.Variant(2, 2, 0), as_tensors(targets_of([0, 0, 1, 1], [0, 1, 0, 1]))
    head.classify = torch.nn.Identity()
    head.begin(None, targets)
    logits = torch.tensor([[0, 0], [0, 0], [0, 0], [math.log(7), 0]])
    assert head.loss(logits, targets).item() == pytest.approx(3 * math.log(2) + math.log(8))
    head.end_step()
    grown = np.array([2, 2, 2, 8]) ** group_dro.STEP_SIZE
    assert head.cell_weights.numpy() == pytest.approx(grown / grown.sum())


def test_the_encoder_gets_the_adversarys_gradient_reversed():
    head, targets = adversary.Variant(4, 2, 0), as_tensors(targets_of([0, 0, 1, 1], [0, 1, 0, 1]))
    features = torch.randn(4, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    guesses = head.adversary(torch.cat([features, targets.labels[:, None]], dim=1))
    guessing = torch.nn.functional.cross_entropy(guesses, torch.tensor([0, 1, 0, 1]), reduction="sum")
    (expected,) = torch.autograd.grad(Head.loss(head, features, targets) - guessing, features)
    (actual,) = torch.autograd.grad(head.loss(features, targets), features)
    torch.testing.assert_close(actual, expected)
