"""What a debiasing variant is: a classifier of phi(x), and the way it is trained.

A variant's module defines `Variant`, a subclass of `Head`, and overrides what it changes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from fairrefuse.cohort.fold import Targets
from fairrefuse.networks.debiasing.cid import CID


class StepTargets(NamedTuple):
    """`Targets` as tensors. `weights` has mean 1 over the training rows."""

    labels: torch.Tensor
    membership: torch.Tensor
    shares: torch.Tensor
    weights: torch.Tensor


class Head(nn.Module):
    """Dropout and a linear map, trained by weighted cross-entropy (Eq. 9)."""

    def __init__(self, width: int, groups: int, dropout: float) -> None:
        super().__init__()
        self.classify = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, 2))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        """[sample, width] -> [sample, class] logits. No group is known here."""
        return self.classify(features)

    def adjust(self, targets: Targets, random: np.random.Generator) -> Targets:
        """Change the training rows' weights or groups, once."""
        return targets

    def begin(self, encode_all: Callable[[], torch.Tensor], targets: StepTargets) -> None:
        """Called before the first step. `encode_all` gives phi(x) of every training row."""

    def loss(self, features: torch.Tensor, targets: StepTargets) -> torch.Tensor:
        """A sum over the rows, as one step may come in several chunks."""
        return functional.cross_entropy(self(features), targets.labels, reduction="none") @ targets.weights

    def end_step(self) -> None:
        """Called after each optimiser step."""

    def end_epoch(self) -> None:
        """Called after each epoch. Whatever must outlast an epoch belongs in a buffer."""


class InterventionHead(Head):
    """A head behind CID, whose prototypes follow the features as they are learnt."""

    def __init__(self, width: int, groups: int, dropout: float) -> None:
        super().__init__(width, groups, dropout)
        self.cid = CID(width, groups)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.classify(self.cid(features))

    def begin(self, encode_all: Callable[[], torch.Tensor], targets: StepTargets) -> None:
        self._observe(encode_all(), targets)
        self.cid.update()

    def loss(self, features: torch.Tensor, targets: StepTargets) -> torch.Tensor:
        self._observe(features, targets)
        return super().loss(features, targets)

    def end_epoch(self) -> None:
        self.cid.update()

    def _observe(self, features: torch.Tensor, targets: StepTargets) -> None:
        self.cid.observe(features, targets.membership * targets.shares[:, None])
