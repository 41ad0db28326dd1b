"""A study made with `init` and run with `dvc repro`, as a user runs it, and what that cost."""

import io
import json
import os
import subprocess
import sys
import tarfile
import threading
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from fairrefuse.study import yaml_file
from fairrefuse.study.params_file import assign

ROOT = Path(__file__).resolve().parents[1]


@dataclass(frozen=True)
class Cost:
    seconds: Counter[str]  # by stage, with DVC's own work on it
    peak_gb: float  # of all the processes together
    auc: dict[str, float]  # by method


def check_out(commit: str, folder: Path) -> Path:
    """The project at an earlier commit, to run with this environment's libraries."""
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, capture_output=True).stdout
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def time_study(
    folder: Path,
    source: Sequence[object],
    settings: Mapping[str, Any],
    project: Path = ROOT,
    *,
    memory: bool = True,
) -> Cost:
    """Bytecode is cached first, as an install does. Watching the `memory` takes some of a core."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PYTHONPATH": str(project / "src"), "PATH": path, "PYTHONUNBUFFERED": "1"}
    subprocess.run([sys.executable, "-m", "compileall", "-q", project / "src"], check=True)
    started, init = time.perf_counter(), [sys.executable, "-m", "fairrefuse", "init", folder, *source]
    subprocess.run(list(map(str, init)), env=environment, check=True, stdout=subprocess.DEVNULL)
    params = yaml_file.load(folder / "params.yaml")
    for key, value in settings.items():
        assign(params, tuple(key.split(".")), value)
    (folder / "params.yaml").write_text(yaml_file.dump(params))

    stage, last = "validate", time.perf_counter()
    seconds, lines, used = Counter[str](init=last - started), [], [0]
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["dvc", "repro"], cwd=folder, env=environment, process_group=0, **pipes) as process:
        if memory:
            threading.Thread(target=_watch_memory, args=(process, used), daemon=True).start()
        for line in process.stdout:
            now = time.perf_counter()
            seconds[stage] += now - last
            last = now
            lines.append(line)
            if line.startswith("Running stage"):
                stage = line.split("'")[1].partition("@")[0]
    if process.returncode:
        raise SystemExit("".join(lines))
    performance = json.loads((folder / "metrics/performance.json").read_text())
    return Cost(seconds, max(used) / 1e9, {method: found["auc"] for method, found in performance.items()})


def _watch_memory(process: subprocess.Popen[str], samples: list[int]) -> None:
    """The whole process group, as the warm process is no child of DVC. Shared pages count once."""
    while process.poll() is None:
        with suppress(psutil.Error, ProcessLookupError):
            group = [pid for pid in psutil.pids() if os.getpgid(pid) == process.pid]
            samples.append(sum(psutil.Process(pid).memory_full_info().pss for pid in group))
        time.sleep(1)


def print_stages(costs: Mapping[str, Cost]) -> None:
    """A Markdown table with a column for each study."""
    studies = list(costs.values())
    rows = {stage: [f"{cost.seconds[stage]:.1f}" for cost in studies] for stage in studies[0].seconds}
    rows["all"] = [f"{cost.seconds.total():.1f}" for cost in studies]
    rows["dvc repro alone"] = [f"{cost.seconds.total() - cost.seconds['init']:.1f}" for cost in studies]
    rows["all, over the first"] = [f"{c.seconds.total() / studies[0].seconds.total():.2f}" for c in studies]
    if studies[0].peak_gb:
        rows["Peak GB"] = [f"{cost.peak_gb:.2f}" for cost in studies]
    for method in sorted(studies[0].auc.keys() - {"constant"}):
        rows[f"AUC of {method}"] = [f"{cost.auc[method]:.3f}" for cost in studies]
    for name, cells in {"Seconds": list(costs), "---": ["---"] * len(costs), **rows}.items():
        print(f"| {name} | {' | '.join(cells)} |")
