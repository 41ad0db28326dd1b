"""What was rewritten for speed gives what torch's own parts give."""

import numpy as np
import pytest
import torch
from fits import ENCODER, make_fit

from fairrefuse.networks.encoders.layers.kernels import Dropout
from fairrefuse.networks.training import device
from fairrefuse.networks.training.adam import Adam
from fairrefuse.networks.training.fitting import train_to_end


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_independently_and_keeps_the_mean(rate):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        values = Dropout(rate)(torch.ones(100_000, 4)).numpy()
    assert (values == 0).mean(axis=0) == pytest.approx([rate] * 4, abs=0.006)
    assert values.max() == pytest.approx(1 / (1 - rate), rel=1e-3)
    assert np.corrcoef(values.T) == pytest.approx(np.eye(4), abs=0.015)


def test_adam_takes_torchs_steps():
    ours, theirs = (torch.nn.Parameter(torch.linspace(-1, 1, 6)) for _ in range(2))
    optimiser, oracle = Adam([ours], 0.1), torch.optim.Adam([theirs], 0.1)
    for _ in range(5):
        oracle.zero_grad()
        (ours**3 + theirs**3).sum().backward()
        optimiser.step()
        oracle.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("has_instructions", [True, False])
def test_bfloat16_rounds_differently_or_gives_way_to_float32(has_instructions, monkeypatch):
    monkeypatch.setattr(device, "has_bfloat16", lambda _: has_instructions)
    exact, narrow = (train_to_end(make_fit(train={"precision": name})) for name in ("float32", "bfloat16"))
    assert narrow.curve == pytest.approx(exact.curve, abs=0.03)
    assert (narrow.curve != exact.curve).any() == has_instructions
    assert {weight.dtype for weight in narrow.weights.values()} == {np.dtype("float32")}


def test_the_place_of_dropout_matters_only_where_there_is_some():
    def curve(place, rate):
        return train_to_end(
            make_fit(epochs=1, encoder={**ENCODER, "dropout": rate, "dropout_at": place})
        ).curve

    assert curve("residuals", 0) == pytest.approx(curve("everywhere", 0), rel=1e-4)
    assert curve("residuals", 0.3) != pytest.approx(curve("everywhere", 0.3), rel=1e-4)
