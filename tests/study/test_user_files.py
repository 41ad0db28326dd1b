"""Nothing of the user's is deleted by a stage, or committed."""

import re
import shutil

import pytest
from studies import TINY, Study, write_cohort

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.ignoring import keep_out_of_git
from fairrefuse.study.create import init_study
from fairrefuse.study.upgrade import upgrade_study
from fairrefuse.study.use import use_source


def save(file, text="mine"):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file


@pytest.fixture
def study(tmp_path):
    init_study(tmp_path / "study")
    return Study(tmp_path / "study")


@pytest.mark.parametrize(
    "name",
    [
        "metrics/fairness.json",
        "data/samples.parquet",
        "data/model/svm.txt",
        "data/checkpoints/voice/plain/.notes",
    ],
)
def test_init_refuses_a_file_where_a_stage_writes(tmp_path, name):
    save(tmp_path / name)
    with pytest.raises(FairReFuseError, match=f"would delete .*{name}"):
        init_study(tmp_path)
    assert [it.read_text() for it in tmp_path.rglob("*") if it.is_file()] == ["mine"]


def test_init_keeps_files_beside_the_outputs_and_the_users_ignore_rules(tmp_path):
    files = [
        save(tmp_path / name)
        for name in ("data/raw/a.txt", "metrics/mine.json", "reports/figures/mine.png", ".gitignore")
    ]
    init_study(tmp_path)
    assert [file.read_text().splitlines()[-1] for file in files] == ["mine"] * 4
    assert Study(tmp_path).run("git", "status", "--porcelain") == ""


def test_git_takes_only_what_is_known_to_be_safe(study):
    people = ["p01.WAV", "labs.ods", "check.json", "notes.md", "analysis.ipynb", "no suffix", "p01.srt"]
    for folder in (".", "new/voice", "plugins", "plugins/rules", "plugins/a/b", "stages", "metrics", ".dvc"):
        for name in people:
            save(study.root / folder / name)
    safe = ["dvc.lock", "metrics/fairness.json", "plugins/rules/mine.py", "protocol.md", "stages/mine.py"]
    for name in safe:
        save(study.root / name)
    study.append(".gitignore", "!/protocol.md\n")
    study.run("git", "add", "--all")
    assert study.run("git", "diff", "--cached", "--name-only").splitlines() == [".gitignore", *safe]


def test_an_upgrade_puts_our_rules_before_the_users(study):
    save(study.root / ".gitignore", "*.csv\n/secret.py\n")
    upgrade_study(study.root)
    for name in ("secret.py", "labs.ods", "public.py"):
        save(study.root / name)
    assert study.run("git", "ls-files", "--others", "--exclude-standard") == "public.py\n"


def test_use_and_upgrade_tell_a_users_file_from_what_a_stage_wrote(study, cohort):
    def use():
        use_source("table", cohort, params_file=study.root / "params.yaml")

    study.dvc("repro", "validate")
    save(study.root / "data/plan/.DS_Store")
    assert "up to date" in study.dvc("status", "validate")
    use()
    mine = save(study.root / "data/plan/notes.txt")
    for command in (use, lambda: upgrade_study(study.root)):
        with pytest.raises(FairReFuseError, match=r"would delete .*notes\.txt"):
            command()
    mine.unlink()
    shutil.rmtree(study.root / ".dvc/cache")
    use()


@pytest.mark.parametrize("place", ["data/features", "data/pooled/mine", "data"])
def test_the_data_cannot_lie_among_the_outputs(study, cohort, place):
    shutil.copytree(cohort, study.root / place)
    with pytest.raises(FairReFuseError, match="this study's outputs"):
        use_source("table", study.root / place, params_file=study.root / "params.yaml")


def test_a_committed_file_gets_the_command_that_removes_it(study, capsys):
    file = save(study.root / "my scores.txt")
    study.run("git", "add", "--force", file.name)
    study.commit()
    keep_out_of_git(study.root, file)
    said = capsys.readouterr().err
    assert "now in .gitignore" not in said
    study.run("sh", "-c", said.split("`")[1])
    assert study.run("git", "status", "--porcelain") == 'D  "my scores.txt"\n'


def test_a_rule_on_this_machine_alone_is_not_enough(study):
    save(study.root / ".gitignore", "*.csv\n")
    save(study.root / ".git/info/exclude", "/scores.txt\n")
    keep_out_of_git(study.root, save(study.root / "scores.txt"))
    assert (study.root / ".gitignore").read_text().endswith("\n/scores.txt\n")


@pytest.mark.slow
def test_a_colleagues_clone_commits_and_pushes_no_persons_row(tmp_path):
    study, clone = Study(tmp_path / "study"), Study(tmp_path / "clone")
    study.root.mkdir()
    init_study(study.root, "table", write_cohort(study.root / "raw"))
    save(study.root / "raw/notes.txt", "p007 moved away")
    study.set({**TINY, "modalities": ["survey"], "methods": {"cid": ["refnet"]}}).run_stages(last="refnet")
    rows = study.table("data/predictions.parquet").query("method == 'fairrefuse'")
    rows.to_csv(study.root / "mine.txt")
    study.set({"own_predictions": {"mine": "mine.txt"}})
    study.dvc("remote", "add", "--default", "lab", str(tmp_path / "storage"))
    study.dvc("repro")
    study.commit().dvc("push")
    study.run("git", "clone", "--quiet", "--bare", ".", str(tmp_path / "remote.git"))
    study.run("git", "clone", "--quiet", str(tmp_path / "remote.git"), str(clone.root))

    shutil.copytree(study.root / "raw", clone.root / "raw")
    for name in ("mine.txt", "an export.csv"):
        rows.to_csv(clone.root / name)
    clone.dvc("pull", "--allow-missing")
    clone.run("git", "add", "--all")
    assert clone.run("git", "status", "--porcelain") == ""
    assert "Running stage 'validate'" not in clone.dvc("exp", "run", "--name", "theirs")
    clone.dvc("exp", "push", "origin", "theirs")
    remote = Study(tmp_path / "remote.git")
    assert "theirs" in remote.run("git", "for-each-ref")
    assert remote.run("git", "log", "--all", "--oneline", "-S", "p007") == ""
    stored = [file.read_bytes() for file in (tmp_path / "storage").rglob("*") if file.is_file()]
    assert stored
    assert not any(re.search(rb"p007(?![0-9a-f]{7})", content) for content in stored)
