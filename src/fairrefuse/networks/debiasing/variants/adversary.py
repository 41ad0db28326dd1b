"""An adversary guesses the group from phi(x) and the label, and the encoder gets its gradient reversed.

Seeing the label makes the aim equalised odds (Madras et al., 2018), not equal positive rates.
"""

import torch
from torch import nn

from fairrefuse.networks.debiasing.head import Head, StepTargets


class Variant(Head):
    def __init__(self, width: int, groups: int, dropout: float) -> None:
        super().__init__(width, groups, dropout)
        self.adversary = nn.Sequential(nn.Linear(width + 1, width), nn.ReLU(), nn.Linear(width, groups))

    def loss(self, features: torch.Tensor, targets: StepTargets) -> torch.Tensor:
        reversed_features = 2 * features.detach() - features  # the same values, the opposite gradient
        inputs = torch.cat([reversed_features, targets.labels[:, None]], dim=1)
        guess = self.adversary(inputs).log_softmax(dim=1)
        return super().loss(features, targets) - (guess * targets.membership).sum(dim=1) @ targets.weights
