import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairrefuse.config import EncoderSettings
from fairrefuse.networks.encoders.layers.packing import SequenceBatch, lay_out
from fairrefuse.networks.encoders.transformer import SequenceEncoder, sinusoids

SETTINGS = EncoderSettings(width=16, heads=2, layers=2, feed_forward=24, dropout=0)


@pytest.fixture(scope="module")
def encoder():
    torch.manual_seed(0)
    return SequenceEncoder(3, SETTINGS).eval()


def sequence(length, seed, masked=0.0):
    random = np.random.default_rng(seed)
    observed = random.random(length) >= masked
    observed[random.integers(length)] = True
    return (random.normal(size=(length, 3)) * observed[:, None]).astype(np.float32), observed


def encode(encoder, *sequences):
    frames, outlines = zip(*(lay_out(*it) for it in sequences), strict=True)
    return encoder(SequenceBatch.of([torch.from_numpy(it) for it in frames], outlines))


def convolve(ours, frames):
    kernel = ours.weight.unflatten(1, (4, -1)).mT
    return torch.nn.functional.conv1d(frames, kernel, ours.bias, stride=2, padding=1)


def stock_encoding(encoder, frames, observed):
    """The same weights through torch's own convolution and transformer layer, on one unpacked sequence."""
    tokeniser, seen = encoder.tokeniser, torch.from_numpy(observed)
    halved = convolve(tokeniser.first, torch.from_numpy(frames).T).relu() * seen.view(-1, 2).any(dim=1)
    tokens = tokeniser.widen(convolve(tokeniser.second, halved).T.relu())
    tokens = (tokens + sinusoids(len(tokens), 16))[seen.view(-1, 4).any(dim=1)]
    for ours in [*encoder.layers, encoder.last_layer]:
        stock = torch.nn.TransformerEncoderLayer(16, 2, 24, dropout=0, norm_first=True)
        stock.self_attn.in_proj_weight, stock.self_attn.in_proj_bias = ours.query_key_value.parameters()
        stock.self_attn.out_proj, stock.linear1, stock.linear2 = (
            ours.attention_out,
            ours.feed_in,
            ours.feed_out,
        )
        stock.norm1, stock.norm2 = ours.attention_norm, ours.feed_norm
        tokens = stock(tokens)
    return encoder.norm(tokens.mean(dim=0))


@pytest.mark.parametrize("masked", [0, 0.8])
def test_outputs_and_gradients_match_the_stock_layers(encoder, masked):
    sequences = [sequence(40, 1, masked), sequence(16, 2, masked)]
    ours = encode(encoder, *sequences)
    stock = torch.stack([stock_encoding(encoder, *it) for it in sequences])
    torch.testing.assert_close(ours, stock)
    gradients = [torch.autograd.grad(it.sin().sum(), list(encoder.parameters())) for it in (ours, stock)]
    torch.testing.assert_close(*gradients)


@given(st.lists(st.integers(1, 70), min_size=2, max_size=5), st.sampled_from([0, 0.3, 0.9]))
def test_batch_mates_do_not_change_an_embedding(encoder, lengths, masked):
    sequences = [sequence(length, seed, masked) for seed, length in enumerate(lengths)]
    torch.testing.assert_close(
        encode(encoder, *sequences), torch.cat([encode(encoder, it) for it in sequences])
    )


@given(st.integers(1, 30), st.integers(1, 30))
def test_padding_does_not_change_an_embedding(encoder, length, padding):
    frames, observed = sequence(length, 0)
    padded = np.pad(frames, ((0, padding), (0, 0))), np.pad(observed, (0, padding))
    torch.testing.assert_close(encode(encoder, padded), encode(encoder, (frames, observed)))


def test_every_observed_frame_counts(encoder):
    frames, observed = sequence(13, 0)
    for index in range(len(frames)):
        changed = frames.copy()
        changed[index] += 1
        assert not torch.allclose(encode(encoder, (changed, observed)), encode(encoder, (frames, observed)))
