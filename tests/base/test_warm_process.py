"""Stages that fork from the warm process behave as processes of their own."""

import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from studies import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a warm process")

STAGE = """
import os, sys, time
from fairrefuse.base.warm_process import run_warm
if (status := run_warm("stage")) is not None:
    sys.exit(status)
import settings
print(os.getppid(), os.getpid(), settings.VALUE, os.environ["DVC_STAGE"], *sys.argv[1:], flush=True)
exec(sys.argv[-1])
"""


@pytest.fixture
def start(tmp_path):
    """Starts a stage, whose DVC is this process."""
    (tmp_path / "stage.py").write_text(STAGE)
    (tmp_path / "settings.py").write_text("VALUE = 1")
    environment = os.environ | {
        "PYTHONPATH": str(tmp_path),
        "PYTHONDONTWRITEBYTECODE": "1",
        "FAIRREFUSE_WARM": "1",
    }

    def start(name, code="pass"):
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "stage", code],
            env=environment | {"DVC_STAGE": name},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    assert start("first").communicate()[0].split()[0] == str(os.getpid())
    server = psutil.Process(int(start("second").communicate()[0].split()[0]))
    assert server.pid != os.getpid()
    yield start
    server.kill()


def test_a_stage_gets_its_own_code_arguments_and_status(start, tmp_path):
    (tmp_path / "settings.py").write_text("VALUE = 22")
    stage = start("third", "sys.exit(3)")
    assert stage.communicate()[0].split()[2:] == ["22", "third", "sys.exit(3)"]
    assert stage.returncode == 3


def test_a_bug_keeps_its_traceback(start):
    stage = start("third", "1/0")
    assert "ZeroDivisionError" in stage.communicate()[0]
    assert stage.returncode == 1


def test_a_killed_fork_fails_its_stage(start):
    stage = start("third", "os.kill(os.getpid(),9)")
    assert "lack of memory" in stage.communicate()[0]
    assert stage.returncode == 1


def test_killing_a_stage_ends_its_work(start):
    with start("third", "time.sleep(600)") as stage:
        fork = int(stage.stdout.readline().split()[1])
        stage.kill()
    wait_until(lambda: not psutil.pid_exists(fork))


def test_it_ends_with_the_command_that_it_serves(tmp_path):
    (tmp_path / "stage.py").write_text(STAGE)
    (tmp_path / "settings.py").write_text("VALUE = 1")
    stage = f"{sys.executable} -P -m stage pass"
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "DVC_STAGE": "any", "FAIRREFUSE_WARM": "1"}
    lines = subprocess.check_output(["sh", "-c", f"{stage}; {stage}; true"], env=environment, text=True)
    first, second = (line.split()[0] for line in lines.splitlines())
    assert first != second
    command = Path(f"/proc/{second}/cmdline")
    wait_until(lambda: not psutil.pid_exists(int(second)) or not command.read_bytes())
