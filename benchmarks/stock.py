"""The baseline: D-Vlog's encoder as public implementations write it, trained on zero-padded batches."""

import copy
from collections.abc import Iterable

import numpy as np
import torch
from torch import nn

from fairrefuse.core.scaling import Scaler
from fairrefuse.encoders.transformer import conv_channels, sinusoids

FRAMES, WIDTH, HEADS, FEED_FORWARD, DROPOUT, BATCH, LR = 596, 256, 8, 2048, 0.1, 32, 0.0002


class StockModel(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        channels = conv_channels(features, WIDTH)
        self.convolutions = nn.Sequential(
            nn.Conv1d(features, channels, 4, 2, 1),
            nn.ReLU(),
            nn.Conv1d(channels, channels, 4, 2, 1),
            nn.ReLU(),
        )
        self.widen = nn.Linear(channels, WIDTH)
        self.register_buffer("positions", sinusoids(FRAMES // 4, WIDTH))
        self.layer = nn.TransformerEncoderLayer(WIDTH, HEADS, FEED_FORWARD, DROPOUT, batch_first=True)
        self.head = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(WIDTH, 2))

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        tokens = self.widen(self.convolutions(frames.mT).mT) + self.positions
        return self.head(self.layer(tokens).mean(dim=1))


def pad(sequences: Iterable[np.ndarray], scaler: Scaler) -> torch.Tensor:
    """Scaled as ours are, so that only the model and its training differ."""
    cut = (scaler.transform(it[:FRAMES]) for it in sequences)
    return torch.from_numpy(np.stack([np.pad(it, ((0, FRAMES - len(it)), (0, 0))) for it in cut]))


class StockTrainer:
    def __init__(self, frames: torch.Tensor, labels: np.ndarray, seed: int) -> None:
        torch.manual_seed(seed)
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.frames, self.labels = frames, torch.tensor(labels)
        self.model = StockModel(frames.shape[2]).to(self.device)
        self.optimiser = torch.optim.Adam(self.model.parameters(), LR)

    def run_epoch(self) -> None:
        self.model.train()
        for rows in torch.randperm(len(self.frames)).split(BATCH):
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
