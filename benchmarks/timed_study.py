"""A study made with `init` and run with `dvc repro`, as a user runs it, and what that cost."""

import json
import os
import subprocess
import sys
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
    peak_gb: dict[str, float]  # by stage, of all the processes together
    auc: dict[str, float]  # by method


def time_study(folder: Path, source: Sequence[object], settings: Mapping[str, Any]) -> Cost:
    """Bytecode is cached first, as an install does."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PYTHONPATH": str(ROOT / "src"), "PATH": path, "PYTHONUNBUFFERED": "1"}
    init = [sys.executable, "-m", "fairrefuse", "init", str(folder), *map(str, source)]
    subprocess.run(init, env=environment, check=True, capture_output=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", ROOT / "src", folder], check=True)
    params = yaml_file.load(folder / "params.yaml")
    for key, value in settings.items():
        assign(params, tuple(key.split(".")), value)
    (folder / "params.yaml").write_text(yaml_file.dump(params))

    seconds, peaks, lines, samples = Counter[str](), {}, [], [0]
    stage, last = "validate", time.perf_counter()
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(["dvc", "repro"], cwd=folder, env=environment, **pipes) as process:
        threading.Thread(target=_watch_memory, args=(process, samples), daemon=True).start()
        for line in process.stdout:
            now = time.perf_counter()
            seconds[stage] += now - last
            peaks[stage] = max([peaks.get(stage, 0), *(samples.pop() / 1e9 for _ in range(len(samples)))])
            last = now
            lines.append(line)
            if line.startswith("Running stage"):
                stage = line.split("'")[1].partition("@")[0]
    if process.returncode:
        raise SystemExit("".join(lines))
    performance = json.loads((folder / "metrics/performance.json").read_text())
    return Cost(seconds, peaks, {method: metrics["auc"] for method, metrics in performance.items()})


def _watch_memory(process: subprocess.Popen[str], peaks: list[int]) -> None:
    """Resident memory, so pages that forked workers share count for each."""
    root = psutil.Process(process.pid)
    while process.poll() is None:
        with suppress(psutil.Error):
            peaks.append(sum(member.memory_info().rss for member in [root, *root.children(recursive=True)]))
        time.sleep(0.25)


def print_stages(costs: Mapping[str, Cost]) -> None:
    """A Markdown table with a column for each study."""
    studies = list(costs.values())
    rows = {stage: [f"{cost.seconds[stage]:.1f}" for cost in studies] for stage in studies[0].seconds}
    rows["all"] = [f"{cost.seconds.total():.1f}" for cost in studies]
    rows["Peak GB"] = [f"{max(cost.peak_gb.values()):.2f}" for cost in studies]
    for method in studies[0].auc.keys() - {"constant"}:
        rows[f"AUC of {method}"] = [f"{cost.auc[method]:.3f}" for cost in studies]
    for name, cells in {"Seconds": list(costs), "---": ["---"] * len(costs), **rows}.items():
        print(f"| {name} | {' | '.join(cells)} |")
