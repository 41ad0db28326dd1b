"""Group DRO (Sagawa et al., 2020): weight moves to the group-and-label cell that is doing worst."""

import torch
from torch.nn import functional

from fairrefuse.networks.debiasing.head import Head, StepTargets

STEP_SIZE = 0.01


class Variant(Head):
    cell_weights: torch.Tensor
    cell_shares: torch.Tensor
    step_losses: torch.Tensor
    step_sizes: torch.Tensor

    def __init__(self, width: int, groups: int, dropout: float) -> None:
        super().__init__(width, groups, dropout)
        for name in ("cell_weights", "cell_shares", "step_losses", "step_sizes"):
            self.register_buffer(name, torch.zeros(2 * groups))

    def begin(self, encode_all: object, targets: StepTargets) -> None:
        self.cell_shares = _cells(targets).mean(dim=0)
        self.cell_weights = functional.normalize((self.cell_shares > 0).float(), p=1, dim=0)

    def loss(self, features: torch.Tensor, targets: StepTargets) -> torch.Tensor:
        losses = functional.cross_entropy(self(features), targets.labels, reduction="none")
        cells = _cells(targets)
        self.step_losses += losses.detach() @ cells
        self.step_sizes += cells.sum(dim=0)
        weights = cells @ (self.cell_weights / self.cell_shares).nan_to_num()
        return losses @ torch.where(targets.membership.any(dim=1), weights, targets.weights)

    def end_step(self) -> None:
        # A cell that missed this batch moves with the batch's mean, or rare cells would only lose weight.
        mean = (self.step_losses.sum() / self.step_sizes.sum()).nan_to_num()
        losses = torch.where(self.step_sizes > 0, self.step_losses / self.step_sizes, mean)
        self.cell_weights = functional.normalize(self.cell_weights * (STEP_SIZE * losses).exp(), p=1, dim=0)
        self.step_losses.zero_()
        self.step_sizes.zero_()


def _cells(targets: StepTargets) -> torch.Tensor:
    """[row, label x group]: each row's share of its person, in its cell."""
    shares, positive = targets.membership * targets.shares[:, None], targets.labels[:, None]
    return torch.cat([shares * (1 - positive), shares * positive], dim=1)
