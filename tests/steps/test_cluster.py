"""A real Dask scheduler and two worker processes, on loopback."""

import pytest
from studies import Study, wait_until, write_cohort

TRAIN = ("sh", "stages/run", "train", "voice", "cid")


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    study = Study.create(folder / "study").use_table(write_cohort(folder / "cohort"))
    study.set({"epochs": 40, "train.patience": 0, "seeds": [0, 1, 2]}).stage("ingest")
    study.stage("train", "voice", "cid")
    return study.saving_every_epoch(), study.checkpoints()


def test_local_processes_give_the_same_weights_as_one(local):
    study, expected = local
    study.run(*TRAIN, FAIRREFUSE_WORKERS="2")
    assert study.checkpoints() == expected


@pytest.mark.slow
def test_a_cluster_gives_the_same_weights_also_when_a_worker_is_killed(local, tmp_path):
    study, expected = local
    with study.dask_cluster(tmp_path / "scheduler.json", PYTHONPATH="src") as (address, doomed):
        study.run(*TRAIN, FAIRREFUSE_SCHEDULER=address)
        assert study.checkpoints() == expected

        with study.start(*TRAIN, FAIRREFUSE_SCHEDULER=address) as stage:
            wait_until(lambda: sum(0 < epochs < 20 for epochs in study.epochs_done()) == 2)
            doomed.kill()
            output, _ = stage.communicate(timeout=120)
        assert stage.returncode == 0, output
        assert "resumed after epoch" in output
        assert study.checkpoints() == expected
