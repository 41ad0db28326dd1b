"""The training loop of one network."""

from collections.abc import Sequence

import numpy as np
import torch

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import Arrays, nest, unnest
from fairrefuse.cohort.fold import Fold
from fairrefuse.config import Params
from fairrefuse.networks.debiasing.head import StepTargets
from fairrefuse.networks.encoders.layers.packing import send
from fairrefuse.networks.training.adam import Adam
from fairrefuse.networks.training.checkpoint import Checkpoint, best_epoch
from fairrefuse.networks.training.dataset import Dataset
from fairrefuse.networks.training.device import mixed_precision, seed_torch
from fairrefuse.networks.training.network import Network
from fairrefuse.networks.training.network_spec import NetworkSpec


class Trainer:
    """Trains on every known part of the fold but one, whose loss picks the epoch.

    Each epoch seeds itself, so training that is restored from `state` goes on exactly as it would have.
    """

    def __init__(
        self,
        spec: NetworkSpec,
        dataset: Dataset,
        fold: Fold,
        params: Params,
        *,
        held_out_part: int,
        seed: Sequence[int],
    ) -> None:
        self._spec, self._dataset, self._params, self._seed = spec, dataset, params, seed
        self._items = dataset.items_of(np.flatnonzero((fold.part >= 0) & (fold.part != held_out_part)))
        self._held_out = np.intersect1d(np.flatnonzero(fold.part == held_out_part), dataset.rows)
        if len(set(fold.labels[dataset.rows[self._items]])) < 2 or not len(self._held_out):
            raise FairReFuseError(
                f"Too few people have {self._subject}: training needs both classes, and validation "
                "at least one person. Remove it from `modalities`, or add people."
            )
        self._held_out_targets = fold.targets(self._held_out, balanced=params.train.balanced)

        random = self._reseed(epoch=0)
        self.network = Network(spec).to(dataset.device)
        self._optimiser = Adam(self.network.parameters(), params.lr)
        targets = fold.targets(dataset.rows[self._items], balanced=params.train.balanced)
        targets = self.network.head.adjust(targets, random)
        numbers = (targets.membership, targets.shares, targets.weights / targets.weights.mean())
        self._targets = StepTargets(
            torch.tensor(targets.labels, device=dataset.device),
            *(torch.tensor(array, dtype=torch.float32, device=dataset.device) for array in numbers),
        )
        self.curve = np.empty((0, 2))
        self._best: Arrays = {}

    @property
    def finished(self) -> bool:
        epochs, patience = len(self.curve), self._params.train.patience
        return epochs >= self._params.epochs or 0 < patience <= epochs - best_epoch(self.curve)

    def run_epoch(self) -> None:
        """Train for one epoch, add its losses to `curve`, and keep the weights if they are the best."""
        if not len(self.curve):
            self.network.head.begin(
                lambda: self.network.encode_items(self._dataset, self._items), self._targets
            )
        losses = [self._train(), self._validate()]
        if not np.isfinite(losses).all():
            raise FairReFuseError(
                f"The loss on {self._subject} diverged in epoch {len(self.curve) + 1}. "
                f"Lower `lr`, which is {self._params.lr}."
            )
        self.curve = np.vstack([self.curve, losses])
        if best_epoch(self.curve) == len(self.curve):
            self._best = self.network.weights()

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self._spec, self._best, self.curve)

    def state(self) -> Arrays:
        """All that `restore` needs to go on after the latest epoch."""
        latest, optimiser = nest("latest", self.network.weights()), nest("adam", self._optimiser.arrays())
        return {**latest, **optimiser, **nest("best", self._best), "curve": self.curve}

    def restore(self, state: Arrays) -> None:
        self.network.load_weights(unnest("latest", state))
        self._optimiser.load(unnest("adam", state))
        self._best, self.curve = unnest("best", state), state["curve"]

    @property
    def _subject(self) -> str:
        return " + ".join(f"`{modality}`" for modality in self._spec.inputs)

    def _reseed(self, epoch: int) -> np.random.Generator:
        random = np.random.default_rng([*self._seed, epoch])
        seed_torch(int(random.integers(2**62)), self._dataset.device)
        return random

    def _train(self) -> float:
        order = self._reseed(len(self.curve) + 1).permutation(self._items)
        batch_size = min(self._params.batch_size, len(order))
        total = torch.zeros((), device=self._dataset.device)
        self.network.train()
        for start in range(0, len(order), batch_size):
            for chunk in self._dataset.chunks(order[start : start + batch_size]):
                places = send(np.searchsorted(self._items, chunk), self._dataset.device)
                targets = StepTargets(*(column.index_select(0, places) for column in self._targets))
                with mixed_precision(self._dataset.device, self._params.train.precision):
                    features = self.network.encode(self._dataset, chunk)
                loss = self.network.head.loss(features.float(), targets)
                (loss / batch_size).backward()
                total += loss.detach()
            self._optimiser.step()
            self.network.head.end_step()
        self.network.head.end_epoch()
        return total.item() / len(order)

    def _validate(self) -> float:
        with mixed_precision(self._dataset.device, self._params.train.precision):
            logits, _ = self.network.apply_to(self._dataset, self._held_out)
        targets = self._held_out_targets
        with np.errstate(invalid="ignore"):
            losses = np.logaddexp(0, np.where(targets.labels == 1, -logits, logits))
        return float(np.average(losses, weights=targets.weights))
