"""Experiments, diffs and the reproducibility check, each in its own copy of a finished study."""

import json
import platform
import sys

import pytest
from studies import Study

from fairrefuse.study.verify import stale_entries

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("experiments"))
    study.set(
        {"simulated.people": 250, "modalities": ["audio"], "methods": {"cid": ["refnet"]}}
    ).commit().repro()
    return study.commit()


@pytest.fixture
def study(finished, tmp_path):
    return finished.copy_to(tmp_path / "study")


@pytest.fixture
def clone(finished, tmp_path):
    finished.run("git", "clone", "--quiet", ".", str(tmp_path / "clone"))
    return Study(tmp_path / "clone")


def assert_lr_and_metrics_changed(study, revision):
    lr = json.loads(study.dvc("params", "diff", "main", revision, "--json"))["params.yaml"]["lr"]
    assert (lr["old"], lr["new"]) == (0.002, 0.0005)
    changes = json.loads(study.dvc("metrics", "diff", "main", revision, "--json"))
    assert changes["metrics/performance.json"]["fairrefuse.auc"]["diff"] != 0


def test_an_experiment_on_a_branch_shows_in_the_metrics_diff(study):
    study.run("git", "switch", "--quiet", "--create", "slower")
    study.dvc("exp", "run", "-S", "lr=0.0005")
    assert_lr_and_metrics_changed(study.commit(), "slower")


def test_a_temporary_experiment_runs_the_snapshots_code_with_the_workspaces_python(study):
    study.append("src/fairrefuse/steps/report.py", "print('running', __file__)\n")
    (study.root / ".venv").symlink_to(sys.prefix)
    study.append(".gitignore", ".venv\n")
    unactivated = {"PATH": "/usr/bin:/bin"}
    output = study.run(
        sys.executable, "-m", "dvc", "exp", "run", "--temp", "-n", "t", "-S", "lr=0.0005", **unactivated
    )
    assert ".dvc/tmp/exps" in next(line for line in output.splitlines() if line.startswith("running"))
    assert_lr_and_metrics_changed(study, "t")


def test_a_queued_experiment_runs(study):
    study.dvc("exp", "run", "--queue", "-n", "queued", "-S", "lr=0.0005")
    study.dvc("exp", "run", "--run-all")
    assert_lr_and_metrics_changed(study, "queued")


def test_a_wrong_parameter_stops_before_any_training(study):
    output = study.set({"lr": 0.1, "consistency.k": 0}).dvc("repro", status=255)
    assert "`consistency.k` is 0" in output
    assert "train@" not in output


def test_a_fresh_clone_verifies(clone):
    assert clone.run("fairrefuse", "verify").count("ok: ") == 3
    assert clone.run("git", "status", "--porcelain") == ""


ROUNDING_STAGE = """
import json, os
auc = 0.8 if os.environ.get("MKL_CBWR") == "COMPATIBLE" else 0.7
json.dump({"auc": auc}, open("metrics/performance.json", "w"))
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the portable kernels are x86's")
def test_metrics_made_with_portable_kernels_verify_where_the_cpus_own_differ(tmp_path):
    study = Study.create(tmp_path)
    (tmp_path / "metrics").mkdir()
    study.append("stages/round.py", ROUNDING_STAGE)
    (tmp_path / "dvc.yaml").write_text(
        "stages: {round: {cmd: sh stages/run round, metrics: [metrics/performance.json: {cache: false}]}}"
    )
    study.commit().dvc("repro", FAIRREFUSE_PORTABLE="1")
    assert "ok: the files in metrics/ match a fresh run with" in study.run("fairrefuse", "verify")

    (tmp_path / "metrics/performance.json").write_text('{"auc": 0.9}')
    study.dvc("commit", "--force")
    assert "auc: stored 0.9, fresh 0.7" in study.run("fairrefuse", "verify", status=1)


def test_a_stale_lock_fails(clone):
    assert "lr (modified)" not in clone.run("fairrefuse", "verify", "--lock-only")
    assert "'lr': 'modified'" in clone.set({"lr": 0.1}).run("fairrefuse", "verify", status=1)


def test_edited_code_deleted_code_and_edited_metrics_are_stale(clone):
    clone.append("src/fairrefuse/networks/debiasing/cid.py", "# edited\n")
    clone.append("metrics/performance.json", "\n")
    (clone.root / "src/fairrefuse/fusion/referee.py").unlink()
    assert set(stale_entries(clone.root)) >= {
        "train@audio-cid: src/fairrefuse/networks (modified)",
        "consistency@audio: src/fairrefuse/fusion (modified)",
        "report: metrics/performance.json (modified)",
    }
