"""A real Dask scheduler and two worker processes, on loopback."""

import json
import sys

import pytest
from studies import Study, wait_until, write_cohort

pytestmark = pytest.mark.xdist_group("cluster")
TRAIN = ("sh", "stages/run", "train", "voice", "cid")


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    study = Study.create(folder / "study").use_table(write_cohort(folder / "cohort"))
    study.set({"epochs": 40, "train.patience": 0, "seeds": [0, 1, 2]}).stage("ingest")
    study.stage("train", "voice", "cid")
    return study, study.checkpoints()


def test_local_processes_give_the_same_weights_as_one(local):
    study, expected = local
    study.run(*TRAIN, FAIRREFUSE_WORKERS="2")
    assert study.checkpoints() == expected


@pytest.mark.slow
def test_a_cluster_gives_the_same_weights_also_when_a_worker_is_killed(local, tmp_path):
    study, expected = local
    file = tmp_path / "scheduler.json"
    shared = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
    dask = (sys.executable, "-m", "dask")
    worker = (*dask, "worker", *shared, "--scheduler-file", file, "--no-nanny", "--nthreads", "1")
    worker += ("--preload", "fairrefuse.steps.train")  # or one may finish while the other imports torch
    with (
        study.start(*dask, "scheduler", *shared, "--scheduler-file", file, "--port", "0"),
        study.start(*worker, PYTHONPATH="src") as doomed,
        study.start(*worker, PYTHONPATH="src"),
    ):
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        study.run(
            sys.executable,
            "-c",
            f"import distributed; distributed.Client({address!r}).wait_for_workers(2, 120)",
        )
        study.run(*TRAIN, FAIRREFUSE_SCHEDULER=address)
        assert study.checkpoints() == expected

        with study.start(*TRAIN, FAIRREFUSE_SCHEDULER=address) as stage:
            wait_until(lambda: sum(0 < epochs < 20 for epochs in study.epochs_done()) == 2)
            doomed.kill()
            output, _ = stage.communicate(timeout=120)
        assert stage.returncode == 0, output
        assert "resumed after epoch" in output
        assert study.checkpoints() == expected
