"""Tasks on local processes and on a real Dask cluster on loopback, when things go wrong."""

import json
import os
import sys
from contextlib import ExitStack

import pytest
from studies import ROOT, Study, wait_until

pytestmark = pytest.mark.xdist_group("cluster")
PROGRAM = """
import os, pathlib, sys, time
from fairrefuse.base import workers
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.errors import exit_on_error

def work(task, threads):
    pathlib.Path("started").touch()
    if task == "fault":
        raise FairReFuseError("a user's fault")
    if task == "die":
        os._exit(9)
    time.sleep(600 * (task == "slow"))
    return task.upper()

workers.may_fork = "FORK" in os.environ
with exit_on_error():
    print(*sorted(workers.fan_out(work, sys.argv[1:], threads=1)))
"""
FAN_OUT = (sys.executable, "-c", PROGRAM)
SOURCE = {"PYTHONPATH": str(ROOT / "src")}


@pytest.mark.parametrize("start", [{"FORK": "1"}, pytest.param({}, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("tasks", "status", "said"),
    [("a b c", 0, "A B C"), ("slow fault", 2, "a user's fault"), ("slow die", 2, "A worker process died")],
)
def test_local_workers(tmp_path, start, tasks, status, said):
    environment = {**SOURCE, **start, "FAIRREFUSE_WORKERS": "2"}
    assert said in Study(tmp_path).run(*FAN_OUT, *tasks.split(), status=status, **environment)


class Cluster:
    """Its scheduler cannot import fairrefuse."""

    def __init__(self, folder, processes):
        self.folder, self.processes = Study(folder), processes
        (folder / "without").mkdir()
        (folder / "without/fairrefuse.py").write_text("raise ModuleNotFoundError('No module fairrefuse')")
        self.scheduler = self.start("scheduler", "--port", "0", PYTHONPATH="without")
        file = folder / "scheduler.json"
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.environment = {**SOURCE, "FAIRREFUSE_SCHEDULER": json.loads(file.read_text())["address"]}

    def start(self, *command, **environment):
        local = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
        command = (sys.executable, "-m", "dask", *command, *local, "--scheduler-file", "scheduler.json")
        return self.processes.enter_context(self.folder.start(*command, **environment))

    def add_worker(self, path=SOURCE["PYTHONPATH"]):
        return self.start("worker", "--no-nanny", "--nthreads", "1", PYTHONPATH=path)

    def run(self, *tasks, status):
        return self.folder.run(*FAN_OUT, *tasks, status=status, **self.environment)


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as processes:
        yield Cluster(tmp_path, processes)


@pytest.mark.slow
def test_the_scheduler_needs_no_fairrefuse_and_a_worker_does(cluster):
    cluster.add_worker()
    assert "A B" in cluster.run("a", "b", status=0)
    assert "error: a user's fault" in cluster.run("fault", status=2)
    cluster.add_worker("without")
    assert "cannot import fairrefuse (No module fairrefuse)" in cluster.run("slow", "slow", status=2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lost", "said"), [("worker", "has had no worker for 15 s"), ("scheduler", "was lost")]
)
def test_a_lost_cluster_ends_the_wait(cluster, lost, said):
    worker = cluster.add_worker()
    with cluster.folder.start(*FAN_OUT, "slow", FAIRREFUSE_WAIT="15", **cluster.environment) as stage:
        wait_until((cluster.folder.root / "started").exists)
        os.kill((worker if lost == "worker" else cluster.scheduler).pid, 9)
        output, _ = stage.communicate(timeout=120)
    assert (stage.returncode, said in output, "Traceback" in output) == (2, True, False), output
