"""What the embed stage hands on, readable without torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from fairrefuse.base.storage import read_arrays, write_arrays


@dataclass(frozen=True)
class Embedded:
    """One run's outputs in the order of the samples table; NaN where a sample lacks the modality."""

    logits: np.ndarray  # [sample], the log odds of the positive class
    embeddings: np.ndarray  # [sample, width]
    held_out: np.ndarray  # [sample], whether the logit comes from networks that did not train on it

    @property
    def probabilities(self) -> np.ndarray:
        from scipy.special import expit  # late, as training would wait for it and never use it

        return expit(self.logits)

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.logits)

    def save(self, path: Path) -> None:
        write_arrays({**vars(self), "probabilities": self.probabilities}, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays, _ = read_arrays(path)
        return cls(arrays["logits"], arrays["embeddings"], arrays["held_out"])
