"""The sequence encoder of Yoon et al. (2022), masked, on packed sequences."""

import torch
from torch import nn

from fairrefuse.config import EncoderSettings
from fairrefuse.networks.encoders.layers.kernels import Dropout, HalvingConvolution, Linear, attend
from fairrefuse.networks.encoders.layers.packing import FRAMES_PER_TOKEN, Grid, SequenceBatch

READS = ("sequences",)
FEWEST_CHANNELS = 32


def sinusoids(length: int, width: int) -> torch.Tensor:
    angles = torch.arange(length)[:, None] * 10_000.0 ** (-torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=2).flatten(1)


def conv_channels(features: int, width: int) -> int:
    return min(width, max(features, FEWEST_CHANNELS))


class Tokeniser(nn.Module):
    """Two convolutions (kernel 4, stride 2), a linear map and positions: a token per four frames."""

    position_codes: torch.Tensor

    def __init__(self, features: int, settings: EncoderSettings) -> None:
        super().__init__()
        channels = conv_channels(features, settings.width)
        self.first = HalvingConvolution(features, channels)
        self.second = HalvingConvolution(channels, channels)
        self.widen = Linear(channels, settings.width)
        codes = sinusoids(settings.max_frames // FRAMES_PER_TOKEN + 1, settings.width)
        self.register_buffer("position_codes", codes, persistent=False)

    def forward(self, batch: SequenceBatch) -> torch.Tensor:
        halved = (self.first(batch.frames) * batch.pairs).relu_()
        quartered = self.second(halved).index_select(0, batch.slots).relu_()
        return self.widen(quartered) + self.position_codes.index_select(0, batch.positions)


class Layer(nn.Module):
    """A pre-norm transformer layer."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.attention_norm = nn.LayerNorm(settings.width)
        self.query_key_value = Linear(settings.width, 3 * settings.width)
        self.attention_out = Linear(settings.width, settings.width)
        self.feed_norm = nn.LayerNorm(settings.width)
        self.feed_in = Linear(settings.width, settings.feed_forward)
        self.feed_out = Linear(settings.feed_forward, settings.width)
        self.dropout = Dropout(settings.dropout)
        self.inner_dropout = Dropout(settings.dropout if settings.dropout_at == "everywhere" else 0)

    def forward(self, tokens: torch.Tensor, grid: Grid) -> torch.Tensor:
        tokens, hidden = self._up_to_hidden(tokens, grid)
        return tokens + self.dropout(self.feed_out(hidden))

    def pooled(self, tokens: torch.Tensor, grid: Grid) -> torch.Tensor:
        """Each sample's mean output. A mean commutes with the last linear map, which is thus nearly free."""
        if self.training and self.inner_dropout.p:  # dropout between the map and the mean forbids that
            return grid.averaging @ self(tokens, grid)
        tokens, hidden = self._up_to_hidden(tokens, grid)
        return grid.averaging @ tokens + self.feed_out(grid.averaging @ hidden)

    def _up_to_hidden(self, tokens: torch.Tensor, grid: Grid) -> tuple[torch.Tensor, torch.Tensor]:
        blocks, mixed = grid.spread(self.query_key_value(self.attention_norm(tokens))), []
        for block, mask in zip(blocks, grid.masks, strict=True):
            query, key, value = block.chunk(3, dim=2)
            mixed.append(attend(query, key, value, mask, self.heads, self.inner_dropout))
        tokens = tokens + self.dropout(self.attention_out(grid.pack(mixed)))
        return tokens, self.inner_dropout(self.feed_in(self.feed_norm(tokens)).relu_())


class SequenceEncoder(nn.Module):
    def __init__(self, features: int, settings: EncoderSettings) -> None:
        super().__init__()
        self.tokeniser = Tokeniser(features, settings)
        self.layers = nn.ModuleList(Layer(settings) for _ in range(settings.layers - 1))
        self.last_layer = Layer(settings)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, batch: SequenceBatch) -> torch.Tensor:
        """phi(x), as [sample, width]."""
        return self.norm(self.last_layer.pooled(self._before_last_layer(batch), batch.grid))

    def tokens(self, batch: SequenceBatch) -> torch.Tensor:
        """The packed tokens, before any mean."""
        return self.norm(self.last_layer(self._before_last_layer(batch), batch.grid))

    def _before_last_layer(self, batch: SequenceBatch) -> torch.Tensor:
        tokens = self.tokeniser(batch)
        for layer in self.layers:
            tokens = layer(tokens, batch.grid)
        return tokens


Encoder = SequenceEncoder
