"""The sequence encoder for small cohorts: fixed summaries of the whole recording, and one guarded layer.

It is given one row a sample: the scaled means and `cohort.summaries`. `max_frames` plays no part.
"""

import torch
from torch import nn

from fairrefuse.config import EncoderSettings
from fairrefuse.networks.encoders.layers.packing import RowBatch

READS = ("sequences",)
# Dropout before a linear map acts as a ridge penalty. There are often more summaries than people.
LEAST_DROPOUT = 0.5
# Adam moves every weight alike, so a step's effect grows with the inputs. Beyond this many, they are damped.
UNDAMPED_INPUTS = 32


class SummaryEncoder(nn.Module):
    def __init__(self, features: int, settings: EncoderSettings) -> None:
        super().__init__()
        self.gain = min(1.0, UNDAMPED_INPUTS / features) ** 0.5
        self.dropout = nn.Dropout(max(settings.dropout, LEAST_DROPOUT))
        self.linear = nn.Linear(features, settings.width)
        # Near zero, so that stopping early leaves what was learnt and not a random projection.
        with torch.no_grad():
            self.linear.weight *= 0.1

    def forward(self, batch: RowBatch) -> torch.Tensor:
        """phi(x), as [sample, width]."""
        return torch.tanh(self.gain * self.linear(self.dropout(batch.rows)))

    def tokens(self, batch: RowBatch) -> torch.Tensor:
        return self(batch)


Encoder = SummaryEncoder
