"""The encoder of a modality that has one row a sample."""

import torch
from torch import nn

from fairrefuse.config import EncoderSettings
from fairrefuse.networks.encoders.layers.packing import RowBatch

READS = ("rows",)


class RowEncoder(nn.Module):
    def __init__(self, features: int, settings: EncoderSettings) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Dropout(settings.dropout), nn.Linear(features, settings.width), nn.GELU()
        )

    def forward(self, batch: RowBatch) -> torch.Tensor:
        """phi(x), as [sample, width]."""
        return self.layers(batch.rows)

    def tokens(self, batch: RowBatch) -> torch.Tensor:
        return self(batch)


Encoder = RowEncoder
