"""The referee network: Module 2 of the paper."""

import torch
from torch import nn


class RefNet(nn.Module):
    """One linear layer over every modality's class probabilities and consistency (Eq. 8).

    Its input is [P^1; M^1; P^2; M^2; ...]. It returns logits, to be trained by cross-entropy (Eq. 10).

    Args:
        modalities: The number of modalities.
        classes: The number of classes.

    Example:
        `RefNet(modalities=3)(torch.rand(64, 3, 2), torch.rand(64, 3))` has the shape [64, 2].
    """

    def __init__(self, modalities: int, classes: int = 2) -> None:
        super().__init__()
        self.linear = nn.Linear(modalities * (classes + 1), classes)

    def forward(self, probabilities: torch.Tensor, consistency: torch.Tensor) -> torch.Tensor:
        """[sample, modality, class] and [sample, modality] -> [sample, class]"""
        return self.linear(torch.cat([probabilities, consistency[..., None]], dim=2).flatten(1))
