"""Small in-memory cohorts, for testing the library without files."""

import numpy as np

from fairrefuse.cohort.fold import Fold
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.recording import Recording
from fairrefuse.fusion.evidence import Evidence


def make_fold(size=120, groups=2, people=None):
    """Labels alternate. Rows go to parts 0 to 4 and to test, in pairs."""
    row = np.arange(size)
    part = row // 2 % 6 - 1
    return Fold(
        sample_ids=[f"s{n}" for n in row],
        people=row if people is None else np.asarray(people),
        labels=np.where(part < 0, -1, row % 2),
        groups=np.where(part < 0, -1, np.random.default_rng(0).integers(groups, size=size)),
        group_names=tuple(f"g{n}" for n in range(groups)),
        split=np.select([part < 0, part == 0], ["test", "validation"], "train"),
        part=part,
    )


def make_recordings(fold, *, sequence, longest=30):
    random = np.random.default_rng(int(sequence))
    recordings = {}
    for row, sample_id in enumerate(fold.sample_ids):
        frames = random.integers(1, longest) if sequence else 1
        values = (random.normal(size=(frames, 3)) + 2 * (row % 2)).astype(np.float32)
        recordings[sample_id] = Recording(("a", "b", "c"), values, np.arange(frames) if sequence else None)
    return recordings


def make_evidence(size=120, modalities=2):
    """Informative of `make_fold`'s labels. Every seventh sample lacks the first modality."""
    random = np.random.default_rng(0)
    row = np.arange(size)
    logits = random.normal(size=(size, modalities)) + 2 * (row % 2)[:, None] - 1
    consistency = random.integers(6, size=logits.shape) / 5
    logits[row % 7 == 0, 0] = consistency[row % 7 == 0, 0] = np.nan
    pooled = {}
    for index, column in enumerate(logits.T):
        frames = np.where(np.isnan(column), 0, random.integers(5, 20, size) + 4 * (row % 2))
        means = (column[:, None] + random.normal(size=(size, 2))).astype(np.float32)
        pooled[f"m{index}"] = Pooled(("a", "b"), means, frames, frames)
    return Evidence(logits, consistency, pooled, held_out=make_fold(size).part < 1)
