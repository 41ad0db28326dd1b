"""Cross-validation among the people that something is fitted on."""

import numpy as np

from fairrefuse.cohort.fold import Targets

INNER_FOLDS = 5


def folds_by_person(targets: Targets) -> list[np.ndarray]:
    """The rows of each fold. Folds hold whole people, and are stratified by label and group."""
    _, first, person = np.unique(targets.people, return_index=True, return_inverse=True)
    if len(first) < 2:
        return []
    turn = np.lexsort((targets.groups[first], targets.labels[first])).argsort()
    fold = (turn % INNER_FOLDS)[person]
    return [np.flatnonzero(fold == number) for number in np.unique(fold)]
