"""The README and the tutorial, followed in new virtual environments."""

import json
import os
import shutil
import sys
import sysconfig
import tomllib
import venv
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from manual import as_script
from media_files import write_voices
from packaging.requirements import Requirement
from studies import ROOT, Study

pytestmark = pytest.mark.slow
# Nothing may come from the environment that runs the tests.
ELSEWHERE = os.pathsep.join(it for it in os.get_exec_path() if not it.startswith(sys.prefix))


def environment_with(folder, requirements):
    """A new virtual environment that has only those requirements and theirs, and not fairrefuse.

    They are linked from the tests' own, as installing torch takes minutes. pip finds them satisfied,
    and an import that nothing declares still fails.
    """
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    pending, seen = [Requirement(line) for line in ("pip", *requirements)], set()
    while pending:
        wanted = pending.pop()
        if (key := (wanted.name, *sorted(wanted.extras))) in seen:
            continue
        seen.add(key)
        installed = metadata.distribution(wanted.name)
        for name in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(installed.locate_file(name))
        for script in installed.entry_points.select(group="console_scripts"):
            call = f"import sys, {script.module}\nsys.exit({script.module}.{script.attr}())"
            (folder / "bin" / script.name).write_text(f"#!{folder}/bin/python\n{call}\n")
            (folder / "bin" / script.name).chmod(0o755)
        pending += needed(installed.requires or [], wanted.extras)
    return folder


def needed(lines, extras=()):
    return [
        requirement
        for requirement in map(Requirement, lines)
        if not requirement.marker
        or any(requirement.marker.evaluate({"extra": extra}) for extra in ("", *extras))
    ]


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
    pinned = [line for line in (ROOT / "requirements.txt").read_text().splitlines() if line[:1].isalnum()]
    environment_with(checkout.root / ".venv", map(str, needed(pinned)))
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
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    environment_with(tmp_path / "venv", declared)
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
