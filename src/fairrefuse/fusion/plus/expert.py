"""An expert: one kind of learner, whose scores `fairrefuse_plus` blends with the others'.

Its module defines:

    prepare(inputs, outcomes, targets) -> tune
    tune(rows) -> (state, held-out scores)
    score(state, inputs) -> scores

`outcomes` is [row, outcome]. The first is what to predict. The second is the part of it that the groups'
base rates explain: predicted in the same way, it gives the shortcut that the expert has learnt.
Scores are [row, part, outcome], as an expert may offer several models. `prepare` does the costly work once.
`tune` makes any choice, such as a penalty, on `rows` alone, and scores every row without its own person.
"""

from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Self

import numpy as np

from fairrefuse.base import registry
from fairrefuse.base.storage import Arrays
from fairrefuse.cohort.fold import Targets
from fairrefuse.fusion.plus.inputs import Inputs

# From the rows that may be used for tuning, to a state and held-out scores.
Tune = Callable[[np.ndarray], tuple[Arrays, np.ndarray]]


@dataclass(frozen=True)
class Expert:
    name: str
    module: ModuleType

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name, registry.load("experts", name))

    def fit(self, inputs: Inputs, outcomes: np.ndarray, targets: Targets) -> Tune:
        """Learn `outcomes`. The result gives the state, and scores from fits without each row's person."""
        return self.module.prepare(inputs, outcomes, targets)

    def score(self, state: Arrays, inputs: Inputs) -> np.ndarray:
        """[row, part, outcome]"""
        return self.module.score(state, inputs)
