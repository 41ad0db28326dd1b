"""The sequence encoder of Yoon et al. (2022), masked, on packed sequences."""

import torch
from torch import nn
from torch.nn import functional

from fairrefuse.models.packing import FRAMES_PER_TOKEN, Batch
from fairrefuse.params.training import EncoderSettings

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
        self.first = nn.Conv1d(features, channels, kernel_size=4, stride=2, padding=1)
        self.second = nn.Conv1d(channels, channels, kernel_size=4, stride=2, padding=1)
        self.widen = nn.Linear(channels, settings.width)
        codes = sinusoids(settings.max_frames // FRAMES_PER_TOKEN + 1, settings.width)
        self.register_buffer("position_codes", codes, persistent=False)

    def forward(self, batch: Batch) -> torch.Tensor:
        halved = self.first(batch.frames.T).T.relu() * batch.pairs
        quartered = self.second(halved.T).T.index_select(0, batch.slots).relu()
        return self.widen(quartered) + self.position_codes[batch.positions]


class Layer(nn.Module):
    """A pre-norm transformer layer."""

    def __init__(self, settings: EncoderSettings) -> None:
        super().__init__()
        self.heads = settings.heads
        self.attention_norm = nn.LayerNorm(settings.width)
        self.query_key_value = nn.Linear(settings.width, 3 * settings.width)
        self.attention_out = nn.Linear(settings.width, settings.width)
        self.feed_norm = nn.LayerNorm(settings.width)
        self.feed_in = nn.Linear(settings.width, settings.feed_forward)
        self.feed_out = nn.Linear(settings.feed_forward, settings.width)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, tokens: torch.Tensor, batch: Batch) -> torch.Tensor:
        tokens, hidden = self._up_to_hidden(tokens, batch)
        return tokens + self.dropout(self.feed_out(hidden))

    def pooled(self, tokens: torch.Tensor, batch: Batch) -> torch.Tensor:
        """Each sample's mean output. A mean commutes with the last linear map, which is thus nearly free."""
        tokens, hidden = self._up_to_hidden(tokens, batch)
        return batch.averaging @ tokens + self.feed_out(batch.averaging @ hidden)

    def _up_to_hidden(self, tokens: torch.Tensor, batch: Batch) -> tuple[torch.Tensor, torch.Tensor]:
        grid = batch.to_grid(self.query_key_value(self.attention_norm(tokens)))
        # Each is [sample, head, token, width / heads].
        query, key, value = grid.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, batch.real[:, None, None])
        tokens = tokens + self.dropout(self.attention_out(batch.from_grid(mixed.transpose(1, 2).flatten(2))))
        return tokens, self.feed_in(self.feed_norm(tokens)).relu()


class SequenceEncoder(nn.Module):
    def __init__(self, features: int, settings: EncoderSettings) -> None:
        super().__init__()
        self.tokeniser = Tokeniser(features, settings)
        self.layers = nn.ModuleList(Layer(settings) for _ in range(settings.layers - 1))
        self.last_layer = Layer(settings)
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, batch: Batch) -> torch.Tensor:
        """phi(x), as [sample, width]."""
        return self.norm(self.last_layer.pooled(self._before_last_layer(batch), batch))

    def _before_last_layer(self, batch: Batch) -> torch.Tensor:
        tokens = self.tokeniser(batch)
        for layer in self.layers:
            tokens = layer(tokens, batch)
        return tokens
