"""bfloat16 arithmetic, also on a CPU that has no instructions for it."""

import timeit
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from fairrefuse.config import EncoderSettings
from fairrefuse.networks.encoders.layers.kernels import Linear, cpu_features
from fairrefuse.networks.training.device import torch_session

_PRODUCTS = (torch.ops.aten.mm.default, torch.ops.aten.addmm.default, torch.ops.aten.bmm.default)


def has_bfloat16(device: torch.device) -> bool:
    features = cpu_features()
    return device.type == "cuda" or any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def narrowed(device: torch.device, precision: str) -> torch.autocast:
    """For the encoder's forward pass alone: weights, heads and losses stay float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


def products_for(device: torch.device, precision: str) -> AbstractContextManager[Any]:
    """Without the instructions, torch's own bfloat16 products are 100 times slower than float32's."""
    return _WidenedProducts() if precision == "bfloat16" and not has_bfloat16(device) else nullcontext()


def bfloat16_cost(settings: EncoderSettings, threads: int) -> float:
    """The time of a feed-forward layer's training step in bfloat16, over its time in float32."""
    with torch_session(threads) as device:
        sizes = (settings.width, settings.feed_forward)
        layer = torch.nn.Sequential(Linear(*sizes), torch.nn.ReLU(), Linear(*sizes[::-1])).to(device)
        tokens = torch.randn(1024, settings.width, device=device, requires_grad=True)

        def step(precision: str) -> None:
            with products_for(device, precision):
                with narrowed(device, precision):
                    total = layer(tokens).float().sum()
                total.backward()
            total.item()  # waits for a GPU

        def seconds(precision: str) -> float:
            return min(timeit.repeat(lambda: step(precision), repeat=7, number=1))

        return seconds("bfloat16") / seconds("float32")


class _WidenedProducts(TorchDispatchMode):
    """Sums in float32 and rounds the result, as the instructions do."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _PRODUCTS and args[0].dtype == torch.bfloat16:
            return func(*(matrix.float() for matrix in args), **(kwargs or {})).bfloat16()
        return func(*args, **(kwargs or {}))
