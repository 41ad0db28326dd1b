"""A study as it was published opens with one printed command."""

import shlex

import pytest
from manual import blocks
from studies import GIT_IDENTITY, ROOT
from typer.testing import CliRunner

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_table
from fairrefuse.cli import app
from fairrefuse.config import load_params
from fairrefuse.steps.ingest import ingest

NHANES = ROOT.parent / "shared/data/as-published/nhanes-2011"


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Follows the command that `init` prints, and gives it with the samples and the features by modality."""
    monkeypatch.chdir(tmp_path)
    for name, value in GIT_IDENTITY.items():
        monkeypatch.setenv(name, value)

    def opened(folder):
        with pytest.raises(FairReFuseError) as stop:
            CliRunner().invoke(app, ["init", "study", "table", str(folder)], catch_exceptions=False)
        command = str(stop.value).splitlines()[-1]
        CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
        monkeypatch.chdir("study")
        ingest(params := load_params())
        features = {
            name: list(read_table(paths.modality_table(paths.FEATURES, name)))[1:]
            for name in params.modalities
        }
        return command, read_table(paths.SAMPLES), features

    return opened


def test_the_tutorials_study(opened):
    (_, data), (_, commands), *_ = blocks("docs/tutorial.md")
    exec(data, {})
    command, samples, features = opened("published")
    assert command == commands.splitlines()[0]
    assert (len(samples), set(samples["group"])) == (294, {"female", "male"})
    assert features == {"sleep": ["hours", "wakings"], "voice": ["time", "pitch", "energy"]}


@pytest.mark.slow
@pytest.mark.skipif(not NHANES.exists(), reason="the CDC's tables for 2011-2012 are not in ../shared/data")
def test_nhanes_2011(opened):
    _, samples, features = opened(NHANES)
    counts = samples.groupby("group")["label"].agg(["sum", "size"])
    assert counts.to_numpy().tolist() == [[280, 2442], [160, 2483]]
    assert not [
        name for names in features.values() for name in names if name.startswith(("DPQ", "WT", "SDMV"))
    ]
