"""An expert: one kind of learner, whose scores `fairrefuse_plus` blends with the others'.

Its module defines:

    fit(inputs: Inputs, outcome: np.ndarray, targets: Targets) -> Arrays
    score(state: Arrays, inputs: Inputs) -> np.ndarray    # [row], or [row, part] for several models

`outcome` has a number for each row, with mean 0 and variance 1, that is higher in depression. The blend
needs scores from fits without each row's person, so the expert is cross-validated. One that gets them more
cheaply defines, in place of `fit`:

    prepare(inputs, outcome, targets) -> Tune

A state is taken to hold rows of participants, as TabPFN's must, unless the module sets `HOLDS_ROWS = False`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Self

import numpy as np

from fairrefuse.base import registry
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.inner_folds import folds_by_person
from fairrefuse.fusion.plus.inputs import Inputs
from fairrefuse.fusion.rule import checked_state

# From the rows on which a choice such as a penalty may be made, to a state and held-out [row, part] scores.
Tune = Callable[[np.ndarray], tuple[Arrays, np.ndarray]]


@dataclass(frozen=True)
class Expert:
    """An expert's module, with what it returns checked."""

    module: ModuleType

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(registry.load("experts", name))

    @property
    def holds_rows(self) -> bool:
        return bool(getattr(self.module, "HOLDS_ROWS", True))

    def fit(self, inputs: Inputs, outcome: np.ndarray, targets: Targets) -> Tune:
        """Learn `outcome`. The result gives the state, and scores from fits without each row's person."""
        if hasattr(self.module, "prepare"):
            return self.module.prepare(inputs, outcome, targets)
        if not hasattr(self.module, "fit"):
            raise FairReFuseError(f"{self.module.__file__} must define `fit`.")
        state, folds = self._state(inputs, outcome, targets), folds_by_person(targets)
        scores = []
        for rows in folds:
            rest = np.setdiff1d(np.arange(len(outcome)), rows)
            # Centred again, as the others' mean falls where a fold's own rises, and would rank it backwards.
            centred = outcome[rest] - np.average(outcome[rest], weights=targets.shares[rest])
            scores.append(
                self.score(self._state(inputs.take(rest), centred, targets.take(rest)), inputs.take(rows))
            )
        held_out = np.vstack(scores)[np.concatenate(folds).argsort()]
        return lambda rows: (state, held_out)

    def score(self, state: Arrays, inputs: Inputs) -> np.ndarray:
        """[row, part]"""
        scores, rows = np.asarray(self.module.score(state, inputs), dtype=np.float64), len(inputs.columns)
        if scores.ndim not in (1, 2) or len(scores) != rows or not np.isfinite(scores).all():
            raise FairReFuseError(
                f"`score` in {self.module.__file__} must return a finite number for each of {rows} rows, "
                f"but returned the shape {scores.shape}, with {np.sum(~np.isfinite(scores))} not finite."
            )
        return scores[:, None] if scores.ndim == 1 else scores

    def _state(self, inputs: Inputs, outcome: np.ndarray, targets: Targets) -> Arrays:
        return checked_state(self.module.fit(inputs, outcome, targets), self.module)
