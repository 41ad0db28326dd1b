"""The multimodal baseline of Yoon et al. (2022), for any number of modalities."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from fairrefuse.config import EncoderSettings
from fairrefuse.networks.encoders.layers.kernels import Dropout, attend
from fairrefuse.networks.encoders.layers.packing import Batch, Grid, pad_index, send
from fairrefuse.networks.encoders.transformer import Layer

# Packed tokens, and how many of them each sample has.
Tokens = tuple[torch.Tensor, np.ndarray]


def concatenate(modalities: Sequence[Tokens]) -> tuple[torch.Tensor, Grid]:
    """Each sample's tokens of all the modalities, one after the other."""
    tokens = torch.cat([packed[: counts.sum()] for packed, counts in modalities])
    owners = np.concatenate([np.repeat(np.arange(len(counts)), counts) for _, counts in modalities])
    grid = Grid.of(np.sum([counts for _, counts in modalities], axis=0), tokens.device, whole=True)
    return tokens.index_select(0, send(pad_index(owners.argsort(kind="stable")), tokens.device)), grid


class CrossAttention(nn.Module):
    """One modality's tokens attend to those of the others."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.query = nn.Sequential(nn.LayerNorm(settings.width), nn.Linear(settings.width, settings.width))
        self.key_value = nn.Sequential(
            nn.LayerNorm(settings.width), nn.Linear(settings.width, 2 * settings.width)
        )
        self.out = nn.Sequential(nn.Linear(settings.width, settings.width), Dropout(settings.dropout))

    def forward(self, own: Tokens, others: Sequence[Tokens]) -> Tokens:
        if not others:
            return own
        tokens, grid = concatenate([own])
        counts = grid.counts
        context, context_grid = concatenate(others)
        (query,), (key_value,) = grid.spread(self.query(tokens)), context_grid.spread(self.key_value(context))
        key, value = key_value.chunk(2, dim=2)
        mixed = grid.pack([attend(query, key, value, context_grid.masks[0], self.heads)])
        has_context = send(pad_index(np.repeat(context_grid.counts > 0, counts))[:, None], tokens.device)
        return tokens + self.out(mixed) * has_context, counts


class CrossAttentionEncoder(nn.Module):
    """An encoder per modality, cross-attention every way, concatenation, and one more layer."""

    def __init__(self, encoders: Sequence[nn.Module], settings: EncoderSettings) -> None:
        super().__init__()
        self.encoders = nn.ModuleList(encoders)
        self.crossings = nn.ModuleList(CrossAttention(settings) for _ in encoders)
        self.last_layer = Layer(settings)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, *batches: Batch) -> torch.Tensor:
        """phi(x), as [sample, width]."""
        alone = {
            index: (encoder.tokens(batch), batch.counts)  # type: ignore[operator]
            for index, (encoder, batch) in enumerate(zip(self.encoders, batches, strict=True))
            if batch.counts.any()
        }
        crossed = [
            self.crossings[index](own, [tokens for other, tokens in alone.items() if other != index])
            for index, own in alone.items()
        ]
        return self.norm(self.last_layer.pooled(*concatenate(crossed)))
