"""An encoder joined to a variant's head, and its checkpoint."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import nn

from fairrefuse import registry
from fairrefuse.models.head import Head
from fairrefuse.models.mlp import RowEncoder
from fairrefuse.models.transformer import SequenceEncoder
from fairrefuse.storage import Arrays, nest, read_arrays, unnest, write_arrays
from fairrefuse.training.blueprint import Blueprint
from fairrefuse.training.dataset import Dataset


def head_class(variant: str) -> type[Head]:
    return registry.load("variants", variant).Variant


class Network(nn.Module):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        settings = blueprint.encoder
        (spec,) = blueprint.inputs.values()
        self.encoder = (SequenceEncoder if spec.sequence else RowEncoder)(spec.width, settings)
        self.head = head_class(blueprint.variant)(settings.width, blueprint.groups, settings.dropout)
        self.width = settings.width

    def encode(self, dataset: Dataset, chunk: np.ndarray) -> torch.Tensor:
        return self.encoder(*dataset.batch(chunk))

    @torch.no_grad()
    def encode_items(self, dataset: Dataset, items: np.ndarray) -> torch.Tensor:
        """phi(x) of each item, without dropout. `items` must be in ascending order."""
        self.eval()
        features = torch.empty(len(items), self.width, device=dataset.device)
        for chunk in dataset.chunks(items):
            features[np.searchsorted(items, chunk)] = self.encode(dataset, chunk)
        return features

    @torch.no_grad()
    def apply_to(self, dataset: Dataset, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The logit and embedding of each of the ascending `rows`; NaN for a sample without input.

        A sample's windows are averaged by their observed frames.
        """
        items = dataset.items_of(rows)
        features = self.encode_items(dataset, items)
        logits = self.head(features).diff(dim=1)
        outputs = torch.cat([logits, features], dim=1).cpu().numpy() * dataset.observed[items, None]
        owners = np.searchsorted(rows, dataset.rows[items])
        sums = np.zeros((len(rows), outputs.shape[1]))
        np.add.at(sums, owners, outputs)
        totals = np.bincount(owners, dataset.observed[items], minlength=len(rows))[:, None]
        means = np.divide(sums, totals, out=np.full_like(sums, np.nan), where=totals > 0).astype(np.float32)
        return means[:, 0], means[:, 1:]

    def weights(self) -> Arrays:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def load_weights(self, weights: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})


@dataclass(frozen=True)
class Checkpoint:
    """A network at its best epoch. `curve` has each epoch's training and validation loss."""

    blueprint: Blueprint
    weights: Arrays
    curve: np.ndarray

    @property
    def best_epoch(self) -> int:
        return int(self.curve[:, 1].argmin()) + 1

    def network(self, device: torch.device) -> Network:
        with torch.random.fork_rng(
            devices=[]
        ):  # the initial weights are discarded: leave the caller's stream
            network = Network(self.blueprint)
        network.load_weights(self.weights)
        return network.to(device)

    def save(self, path: Path) -> None:
        arrays = {**nest("weights", self.weights), **self.blueprint.arrays(), "curve": self.curve}
        details: dict[str, Any] = {**self.blueprint.details(), "best_epoch": self.best_epoch}
        write_arrays(arrays, path, details)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, details = read_arrays(path)
        return cls(Blueprint.restore(arrays, details), unnest("weights", arrays), arrays["curve"])


def load_checkpoints(folder: Path) -> dict[int, Checkpoint]:
    """One run's networks, by the part that each held out."""
    return {
        int(file.stem.removeprefix("part")): Checkpoint.load(file)
        for file in folder.glob("part*.safetensors")
    }
