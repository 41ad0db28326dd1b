"""One study under real DVC: killed and resumed, then pushed, pulled and used elsewhere."""

import re
import shutil

import pandas as pd
import pytest
from studies import Study, wait_until, write_cohort

from fairrefuse.steps.predict import predict_files

pytestmark = pytest.mark.slow
EPOCHS = 40


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return write_cohort(tmp_path_factory.mktemp("kill") / "cohort")


@pytest.fixture(scope="module")
def survivor(cohort):
    """The study, finished after three kills, and the metrics of a copy that nobody disturbed."""
    study = Study.create(cohort.parent / "study").use_table(cohort, ["voice"])
    study.set({"methods": {"cid": ["refnet"]}, "epochs": EPOCHS, "train.patience": 0, "seeds": [0, 1]})
    undisturbed = study.copy_to(cohort.parent / "undisturbed").run_stages().metrics()
    study.saving_every_epoch().commit()
    for epochs in (1, EPOCHS, EPOCHS + 10):  # in the first fit, between the two, and in the second
        with study.start("dvc", "repro", FAIRREFUSE_WORKERS="1"):
            wait_until(lambda epochs=epochs: sum(study.epochs_done()) >= epochs)
        assert study.checkpoints() == {}
    assert "resumed after epoch" in study.dvc("repro")
    return study.commit(), undisturbed


def test_after_kills_the_metrics_are_an_undisturbed_runs(survivor):
    study, undisturbed = survivor
    assert len(undisturbed) == 3
    assert study.metrics() == undisturbed


def test_a_push_holds_no_person_until_the_model_is_shared_and_then_a_clone_predicts(
    survivor, cohort, tmp_path
):
    study, remote = survivor[0].copy_to(tmp_path / "study"), tmp_path / "remote"
    study.dvc("remote", "add", "--default", "lab", str(remote))
    study.dvc("push")
    pushed = [file.read_bytes() for file in remote.rglob("*") if file.is_file()]
    assert (study.root / "reports/report.html").read_bytes() in pushed
    private = [file for kind in ("parquet", "safetensors") for file in study.root.glob(f"data/**/*.{kind}")]
    assert len(private) > 10
    assert [file for file in private if file.read_bytes() in pushed] == []
    # An SVG's own ids are a p and ten hexadecimal digits.
    assert [found for content in pushed for found in re.findall(rb"p0\d\d(?![0-9a-f]{7})", content)] == []

    study.run("fairrefuse", "share")
    study.commit().dvc("push")
    study.run("git", "clone", "--quiet", ".", str(tmp_path / "clone"))
    clone = Study(tmp_path / "clone")
    clone.dvc("pull", "data/model")
    assert [it.name for it in (clone.root / "data").iterdir()] == ["model"]
    pd.testing.assert_frame_equal(*(predict_files(it.root / "data/model", cohort) for it in (clone, study)))


def test_an_experiment_takes_in_own_predictions_and_commits_no_persons_rows(survivor, cohort, tmp_path):
    study = survivor[0].copy_to(tmp_path / "study")
    shutil.copytree(cohort, study.root / "raw")
    study.table("data/predictions.parquet").query("method == 'fairrefuse'").to_csv(study.root / "mine.csv")
    study.set(
        {
            "data.path": "raw",
            "own_predictions": {"mine": "mine.csv"},
            "report.tracked": ["fairrefuse", "mine"],
        }
    )
    study.dvc("exp", "run", "--name", "own")
    performance = study.json("metrics/performance.json")
    assert performance["mine"] == performance["fairrefuse"]
    assert study.run("git", "log", "--all", "--oneline", "-S", "mine.csv", "--", "dvc.lock") != ""
    assert study.run("git", "log", "--all", "--oneline", "--", "raw", "mine.csv") == ""
    assert "??" not in study.run("git", "status", "--porcelain")
