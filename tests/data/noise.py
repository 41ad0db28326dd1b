"""Invented people whose features say nothing of their labels, and a scan of them in memory."""

import numpy as np
import pandas as pd

from fairrefuse.cohort.cohort import Cohort, Severity
from fairrefuse.cohort.recording import Recording
from fairrefuse.cohort.screening import scan_source
from fairrefuse.config import Params
from fairrefuse.reading.samples import build_samples


class People:
    """`items` are nine answers from 0 to 3, and the label is a sum of 10 or more."""

    def __init__(self, size=200, seed=0):
        self.size, self.random = size, np.random.default_rng(seed)
        self.mood = self.random.normal(size=size)
        self.items = self.answers(9, "Q3_")
        self.score = self.items.sum(axis=1)
        self.table = pd.DataFrame(
            {
                "sample_id": [f"p{n:03}" for n in range(size)],
                "label": (self.score >= 10).astype(int),
                "gender": self.random.choice(["female", "male"], size),
            }
        )

    def answers(self, number, prefix, loading=0.8):
        values = 1 + loading * self.mood[:, None] + self.random.normal(0, 0.7, (self.size, number))
        return pd.DataFrame(values.round().clip(0, 3), columns=[f"{prefix}{n + 1}" for n in range(number)])

    def noise(self, number):
        return pd.DataFrame(self.random.normal(size=(self.size, number)).round(4)).add_prefix("x")


def scanned(subjects, *, scores=None, reading=None, **modalities):
    """Each modality is a table with a row for each of the subjects, in their order."""
    rows = {sample_id: row for row, sample_id in enumerate(subjects["sample_id"])}
    arrays = {name: (tuple(table), table.to_numpy(float)) for name, table in modalities.items()}

    def read(sample_id):
        return {name: Recording(names, values[[rows[sample_id]]]) for name, (names, values) in arrays.items()}

    severity = None if scores is None else Severity(scores.set_axis(subjects["sample_id"]), "score", 10)
    cohort = Cohort(subjects, read, severity=severity)
    params = Params.model_validate({"modalities": list(modalities), "folds": 2, "reading": reading or {}})
    return scan_source(params, cohort, build_samples(cohort, params))


def kinds(scan):
    return {finding.kind for finding in scan.cohort.findings} - {"account"}
