"""The defaults that `use` chooses, from a dozen people to a report."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from studies import Study

from fairrefuse.base import paths
from fairrefuse.base.storage import read_json, read_table
from fairrefuse.study.use import use_source


def default_study(folder, people):
    random = np.random.default_rng(0)
    number = np.arange(people)
    subjects = pd.DataFrame(
        {
            "sample_id": [f"p{code}" for code in number],
            "label": number % 2,
            "gender": np.where(number % 4 < 2, "female", "male"),
        }
    )
    (folder / "lab").mkdir()
    subjects.to_csv(folder / "lab/subjects.csv", index=False)
    features = {name: random.normal(subjects["label"]) for name in ("sleep", "steps")}
    subjects[["sample_id"]].assign(**features).to_csv(folder / "lab/watch.csv", index=False)
    study = Study.create(folder / "study")
    with chdir(study.root):
        use_source("table", folder / "lab")
    return study


@pytest.mark.slow
def test_twelve_people_are_all_tested_by_every_seed(tmp_path):
    root = default_study(tmp_path, 12).run_stages().root
    tested = read_table(root / paths.PREDICTIONS).query("split == 'test' and method == 'fairrefuse_plus'")
    assert tested.groupby("seed")["sample_id"].nunique().tolist() == [12] * 5
    assert tested.groupby("sample_id")["fold"].nunique().max() > 1
    assert read_json(root / paths.METRICS / "performance.json")["fairrefuse_plus"]["auc"] is not None


def test_the_primary_comparisons_conclude_and_the_users_own_method_needs_one_partition(tmp_path):
    study = default_study(tmp_path, 60)
    study.set(
        {"seeds": [0, 1], "partitions": 2, "folds": 2, "train.cross_fit": False, "fusion.rows": "validation"}
    )
    study.run_stages(last="export")
    own = read_table(study.root / paths.SPLITS).query("split == 'test'")[["fold", "sample_id"]]
    own.assign(prediction=1).to_csv(tmp_path / "own.csv", index=False)
    study.set({"own_predictions": {"mine": str(tmp_path / "own.csv")}}).stage("own_predictions", "mine")
    study.stage("report")
    results = read_json(study.root / paths.REPORTS / "results.json")
    outcomes = [found["outcome"] for found in results["comparisons"] if found["primary"]]
    assert len(outcomes) == 4
    assert set(outcomes) <= {"better", "worse", "undecided"}
    assert results["methods"]["mine"]["people"] == 60
    assert results["validation"]["fairrefuse_plus"]["auc"] > 0.5
    assert "on 2 random partitions" in (study.root / paths.REPORTS / "paper/methods.txt").read_text()
