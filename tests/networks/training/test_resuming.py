"""Training that stops short, and what the next attempt makes of it."""

import errno
import os
import shutil
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
from studies import Study, write_cohort

from fairrefuse.base import registry
from fairrefuse.networks.training.trainer import Trainer

pytestmark = pytest.mark.xdist_group("resuming")


@pytest.fixture(scope="module")
def ingested(tmp_path_factory):
    folder = tmp_path_factory.mktemp("resuming")
    study = Study.create(folder / "study").use_table(write_cohort(folder / "cohort"))
    study.set({"epochs": 3, "seeds": [0, 1]}).stage("ingest")
    return study


@pytest.fixture
def study(ingested, tmp_path, monkeypatch):
    monkeypatch.setattr("fairrefuse.steps.train.SECONDS_BETWEEN_SAVES", 0)
    return ingested.copy_to(tmp_path / "study")


def interrupt(study, variant="cid", *, after=5):
    """Stop in the second fit's last epoch."""
    run_epoch, allowed = Trainer.run_epoch, iter(range(after))

    def run_or_stop(trainer):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        run_epoch(trainer)

    with mock.patch.object(Trainer, "run_epoch", run_or_stop), pytest.raises(SystemExit, match="130"):
        study.stage("train", "voice", variant)
    assert not (study.root / "data/checkpoints/voice" / variant).exists()


@pytest.mark.parametrize("variant", registry.entries("variants"))
def test_a_resumed_stage_writes_the_bytes_of_an_undisturbed_one(study, variant, capsys):
    interrupt(study, variant)
    study.stage("train", "voice", variant)
    said = "".join(capsys.readouterr())
    assert "1 of 2 fits were already finished" in said
    assert "resumed after epoch 2" in said
    assert list((study.root / ".fairrefuse/resume").iterdir()) == []
    resumed = study.checkpoints()
    study.stage("train", "voice", variant)
    assert study.checkpoints() == resumed


@pytest.mark.parametrize("size", [0, 300])
def test_damaged_state_is_discarded(study, size, capsys):
    study.stage("train", "voice", "cid")
    expected = study.checkpoints()
    shutil.rmtree(study.root / "data/checkpoints")
    interrupt(study)
    for file in (study.root / ".fairrefuse/resume").rglob("*.safetensors"):
        os.truncate(file, size)
    study.stage("train", "voice", "cid")
    assert capsys.readouterr().err.count("is damaged") == 2
    assert study.checkpoints() == expected


@pytest.mark.parametrize("changed", ["parameters", "data", "code"])
def test_state_made_with_anything_else_is_not_resumed(study, cohort, changed, capsys):
    plugin = study.root / "plugins/variants/mine.py"
    plugin.parent.mkdir()
    plugin.write_text("from fairrefuse.networks.debiasing.head import Head as Variant\n")
    interrupt(study, "mine")
    if changed == "parameters":
        study.set({"encoder.dropout": 0.2})
    elif changed == "data":
        pd.read_csv(cohort / "voice.csv").eval("pitch = pitch + 1").to_csv(cohort / "voice.csv", index=False)
        study.use_table(cohort).stage("ingest")
    else:
        study.append(plugin, "# edited\n")
    study.stage("train", "voice", "mine")
    said = "".join(capsys.readouterr())
    assert "already finished" not in said
    assert "resumed" not in said


def test_a_full_disk_is_named_and_leaves_no_broken_file(study, capsys):
    write_bytes, room = Path.write_bytes, iter(range(2))

    def write_half_once_full(path, content):
        if path.suffix != ".partial" or next(room, None) is not None:
            return write_bytes(path, content)
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, "No space left on device")

    with mock.patch.object(Path, "write_bytes", write_half_once_full), pytest.raises(SystemExit, match="2"):
        study.stage("train", "voice", "cid")
    assert "the disk is full while writing" in capsys.readouterr().err
    assert study.checkpoints() == {}
    assert list(study.root.rglob("*.partial")) == []
    study.stage("train", "voice", "cid")
    assert "resumed after epoch" in "".join(capsys.readouterr())
