"""The README and the tutorial, followed in new virtual environments."""

import json
import os
import shutil
import sys

import pandas as pd
import pytest
from manual import as_script
from media_files import write_voices
from studies import ROOT, Study

pytestmark = pytest.mark.slow
# Nothing may come from the environment that runs the tests.
ELSEWHERE = os.pathsep.join(it for it in os.get_exec_path() if not it.startswith(sys.prefix))


@pytest.fixture
def checkout(tmp_path):
    folder = tmp_path / "checkout"
    listed = Study(ROOT).run("git", "ls-files", "--cached", "--others", "--exclude-standard")
    for name in filter(lambda name: (ROOT / name).is_file(), listed.splitlines()):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return Study(folder).commit()


def test_the_readme(checkout, tmp_path):
    script = as_script("README.md")
    assert "\nmake test\n" in script
    write_voices(tmp_path / "my-recordings")
    write_voices(tmp_path / "new-recordings", people=2)
    # The test suite has its own turn in CI.
    checkout.run("bash", "-c", script.replace("\nmake test\n", "\n"), PATH=ELSEWHERE, PYTHONPATH="")
    assert checkout.params["lr"] == 0.0005
    assert Study(tmp_path / "my-study").json("metrics/performance.json")["fairrefuse"]["auc"] > 0.7


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_the_tutorial(checkout, origin, tmp_path):
    target = f"git+{checkout.root.as_uri()}"
    if origin == "wheel":
        checkout.run(sys.executable, "-m", "build", "--outdir", str(tmp_path))
        (target,) = tmp_path.glob("*.whl")
    checkout.run(sys.executable, "-m", "venv", str(tmp_path / "venv"))
    checkout.run(tmp_path / "venv/bin/pip", "install", "--quiet", "--constraint", "requirements.txt", target)
    shutil.rmtree(checkout.root)

    lab, path = Study(tmp_path / "lab"), f"{tmp_path / 'venv/bin'}{os.pathsep}{ELSEWHERE}"
    lab.root.mkdir()
    if origin == "git_url":  # it builds the same wheel, so the first stages are enough
        lab.run("bash", "-c", "fairrefuse init . && dvc repro ingest", PATH=path, PYTHONPATH="")
        assert len(lab.table("data/samples.parquet")) == 961
        return
    output = lab.run("bash", "-c", as_script("docs/tutorial.md"), PATH=path, PYTHONPATH="")
    assert output.count("Running stage 'train@voice-plain'") == 2  # not again for the study's own method
    study = Study(lab.root / "study")
    assert study.params["lr"] == 0.0005
    assert "average" in json.dumps(study.json("reports/results.json"))
    assert pd.read_csv(lab.root / "scores.csv").score.between(0, 1).tolist() == [True] * 5
