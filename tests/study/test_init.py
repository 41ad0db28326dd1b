"""`fairrefuse init` and `upgrade`."""

import subprocess
import sys

import pytest
from studies import ROOT, Study

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.study import template
from fairrefuse.study.create import init_study, upgrade_study
from fairrefuse.study.sharing import is_shared, share_model


@pytest.fixture
def study(tmp_path):
    init_study(tmp_path / "study")
    return Study(tmp_path / "study")


@pytest.fixture
def newer(study, tmp_path, monkeypatch):
    """An installed version that changes two files, adds one and drops one."""
    root = study.copy_to(tmp_path / "installed")
    root.append("dvc.yaml", "# newer\n")
    root.append("src/fairrefuse/models/cid.py", "# newer\n")
    root.append("stages/added.py", "# newer\n")
    (root.root / "stages/probe.py").unlink()
    monkeypatch.setattr(template, "ROOT", root.root)
    monkeypatch.setattr(template, "_PACKAGE", root.root / "src/fairrefuse")


def test_a_new_study_is_a_commit_of_this_repositorys_own_files(study):
    assert study.run("git", "status", "--porcelain") == ""
    for name in ("dvc.yaml", "params.yaml", "stages/train.py", "src/fairrefuse/report/templates/page.html"):
        assert (study.root / name).read_bytes() == (ROOT / name).read_bytes()
    assert upgrade_study(study.root) == 0


def test_features_and_notes_in_the_folder_stay_out_of_git(cohort, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    init_study(tmp_path, "table", cohort.rename(tmp_path / "raw [v2] *"))
    study = Study(tmp_path)
    assert study.params["modalities"] == ["survey", "voice"]
    assert study.run("git", "status", "--porcelain") == "?? notes.txt\n"


def test_a_users_file_is_never_overwritten(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(FairReFuseError, match=r"params\.yaml already exists"):
        init_study(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_failed_init_leaves_nothing(tmp_path):
    with pytest.raises(FairReFuseError, match="nowhere"):
        init_study(tmp_path / "study", "table", tmp_path / "nowhere")
    assert list(tmp_path.iterdir()) == []


def test_a_mismatch_is_pointed_out_until_the_upgrade(study, newer, capsys):
    template.warn_of_mismatch(study.root)
    assert "fairrefuse upgrade" in capsys.readouterr().err
    assert upgrade_study(study.root) == 4
    changed = study.run("git", "status", "--porcelain", "src", "stages").splitlines()
    assert changed == [" M src/fairrefuse/models/cid.py", " D stages/probe.py", "?? stages/added.py"]
    template.warn_of_mismatch(study.root)
    assert capsys.readouterr().err == ""


def test_an_upgrade_keeps_edits_settings_and_sharing(study, newer, capsys):
    study.append("src/fairrefuse/models/cid.py", "# mine\n")
    study.append("stages/probe.py", "# mine\n")
    params = study.set({"lr": 0.5}).root / "params.yaml"
    params.write_text(params.read_text().replace("  patience: 6\n", ""))
    share_model(study.root, shared=True)
    upgrade_study(study.root)
    assert "you edited src/fairrefuse/models/cid.py" in capsys.readouterr().err
    endings = {
        "src/fairrefuse/models/cid.py": "# mine",
        "src/fairrefuse/models/cid.py.new": "# newer",
        "stages/probe.py": "# mine",
        "dvc.yaml": "# newer",
    }
    assert {name: (study.root / name).read_text().splitlines()[-1] for name in endings} == endings
    assert (study.params["lr"], study.params["train"]["patience"]) == (0.5, 6)
    assert is_shared(study.root)


def test_without_git_the_error_names_it_and_nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FairReFuseError, match="Install git"):
        init_study(tmp_path / "study")
    assert list(tmp_path.iterdir()) == []


def test_help_imports_no_numerical_library():
    program = "import sys, fairrefuse.cli; print(*{'numpy', 'pandas', 'torch', 'dvc'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
