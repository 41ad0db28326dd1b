"""The referee network: Module 2 of the paper."""

from typing import Self

import torch
from torch import nn

from fairrefuse.base.storage import Arrays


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

    @classmethod
    def from_state(cls, state: Arrays) -> Self:
        """The float64 network that scores as the fitted `refnet` rule does, such as `model.fusion.state`."""
        on_probability, on_consistency = torch.tensor(state["weights"]).chunk(2)
        positive = torch.stack([0 * on_probability, on_probability, on_consistency], dim=1).ravel()
        with torch.device("meta"):
            network = cls(len(on_probability))
        weight = torch.stack([0 * positive, positive])
        bias = weight.new_tensor([0.0, float(state["bias"])])
        network.linear.load_state_dict({"weight": weight, "bias": bias}, assign=True)
        return network

    def forward(self, probabilities: torch.Tensor, consistency: torch.Tensor) -> torch.Tensor:
        """[sample, modality, class] and [sample, modality] -> [sample, class]"""
        return self.linear(torch.cat([probabilities, consistency[..., None]], dim=2).flatten(1))
