"""A whole study of recordings gives the same bytes, wherever it runs and whenever it is killed."""

import signal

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
    return Study(folder / "study", figures=True).set({**TINY, **settings, "encoder.sequences": "transformer"})


def outputs(study):
    files = [file for name in ("data", "metrics", "reports") for file in (study.root / name).rglob("*")]
    kept = [file for file in files if file.is_file() and ".partial" not in str(file)]
    return {file.relative_to(study.root).as_posix(): file.read_bytes() for file in kept}


def differing(study, expected):
    found = outputs(study)
    return sorted(name for name in {*found, *expected} if found.get(name) != expected.get(name))


@pytest.fixture(scope="module")
def expected(new):
    """From a run as a user starts it, with each stage in a new interpreter."""
    alone = new.copy_to(new.root.parent / "alone", cold=True)
    alone.dvc("repro", FAIRREFUSE_WORKERS="1")
    found = outputs(alone)
    assert {"data/predictions.parquet", "data/model/model.json", "reports/report.html"} < found.keys()
    return found


def test_on_a_cluster_that_loses_a_worker(new, expected, tmp_path):
    study = new.copy_to(tmp_path / "study")
    with (
        study.dask_cluster(tmp_path / "scheduler.json") as (address, doomed),
        study.start("dvc", "repro", FAIRREFUSE_SCHEDULER=address) as repro,
    ):
        wait_until(study.epochs_done, 300)
        doomed.kill()
        output, _ = repro.communicate(timeout=600)
    assert repro.returncode == 0, output
    assert differing(study, expected) == []


def test_after_a_kill_in_every_stage_as_it_publishes_its_first_file(new, expected, tmp_path):
    study = new.copy_to(tmp_path / "study")
    for stage in study.stages():
        command, environment = ("sh", "stages/run", *stage), {"FAIRREFUSE_WORKERS": "2"}
        with study.start(*command, **environment, DIE_BEFORE_FIRST_OUTPUT="1") as doomed:
            output, _ = doomed.communicate(timeout=300)
        assert doomed.returncode == -signal.SIGKILL, output
        study.run(*command, **environment)
    assert differing(study, expected) == []
