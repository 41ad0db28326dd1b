"""CID's control: the same network, with the groups dealt out at random.

Whatever CID gains over this owes something to the groups; the rest is its extra parameters.
"""

from dataclasses import replace

import numpy as np

from fairrefuse.cohort.fold import Targets
from fairrefuse.networks.debiasing.head import InterventionHead


class Variant(InterventionHead):
    def adjust(self, targets: Targets, random: np.random.Generator) -> Targets:
        # By person: a person's windows in different groups would make the prototypes more alike than chance.
        _, first, person = np.unique(targets.people, return_index=True, return_inverse=True)
        return replace(targets, membership=targets.membership[random.permutation(first)[person]])
