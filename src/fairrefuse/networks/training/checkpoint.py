"""A trained network as it is stored. Reading one needs no torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from fairrefuse.base.migrations import migrate_checkpoint
from fairrefuse.base.storage import NEWEST_FORMAT, Arrays, nest, read_arrays, unnest, write_arrays
from fairrefuse.networks.training.network_spec import NetworkSpec


def best_epoch(curve: np.ndarray) -> int:
    return int(curve[:, 1].argmin()) + 1 if len(curve) else 0


@dataclass(frozen=True)
class Checkpoint:
    """A network at its best epoch. `curve` has each epoch's training and validation loss."""

    spec: NetworkSpec
    weights: Arrays
    curve: np.ndarray

    @property
    def best_epoch(self) -> int:
        return best_epoch(self.curve)

    def save(self, path: Path) -> None:
        arrays = {**nest("weights", self.weights), **self.spec.arrays(), "curve": self.curve}
        write_arrays(
            arrays, path, {"format": NEWEST_FORMAT, **self.spec.details(), "best_epoch": self.best_epoch}
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls.restore(*read_arrays(path))

    @classmethod
    def restore(cls, arrays: Arrays, details: dict[str, Any]) -> Self:
        spec = NetworkSpec.restore(arrays, migrate_checkpoint(details))
        return cls(spec, unnest("weights", arrays), arrays["curve"])


def load_checkpoints(folder: Path) -> dict[int, Checkpoint]:
    """One run's networks, by the part that each held out."""
    files = sorted(folder.glob("part*.safetensors"))
    return {int(file.stem.removeprefix("part")): Checkpoint.load(file) for file in files}
