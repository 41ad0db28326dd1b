"""The default study of 10,000 people and of 100,000: time by stage, and peak memory.

    python benchmarks/scale.py

The people are invented, with two tables of 20 features and a score. No setting is changed after `init`.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timed_study import print_stages, time_study

SIZES, FEATURES, FACTORS = (10_000, 100_000), 20, 5


def write_lab(folder: Path, people: int) -> list[object]:
    """Returns the arguments of `init`."""
    random, index = np.random.default_rng(0), pd.RangeIndex(people, name="sample_id")
    female = random.random(people) < 0.5
    severity = random.normal(0.3 * female)
    folder.mkdir()
    subjects = {"phq9": (4 + 4 * severity).round().clip(0, 27), "gender": np.where(female, "female", "male")}
    pd.DataFrame(subjects, index).to_csv(folder / "subjects.csv")
    for name in ("labs", "habits"):
        factors = random.normal(size=(people, FACTORS))
        factors[:, :2] += np.column_stack([0.5 * severity, female])
        loadings = np.random.default_rng(len(name)).normal(size=(FACTORS, FEATURES))
        values = factors @ loadings + random.normal(size=(people, FEATURES))
        pd.DataFrame(values, index).add_prefix("x").to_csv(folder / f"{name}.csv", float_format="%.4f")
    return ["table", folder, "--label-column", "phq9", "--cutoff", 10]


if __name__ == "__main__":
    costs = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            source = write_lab(Path(folder, "lab"), size)
            costs[f"{size:,} people"] = time_study(Path(folder, "study"), source, {})
    print_stages(costs)
