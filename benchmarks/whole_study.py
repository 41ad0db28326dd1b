"""A whole study's time and memory, stage by stage, on all cores.

    python benchmarks/whole_study.py default
    python benchmarks/whole_study.py embeddings
    python benchmarks/whole_study.py FOLDER

`default` is the simulated study. `embeddings` is 1,500 invented samples of 90 people, with two tables of
384 features. FOLDER is in the `table` layout.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timed_study import print_stages, time_study

SAMPLES, PEOPLE, FEATURES, FACTORS = 1500, 90, 384, 40


def write_embeddings(folder: Path) -> Path:
    """Correlated features: a few factors carry the speaker, the gender and the label."""
    random, person = np.random.default_rng(0), np.arange(SAMPLES) % PEOPLE
    female = person % 2
    label = (random.random(SAMPLES) < 0.35 + 0.3 * female).astype(int)
    index = pd.Index([f"s{row}" for row in range(SAMPLES)], name="sample_id")
    folder.mkdir()
    subjects = {"person_id": person, "label": label, "gender": np.where(female, "female", "male")}
    pd.DataFrame(subjects, index).to_csv(folder / "subjects.csv")
    for name in ("first", "second"):
        factors = random.normal(size=(SAMPLES, FACTORS)) + 0.5 * random.normal(size=(PEOPLE, FACTORS))[person]
        factors[:, :2] += np.column_stack([1.2 * label, 3 * female])
        values = factors @ random.normal(size=(FACTORS, FEATURES)) + 3 * random.normal(
            size=(SAMPLES, FEATURES)
        )
        pd.DataFrame(values, index).add_prefix("x").reset_index().to_parquet(folder / f"{name}.parquet")
    return folder


def main(study: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        source = []
        if study != "default":
            data = write_embeddings(folder / "data") if study == "embeddings" else Path(study).resolve()
            source = ["table", data]
        print_stages({study: time_study(folder / "study", source, {})})


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
