"""Temporary studies, and small invented cohorts to put in them."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, nullcontext, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import warm
import yaml
from ruamel.yaml import YAML
from shortcuts import blank_figures

from fairrefuse.base.storage import read_json, read_table
from fairrefuse.pipeline import run_stage

ROOT = Path(__file__).parents[1]
TEMPLATE = [
    "dvc.yaml",
    "params.yaml",
    "reading.yaml",
    ".gitignore",
    ".gitattributes",
    ".dvcignore",
    ".dvc/config",
    ".dvc/.gitignore",
]
TINY = {"epochs": 2, "encoder.width": 8, "encoder.heads": 2, "encoder.feed_forward": 8}
SMALL_COHORT = {"simulated.people": 80, "simulated.median_frames": 12}
GIT_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "fairrefuse"), ("EMAIL", "tests@example.org"))
}


class Study:
    """A study folder. `run_stages` is quick, in this process; `dvc` is the real thing.

    To save time, its reports have blank figures unless `figures` is set, and its commands are forked from
    one process that has the libraries loaded unless `cold` is set.
    """

    def __init__(self, root, *, figures=False, cold=False):
        self.root, self.figures, self.cold = root, figures, cold

    @classmethod
    def create(cls, root, **options):
        for name in TEMPLATE:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, root / name)
        for name in ("stages", "plugins", "src"):
            shutil.copytree(ROOT / name, root / name)
        return cls(root, **options).set({**TINY, **SMALL_COHORT})

    def copy_to(self, root, *, cold=False):
        shutil.copytree(self.root, root, symlinks=True)
        return Study(root, figures=self.figures, cold=cold)

    @property
    def params(self):
        return YAML().load(self.root / "params.yaml")

    def set(self, changes):
        params = self.params
        for key, value in changes.items():
            *sections, last = key.split(".")
            block = params
            for section in sections:
                block = block[section]
            block[last] = value
        YAML().dump(params, self.root / "params.yaml")
        return self

    def use_table(self, folder, modalities=("voice", "survey")):
        return self.set({"data.source": "table", "data.path": str(folder), "modalities": list(modalities)})

    def stage(self, name, *arguments):
        with (
            chdir(self.root),
            mock.patch.object(sys, "argv", ["", name, *arguments]),
            mock.patch.dict(os.environ, {"FAIRREFUSE_WORKERS": "1", "DVC_ROOT": str(self.root)}),
            nullcontext() if self.figures else blank_figures(),
        ):
            run_stage()

    def stages(self):
        """Each stage's name and arguments, in an order in which they can run."""
        params = yaml.safe_load((self.root / "params.yaml").read_text())
        yield ("validate",)
        yield from (("extract", modality) for modality in params.get("extract", {}))
        yield ("ingest",)
        for modality in params["modalities"]:
            yield from (("train", modality, variant) for variant in params["methods"])
            yield from (("embed", modality), ("consistency", modality))
        yield from (("cross_attention", variant) for variant in params["cross_attention"])
        yield from (("refnet",), ("probe",), ("export",), ("report",))

    def run_stages(self, last="report"):
        stages = list(self.stages())
        end = max(number for number, (name, *_) in enumerate(stages) if name == last)
        for stage in stages[: end + 1]:
            self.stage(*stage)
        return self

    def _environment(self, command, extra):
        inherited = {name: value for name, value in os.environ.items() if name != "DVC_ROOT"}
        programs = [Path(sys.executable).parent]
        if not self.cold and (command[0] in warm.SERVED or command[:2] == ("sh", "stages/run")):
            programs.insert(0, warm.commands())
        if (recorded := self.root / ".fairrefuse/python").exists() and "PATH" not in extra:
            recorded.write_text(str(programs[0] / "python"))  # a study from `init` ignores the PATH
        path = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
        figures = {} if self.figures else {"BLANK_FIGURES": "1"}
        own_server = {} if self.cold else {"FAIRREFUSE_WARM": "0"}
        return {**inherited, **GIT_IDENTITY, **figures, **own_server, "PATH": path, **extra}

    def run(self, *command, status=0, **environment):
        done = subprocess.run(
            command,
            cwd=self.root,
            env=self._environment(command, environment),
            capture_output=True,
            text=True,
        )
        output = done.stdout + done.stderr
        assert done.returncode == status, output
        assert "Traceback" not in output, output
        return output

    @contextmanager
    def start(self, *command, **environment):
        """Run in the background. Leaving the block is `kill -9` of the command and all its children."""
        with subprocess.Popen(
            command,
            cwd=self.root,
            env=self._environment(command, environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            process_group=0,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    @contextmanager
    def dask_cluster(self, file, **environment):
        """The address of a scheduler on loopback, and the process of one of its two workers."""
        local = ("--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard")
        dask, shared = (sys.executable, "-m", "dask"), (*local, "--scheduler-file", file)
        worker = (*dask, "worker", *shared, "--no-nanny", "--nthreads", "1")
        worker += ("--preload", "fairrefuse.steps.train")  # or one may finish while the other imports torch
        with (
            self.start(*dask, "scheduler", *shared, "--port", "0"),
            self.start(*worker, **environment) as first,
            self.start(*worker, **environment),
        ):
            wait_until(lambda: file.exists() and file.read_text().endswith("}"))
            address = json.loads(file.read_text())["address"]
            waiting = f"import distributed; distributed.Client({address!r}).wait_for_workers(2, 120)"
            self.run(sys.executable, "-c", waiting)
            yield address, first

    def dvc(self, *arguments, **options):
        return self.run("dvc", *arguments, **options)

    def repro(self, *arguments):
        """The names of the stages that really ran."""
        lines = self.dvc("repro", *arguments).splitlines()
        return {line.split("'")[1] for line in lines if line.startswith("Running stage")}

    def commit(self):
        self.run("git", "init", "--quiet", "--initial-branch=main")
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--message", "Snapshot")
        return self

    def append(self, name, text):
        with (self.root / name).open("a") as file:
            file.write(text)

    def table(self, name):
        return read_table(self.root / name)

    def json(self, name):
        return read_json(self.root / name)

    def metrics(self):
        return {file.name: file.read_bytes() for file in (self.root / "metrics").glob("*.json")}

    def checkpoints(self):
        files = (self.root / "data/checkpoints").rglob("*.safetensors")
        return {file.relative_to(self.root): file.read_bytes() for file in files}

    def saving_every_epoch(self):
        """Tiny fits would end before their first save. Only commands run the study's own copy of the code."""
        self.append("src/fairrefuse/steps/train.py", "SECONDS_BETWEEN_SAVES = 0\n")
        return self

    def epochs_done(self):
        """Of each fit that the stage now running has begun."""
        return [file.stat().st_size for file in (self.root / ".fairrefuse/resume").rglob("*.epochs")]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def write_cohort(folder, people=90, groups=("female", "male"), seed=0):
    """A `table` folder with a fixed split, a sequence and a one-row modality, and every kind of gap."""
    random = np.random.default_rng(seed)
    number = np.arange(people)
    ids, labels = [f"p{1000 * seed + n:03d}" for n in number], number % 2
    subjects = {
        "sample_id": ids,
        "label": labels,
        "gender": np.array(groups)[number // 2 % len(groups)],
        "split": np.array(["train", "train", "train", "validation", "test"])[number % 5],
    }
    folder.mkdir()
    pd.DataFrame(subjects).to_csv(folder / "subjects.csv", index=False)
    survey = pd.DataFrame(random.normal(size=(people, 3)) + labels[:, None], columns=["a", "b", "c"]).round(4)
    survey = survey.mask(random.random(survey.shape) < 0.1).assign(sample_id=ids)
    survey[number % 11 != 5].to_csv(folder / "survey.csv", index=False)
    recordings = []
    for sample_id, label in zip(ids[3:], labels[3:], strict=True):
        frames = random.normal(size=(random.integers(2, 40), 2)) + random.normal(label, size=2)
        frames[1:][random.random(len(frames) - 1) < 0.2] = np.nan
        recording = pd.DataFrame(frames.round(4), columns=["pitch", "energy"])
        recordings.append(recording.assign(sample_id=sample_id, time=np.arange(len(frames))))
    pd.concat(recordings).to_csv(folder / "voice.csv", index=False)
    return folder
