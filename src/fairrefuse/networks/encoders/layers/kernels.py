"""The operations that dominate a step, in the forms that a CPU runs fastest."""

from functools import cache
from typing import Any

import torch
from torch import nn
from torch.nn import functional

_DRAW_LEVELS = 2**16
# Below this many weights, converting a matrix for oneDNN costs more than its product saves.
_LARGE_WEIGHTS = 2**15


@cache
def cpu_features() -> dict[str, Any]:
    """Empty under an older torch, which does not tell."""
    return dict(getattr(torch.cpu, "get_capabilities", dict)())


class Linear(nn.Linear):
    """On an AMD CPU with AVX-512, oneDNN multiplies float32 twice as fast as MKL, which torch would call."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if (
            self.weight.numel() >= _LARGE_WEIGHTS
            and values.is_cpu
            and values.dtype == torch.float32
            and not torch.is_autocast_enabled("cpu")
            and _onednn_is_faster()
        ):
            return functional.linear(values.to_mkldnn(), self.weight, self.bias).to_dense()
        return super().forward(values)


@cache
def _onednn_is_faster() -> bool:
    # FAIRREFUSE_PORTABLE lowers the capability to AVX2.
    wide = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return wide and "AMD" in cpu_features().get("cpu_name", "")


class Dropout(nn.Dropout):
    """Dropout that cuts each 64-bit random number into four draws, as drawing costs more than dropping."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        if not self.training or self.p == 0 or values.is_cuda:
            return super().forward(values)
        dropped = min(round(self.p * _DRAW_LEVELS), _DRAW_LEVELS - 1)
        words = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = words.view(torch.int16)[: values.numel()].view(values.shape) >= dropped - _DRAW_LEVELS // 2
        return values * kept.to(values.dtype).mul_(_DRAW_LEVELS / (_DRAW_LEVELS - dropped))


class HalvingConvolution(Linear):
    """Kernel 4, stride 2 and padding 1 over [frame, feature], as one matrix product.

    A library convolution is compiled anew for each length, and packed batches all differ in length.
    """

    def __init__(self, features: int, channels: int) -> None:
        super().__init__(4 * features, channels)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        pairs = functional.pad(frames, (0, 0, 1, 1)).view(-1, 2 * frames.shape[1])
        return super().forward(torch.cat([pairs[:-1], pairs[1:]], dim=1))


def attend(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: torch.Tensor,
    heads: int,
    dropout: Dropout | None = None,
) -> torch.Tensor:
    """Multi-head attention on [sample, token, width]; `mask` is [sample, key], added to the scores."""
    query, key, value = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in (query, key, value))
    mask = mask[:, None, None].to(query.dtype)
    if query.is_cuda:
        rate = dropout.p if dropout and dropout.training else 0.0
        mixed = functional.scaled_dot_product_attention(query, key, value, mask, rate)
    else:
        # At a few hundred tokens, plain products beat the CPU's fused kernel.
        weights = ((query * query.shape[3] ** -0.5) @ key.mT).add_(mask).softmax(dim=3)
        mixed = (dropout(weights) if dropout else weights) @ value
    return mixed.transpose(1, 2).flatten(2)
