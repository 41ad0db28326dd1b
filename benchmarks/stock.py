"""The baseline: D-Vlog's encoder as public implementations write it, trained on zero-padded batches."""

import copy
from collections.abc import Iterable

import numpy as np
import torch
from torch import nn

from fairrefuse.cohort.scaling import Scaler
from fairrefuse.config import EncoderSettings
from fairrefuse.networks.encoders.transformer import conv_channels, sinusoids
from fairrefuse.networks.training.device import chosen_device
from fairrefuse.networks.training.fitting import Fit

FRAMES = 596


class StockModel(nn.Module):
    def __init__(self, features: int, settings: EncoderSettings) -> None:
        super().__init__()
        width, dropout = settings.width, settings.dropout
        channels = conv_channels(features, width)
        self.convolutions = nn.Sequential(
            nn.Conv1d(features, channels, 4, 2, 1),
            nn.ReLU(),
            nn.Conv1d(channels, channels, 4, 2, 1),
            nn.ReLU(),
        )
        self.widen = nn.Linear(channels, width)
        self.register_buffer("positions", sinusoids(FRAMES // 4, width))
        self.layer = nn.TransformerEncoderLayer(
            width, settings.heads, settings.feed_forward, dropout, batch_first=True
        )
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, 2))

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        tokens = self.widen(self.convolutions(frames.mT).mT) + self.positions
        return self.head(self.layer(tokens).mean(dim=1))


def pad(sequences: Iterable[np.ndarray], scaler: Scaler) -> torch.Tensor:
    """Scaled as ours are, so that only the model and its training differ."""
    cut = (scaler.transform(it[:FRAMES]) for it in sequences)
    return torch.from_numpy(np.stack([np.pad(it, ((0, FRAMES - len(it)), (0, 0))) for it in cut]))


class StockTrainer:
    """With the size, learning rate and seed of `fit`, on its first `count` people."""

    def __init__(self, frames: torch.Tensor, fit: Fit, count: int) -> None:
        torch.manual_seed(fit.run.seed)
        self.device = chosen_device()
        self.frames, self.labels = frames[:count], torch.tensor(fit.fold.labels[:count])
        self.batch_size = fit.params.batch_size
        self.model = StockModel(frames.shape[2], fit.params.encoder).to(self.device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), fit.params.lr)

    def run_epoch(self) -> None:
        self.model.train()
        for rows in torch.randperm(len(self.frames)).split(self.batch_size):
            logits = self.model(self.frames[rows].to(self.device))
            loss = nn.functional.cross_entropy(logits, self.labels[rows].to(self.device))
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            loss.item()

    def snapshot(self) -> StockModel:
        return copy.deepcopy(self.model)


@torch.no_grad()
def logits_of(model: StockModel, frames: torch.Tensor) -> np.ndarray:
    model.eval()
    batches = [model(batch.to(model.positions.device)).diff(dim=1)[:, 0] for batch in frames.split(8)]
    return torch.cat(batches).cpu().numpy()
