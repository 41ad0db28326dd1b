"""Temporary studies, and small invented cohorts to put in them."""

import os
import runpy
import shutil
import signal
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from fairrefuse.base.storage import read_json, read_table

ROOT = Path(__file__).parents[1]
TEMPLATE = [
    "dvc.yaml",
    "params.yaml",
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
    """A study folder. `run_stages` is quick, in this process; `dvc` is the real thing."""

    def __init__(self, root):
        self.root = root

    @classmethod
    def create(cls, root):
        for name in TEMPLATE:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, root / name)
        for name in ("stages", "plugins", "src"):
            shutil.copytree(ROOT / name, root / name)
        return cls(root).set({**TINY, **SMALL_COHORT})

    def copy_to(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Study(root)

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
        ):
            runpy.run_module("fairrefuse.pipeline")

    def run_stages(self, last="report"):
        params = self.params
        self.stage("validate")
        for modality in params.get("extract", {}):
            self.stage("extract", modality)
        self.stage("ingest")
        for modality in params["modalities"]:
            for variant in params["methods"]:
                self.stage("train", modality, variant)
            self.stage("embed", modality)
            self.stage("consistency", modality)
        for variant in params["cross_attention"]:
            self.stage("cross_attention", variant)
        for name in ("refnet", "probe", "export", "report"):
            self.stage(name)
            if name == last:
                break
        return self

    def environment(self, **extra):
        inherited = {name: value for name, value in os.environ.items() if name != "DVC_ROOT"}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return {**inherited, **GIT_IDENTITY, "PATH": path, **extra}

    def run(self, *command, status=0, **environment):
        done = subprocess.run(
            command, cwd=self.root, env=self.environment(**environment), capture_output=True, text=True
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
            env=self.environment(**environment),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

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

    def epochs_done(self):
        """Of each fit that the stage now running has begun."""
        return [file.stat().st_size for file in (self.root / ".fairrefuse/resume").rglob("*.epochs")]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def write_cohort(folder, people=90, groups=("female", "male")):
    """A `table` folder with a fixed split, a sequence and a one-row modality, and every kind of gap."""
    random = np.random.default_rng(0)
    number = np.arange(people)
    ids, labels = [f"p{n:03d}" for n in number], number % 2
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
