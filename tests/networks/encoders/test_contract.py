"""What every encoder is given, and what it must give."""

import numpy as np
import pytest
import torch
from fits import ENCODER, logits, make_fit

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.networks.encoders.layers.packing import SequenceBatch, lay_out
from fairrefuse.networks.training.fitting import train_to_end


@pytest.mark.parametrize("kind", ["sequences", "rows"])
@pytest.mark.parametrize("name", registry.entries("encoders"))
def test_it_learns_from_what_it_reads_and_refuses_the_rest(name, kind):
    fit = make_fit(sequence=kind == "sequences", epochs=8, encoder={**ENCODER, kind: name})
    if kind not in getattr(registry.load("encoders", name), "READS", [kind]):
        with pytest.raises(FairReFuseError, match=f"cannot read {kind}"):
            train_to_end(fit)
        return
    test = fit.fold.rows("test")
    assert np.mean((logits(fit, {0: train_to_end(fit)})[test] > 0) == test % 2) > 0.8


def test_a_padded_batch_has_each_frame_at_its_time():
    observed = np.zeros((2, 15), dtype=bool)
    observed[0, [0, 1, 14]] = observed[1, [5, 6]] = True
    frames = np.arange(1, 61, dtype=np.float32).reshape(2, 15, 2) * observed[..., None]
    clips, outlines = zip(
        lay_out(frames[0], observed[0]), lay_out(frames[1, :7], observed[1, :7]), strict=True
    )
    padded, mask = SequenceBatch.of([torch.tensor(clip) for clip in clips], outlines).padded()
    np.testing.assert_array_equal(padded, frames)
    np.testing.assert_array_equal(mask, observed)
