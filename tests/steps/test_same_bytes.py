"""A whole study of recordings gives the same bytes, wherever it runs and whenever it is killed."""

import json
import sys
import time

import pytest
from media_files import write_voices
from studies import TINY, Study, wait_until

from fairrefuse.study.create import init_study

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    folder = tmp_path_factory.mktemp("same")
    write_voices(folder / "data")
    init_study(folder / "study", "table", folder / "data")
    settings = {
        "folds": 2,
        "methods": {"plain": ["plus"]},
        "train.cross_fit": False,
        "fusion.rows": "validation",
    }
    return Study(folder / "study").set({**TINY, **settings, "encoder.sequences": "transformer"})


def outputs(study):
    files = [file for name in ("data", "metrics", "reports") for file in (study.root / name).rglob("*")]
    kept = [file for file in files if file.is_file() and ".partial" not in str(file)]
    return {file.relative_to(study.root).as_posix(): file.read_bytes() for file in kept}


def differing(study, expected):
    found = outputs(study)
    return sorted(name for name in {*found, *expected} if found.get(name) != expected.get(name))


def test_on_a_cluster_that_loses_a_worker_and_after_a_kill_in_every_stage(new, tmp_path):
    alone = new.copy_to(tmp_path / "alone")
    alone.dvc("repro", FAIRREFUSE_WORKERS="1")
    expected = outputs(alone)
    assert {"data/predictions.parquet", "data/model/model.json", "reports/report.html"} < expected.keys()

    on_cluster = new.copy_to(tmp_path / "cluster")
    run_on_cluster(on_cluster, tmp_path / "scheduler.json")
    assert differing(on_cluster, expected) == []

    killed = new.copy_to(tmp_path / "killed")
    stages = (
        "validate",
        "extract",
        "ingest",
        "train",
        "embed",
        "consistency",
        "refnet",
        "export",
        "probe",
        "report",
    )
    assert kill_in_each_stage(killed) == set(stages)
    assert differing(killed, expected) == []


def run_on_cluster(study, file):
    shared = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
    dask = (sys.executable, "-m", "dask")
    worker = (*dask, "worker", *shared, "--scheduler-file", file, "--no-nanny", "--nthreads", "1")
    with (
        study.start(*dask, "scheduler", *shared, "--scheduler-file", file, "--port", "0"),
        study.start(*worker) as doomed,
        study.start(*worker),
    ):
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with study.start("dvc", "repro", FAIRREFUSE_SCHEDULER=address) as repro:
            wait_until(study.epochs_done, 300)
            doomed.kill()
            output, _ = repro.communicate(timeout=600)
    assert repro.returncode == 0, output


def kill_in_each_stage(study):
    """Each is killed once: as it writes its first draft, or else soon after it starts."""
    killed = set()
    while True:
        with study.start("dvc", "repro", FAIRREFUSE_WORKERS="2", PYTHONUNBUFFERED="1") as repro:
            started = (
                line.split("'")[1].partition("@")[0] for line in repro.stdout if "Running stage" in line
            )
            if (stage := next((it for it in started if it not in killed), None)) is None:
                assert repro.wait() == 0
                return killed
            killed.add(stage)
            drafts, deadline = set(study.root.glob("[dr]*/**/.*.partial")), time.monotonic() + 2
            while time.monotonic() < deadline and set(study.root.glob("[dr]*/**/.*.partial")) <= drafts:
                time.sleep(0.002)
