"""Reweighing (Kamiran and Calders, 2012): the backdoor adjustment, by inverse-probability weights."""

import numpy as np

from fairrefuse.cohort.fold import Targets
from fairrefuse.networks.debiasing.head import Head


class Variant(Head):
    def adjust(self, targets: Targets, random: np.random.Generator) -> Targets:
        return targets.deconfounded()
