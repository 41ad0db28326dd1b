"""The choice of device, and what training leaves of the caller's torch settings."""

from unittest import mock

import pytest
import torch

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.networks.encoders.layers import kernels
from fairrefuse.networks.training.device import chosen_device, seed_torch


@pytest.fixture
def two_gpus():
    with mock.patch.multiple(
        torch.cuda, is_available=lambda: True, device_count=lambda: 2, current_device=int
    ):
        yield


@pytest.mark.parametrize(("setting", "device"), [("", "cuda:0"), ("cpu", "cpu"), ("cuda:1", "cuda:1")])
def test_the_user_chooses_the_device(two_gpus, monkeypatch, setting, device):
    monkeypatch.setenv("FAIRREFUSE_DEVICE", setting)
    assert chosen_device() == torch.device(device)


@pytest.mark.parametrize("setting", ["cuda:2", "gpu"])
def test_a_device_that_is_not_there_is_refused(two_gpus, monkeypatch, setting):
    monkeypatch.setenv("FAIRREFUSE_DEVICE", setting)
    with pytest.raises(FairReFuseError, match="choose from: cpu, cuda:0, cuda:1"):
        chosen_device()


@pytest.mark.parametrize(("device", "seeded"), [("cpu", 0), ("cuda:1", 1)])
def test_no_other_gpu_is_seeded(device, seeded):
    with (
        torch.random.fork_rng(devices=[]),
        mock.patch.multiple(torch.cuda, manual_seed=mock.DEFAULT, manual_seed_all=mock.DEFAULT) as calls,
    ):
        seed_torch(7, torch.device(device))
        assert torch.initial_seed() == 7
    assert (calls["manual_seed"].call_count, calls["manual_seed_all"].call_count) == (seeded, 0)


def test_a_cpu_without_bfloat16_is_told(study, capsys):
    study.set({"train.precision": "bfloat16", "epochs": 1}).stage("ingest")
    with mock.patch("fairrefuse.steps.train.has_bfloat16", return_value=False):
        study.stage("train", "audio", "plain")
    assert "no instructions for bfloat16, so it trains in float32" in capsys.readouterr().err


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
def test_onednn_gives_a_linear_layers_values_and_gradients():
    layer, values = kernels.Linear(256, 256), torch.randn(33, 256, requires_grad=True)
    results = []
    for faster in (True, False):
        with mock.patch.object(kernels, "_onednn_is_faster", return_value=faster):
            output = layer(values)
        results.append([output, *torch.autograd.grad(output.square().sum(), [values, *layer.parameters()])])
    assert results[0][0].grad_fn.name() != results[1][0].grad_fn.name()
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
