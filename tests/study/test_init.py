"""`fairrefuse init` and `upgrade`."""

import shutil
import subprocess
import sys

import pytest
from studies import ROOT, SMALL_COHORT, TINY, Study

from fairrefuse import __version__
from fairrefuse.base import library
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import Params, load_params
from fairrefuse.study import template
from fairrefuse.study.create import init_study
from fairrefuse.study.sharing import is_shared, share_model
from fairrefuse.study.upgrade import Upgrade, upgrade_study


@pytest.fixture
def study(tmp_path):
    init_study(tmp_path / "study")
    return Study(tmp_path / "study")


@pytest.fixture
def newer(study, tmp_path, monkeypatch):
    """An installed version that changes a template and dvc.yaml, adds a script and drops a file."""
    root = Study.create(tmp_path / "installed")
    root.append("dvc.yaml", "# newer\n")
    root.append("src/fairrefuse/report/templates/page.css", "/* newer */\n")
    root.append("stages/added.py", "# newer\n")
    root.append("stages/train.py", "# newer\n")
    (root.root / "stages/lines.json").unlink()
    monkeypatch.setattr(template, "ROOT", root.root)
    for module in (template, library):
        monkeypatch.setattr(module, "PACKAGE", root.root / "src/fairrefuse")


@pytest.fixture
def released(tmp_path):
    """A study that the first release made, with that release's own code from git."""
    archive = subprocess.run(["git", "archive", "040f715"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the history that holds the first release")
    (release := tmp_path / "release").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=release, check=True)
    Study(tmp_path).run(sys.executable, "-m", "fairrefuse", "init", "old", PYTHONPATH=str(release / "src"))
    shutil.rmtree(release)
    return Study(tmp_path / "old")


def test_a_new_study_is_a_small_commit_without_the_library(study):
    assert study.run("git", "status", "--porcelain") == ""
    assert len(study.run("git", "ls-files").splitlines()) <= 41
    assert not (study.root / "src").exists()
    assert (study.root / "dvc.yaml").read_bytes() == (ROOT / "dvc.yaml").read_bytes()
    assert (study.root / "stages/train.py").read_bytes() == (ROOT / "stages/train.py").read_bytes()
    params = load_params(study.root / "params.yaml")
    assert (params.folds, params.data, params.methods) == (5, Params().data, Params().methods)
    assert upgrade_study(study.root).changes == 0


def test_features_and_notes_in_the_folder_stay_out_of_git(cohort, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    init_study(tmp_path, "table", cohort.rename(tmp_path / "raw [v2] *"))
    study = Study(tmp_path)
    assert study.params["modalities"] == ["survey", "voice"]
    assert study.run("git", "status", "--porcelain") == ""


def test_a_users_file_is_never_overwritten(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(FairReFuseError, match=r"params\.yaml already exists"):
        init_study(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_failed_init_leaves_nothing(tmp_path):
    with pytest.raises(FairReFuseError, match="nowhere"):
        init_study(tmp_path / "study", "table", tmp_path / "nowhere")
    assert list(tmp_path.iterdir()) == []


def test_other_code_stops_the_stages_until_an_upgrade_marks_the_packages_that_changed(study, newer, capsys):
    template.warn_of_mismatch(study.root)
    assert "fairrefuse upgrade" in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        study.stage("validate")
    assert "this study records. Run `fairrefuse upgrade`" in capsys.readouterr().err
    assert upgrade_study(study.root).changes == 5
    changed = study.run("git", "status", "--porcelain", "stages").splitlines()
    assert changed == [
        " M stages/code/report",
        " D stages/lines.json",
        " M stages/train.py",
        "?? stages/added.py",
    ]
    template.warn_of_mismatch(study.root)
    assert capsys.readouterr().err == ""


def test_an_upgrade_keeps_edits_settings_and_sharing(study, newer, capsys):
    study.append("stages/train.py", "# mine\n")
    study.append("stages/lines.json", "# mine\n")
    params = study.set({"lr": 0.5}).root / "params.yaml"
    params.write_text(params.read_text().replace("  patience: 6\n", ""))
    share_model(study.root, shared=True)
    upgrade_study(study.root)
    assert "you edited stages/train.py" in capsys.readouterr().err
    endings = {
        "stages/train.py": "# mine",
        "stages/train.py.new": "# newer",
        "stages/lines.json": "# mine",
        "dvc.yaml": "# newer",
    }
    assert {name: (study.root / name).read_text().splitlines()[-1] for name in endings} == endings
    assert (study.params["lr"], study.params["train"]["patience"]) == (0.5, 6)
    assert is_shared(study.root)


def test_an_upgrade_says_what_will_move_and_keeps_the_earlier_results(study, newer):
    record = study.root / "fairrefuse.json"
    record.write_text(record.read_text().replace(__version__, "0.2.0"))
    for name in ("data/model/model.json", "reports/report.html"):
        (study.root / name).parent.mkdir(parents=True)
        study.append(name, "earlier")
    study.append("dvc.lock", "stages: {s: {outs: [{path: data/model}, {path: reports/report.html}]}}")
    done = upgrade_study(study.set({"folds": 5}).root)
    said = " ".join(done.moving)
    assert "`logistic` baseline" in said
    assert "folds share" in said
    assert "Whisper" not in said
    assert "several samples" not in said
    assert (study.root / done.kept / "data/model/model.json").read_text() == "earlier"
    assert (study.root / done.kept / "reports/report.html").read_text() == "earlier"
    assert "before-upgrade" not in study.run("git", "status", "--porcelain")
    assert upgrade_study(study.root) == Upgrade(0, [], None)


def test_a_clone_with_windows_line_ends_has_the_same_bytes(study, tmp_path):
    study.run("git", "-c", "core.autocrlf=true", "clone", "--quiet", ".", str(tmp_path / "clone"))
    for name in study.run("git", "ls-files").splitlines():
        assert (tmp_path / "clone" / name).read_bytes() == (study.root / name).read_bytes()


def test_a_study_of_the_first_release_is_converted_and_runs(released, capsys):
    released.append("src/fairrefuse/models/cid.py", "# mine\n")
    released.append("src/fairrefuse/rules/added.py", "# mine\n")
    (released.root / "plugins/variants").mkdir()
    released.append("plugins/variants/mine.py", "from fairrefuse.plugin import Head as Variant\n")
    released.set(
        {**TINY, **SMALL_COHORT, "methods": {"mine": ["stacking"]}, "report.tracked": ["mine_stacking"]}
    )
    pipeline = released.root / "dvc.yaml"
    pipeline.write_text(pipeline.read_text().replace("model: {push: false}", "model: {push: true}"))
    moving = upgrade_study(released.root).moving
    assert any("several samples" in line for line in moving)
    assert not any("fairrefuse_plus:" in line for line in moving)

    kept, warnings = released.root / "before-upgrade", capsys.readouterr().err
    edited = sorted(file.relative_to(kept).as_posix() for file in kept.rglob("*.*"))
    assert edited == ["src/fairrefuse/models/cid.py", "src/fairrefuse/rules/added.py"]
    assert all(name in warnings and (kept / name).read_text().endswith("# mine\n") for name in edited)
    assert not (released.root / "src").exists()
    assert is_shared(released.root)
    assert upgrade_study(released.root).changes == 0
    assert "train@audio-mine" in released.dvc("status")
    assert list(released.run_stages().json("metrics/performance.json")) == ["mine_stacking"]


def test_without_git_the_error_names_it_and_nothing_is_left(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(FairReFuseError, match="Install git"):
        init_study(tmp_path / "study")
    assert list(tmp_path.iterdir()) == []


def test_help_imports_no_numerical_library():
    program = "import sys, fairrefuse.cli; print(*{'numpy', 'pandas', 'torch', 'dvc'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
