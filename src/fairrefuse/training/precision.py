"""bfloat16 arithmetic, also on a CPU that has no instructions for it."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

_PRODUCTS = (torch.ops.aten.mm.default, torch.ops.aten.addmm.default, torch.ops.aten.bmm.default)


def has_bfloat16(device: torch.device) -> bool:
    features = torch.cpu.get_capabilities()
    return device.type == "cuda" or any(features.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def narrowed(device: torch.device, precision: str) -> torch.autocast:
    """For the encoder's forward pass alone: weights, heads and losses stay float32."""
    return torch.autocast(device.type, torch.bfloat16, enabled=precision == "bfloat16")


def products_for(device: torch.device, precision: str) -> AbstractContextManager[Any]:
    """Without the instructions, torch's own bfloat16 products are 100 times slower than float32's."""
    return _WidenedProducts() if precision == "bfloat16" and not has_bfloat16(device) else nullcontext()


class _WidenedProducts(TorchDispatchMode):
    """Sums in float32 and rounds the result, as the instructions do."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _PRODUCTS and args[0].dtype == torch.bfloat16:
            return func(*(matrix.float() for matrix in args), **(kwargs or {})).bfloat16()
        return func(*args, **(kwargs or {}))
