"""Causal interventional debiasing: Module 1 of the paper."""

import torch
from torch import nn


class CID(nn.Module):
    """Causal interventional debiasing: maps features phi(x) to W_X phi(x) + W_S R (Eq. 3), for a linear head.

    Call `observe` on the training features and `update` once before training. Then call `observe` at
    every step, and `update` after every epoch. Prediction needs no group label.

    Args:
        width: The size of phi(x), and of the output.
        groups: The number of groups.

    Example:
        `head(CID(width=16, groups=2)(encoder(inputs)))`
    """

    prototypes: torch.Tensor
    priors: torch.Tensor
    feature_sums: torch.Tensor
    group_sizes: torch.Tensor

    def __init__(self, width: int, groups: int) -> None:
        super().__init__()
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.direct = nn.Linear(width, width, bias=False)
        self.confounder = nn.Linear(width, width, bias=False)
        self.register_buffer("prototypes", torch.zeros(groups, width))
        self.register_buffer("priors", torch.zeros(groups))
        self.register_buffer("feature_sums", torch.zeros(groups, width), persistent=False)
        self.register_buffer("group_sizes", torch.zeros(groups), persistent=False)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """[sample, width] -> [sample, width]"""
        affinity = self.query(features) @ self.key(self.prototypes).T / features.shape[1] ** 0.5
        attention = affinity.softmax(dim=1)  # Eq. 6
        expected_confounder = (attention * self.priors) @ self.prototypes  # Eq. 5
        return self.direct(features) + self.confounder(expected_confounder)

    @torch.no_grad()
    def observe(self, features: torch.Tensor, membership: torch.Tensor) -> None:
        """`membership` is [sample, group]: one-hot, times the sample's weight; zero for an unknown group."""
        if membership.shape != (len(features), len(self.priors)):
            raise ValueError(
                f"membership must be one-hot, [sample, {len(self.priors)}], not {list(membership.shape)}"
            )
        self.feature_sums += membership.float().T @ features.float()
        self.group_sizes += membership.sum(dim=0)

    @torch.no_grad()
    def update(self) -> None:
        """Replace the prototypes (Eq. 4) and the priors with those observed since the last update."""
        seen = self.group_sizes > 0
        means = self.feature_sums / self.group_sizes[:, None]
        self.prototypes = torch.where(seen[:, None], means, self.prototypes)
        self.priors = torch.where(seen.any(), self.group_sizes / self.group_sizes.sum(), self.priors)
        self.feature_sums.zero_()
        self.group_sizes.zero_()
