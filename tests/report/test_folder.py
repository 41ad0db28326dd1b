"""A user's files in reports/ outlive the report."""

import os

import pytest

from fairrefuse.report.replacing import replacing_our_files


def write(folder, files):
    with replacing_our_files(folder) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def content(folder):
    return {file.relative_to(folder).as_posix(): file.read_text() for file in folder.rglob("[!.]*.*")}


def test_a_rerun_replaces_our_files_and_no_others(tmp_path, capsys):
    write(tmp_path, {"report.html": "old", "tables/kept.csv": "old", "tables/retired.csv": "old"})
    theirs = {"notes.txt": "a", "tables/mine.csv": "b"}
    for name, text in {**theirs, "tables/seeds.csv": "c"}.items():
        (tmp_path / name).write_text(text)
    ours = {"report.html": "new", "tables/kept.csv": "new", "tables/seeds.csv": "new"}
    write(tmp_path, ours)
    assert content(tmp_path) == ours | theirs | {"tables/seeds-yours.csv": "c"}
    assert "now seeds-yours.csv" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["paper/methods.tex", "tables/groups.csv", "report.html", "plots/roc.csv"])
def test_every_edit_of_one_of_our_files_is_kept(tmp_path, capsys, name):
    for edit in ("first edit", "second edit"):
        write(tmp_path, {name: "ours"})
        (tmp_path / name).write_text(edit)
    write(tmp_path, {name: "new"})
    write(tmp_path, {name: "newer"})
    stem, suffix = name.split(".")
    assert content(tmp_path) == {
        name: "newer",
        f"{stem}-yours.{suffix}": "first edit",
        f"{stem}-yours-2.{suffix}": "second edit",
    }
    assert capsys.readouterr().err.count("is kept") == 2


def test_an_edited_file_is_kept_when_the_report_no_longer_has_it(tmp_path):
    write(tmp_path, {"tables/seeds.csv": "ours"})
    (tmp_path / "tables/seeds.csv").write_text("edited")
    write(tmp_path, {"report.html": "new"})
    assert content(tmp_path) == {"report.html": "new", "tables/seeds-yours.csv": "edited"}


def test_edits_of_a_report_from_before_the_digests_are_kept(tmp_path):
    names = ["paper/methods.txt", "tables/edited.csv", "tables/untouched.csv"]
    write(tmp_path, dict.fromkeys([*names, "report.html"], "old"))
    (tmp_path / ".last-report").unlink()
    (tmp_path / ".dvcignore").write_text("".join(f"!/{name}\n" for name in names))
    later = (tmp_path / ".dvcignore").stat().st_mtime + 3600
    os.utime(tmp_path / "tables/edited.csv", (later, later))
    write(tmp_path, dict.fromkeys([*names, "report.html"], "new"))
    kept = {name for name, text in content(tmp_path).items() if text == "old"}
    assert kept == {"paper/methods-yours.txt", "tables/edited-yours.csv"}


def test_a_checkout_of_an_older_list_does_not_make_our_draft_the_users(tmp_path):
    write(tmp_path, {"paper/methods.txt": "first"})
    older = (tmp_path / ".dvcignore").read_bytes()
    write(tmp_path, {"paper/methods.txt": "second"})
    (tmp_path / ".dvcignore").write_bytes(older)
    write(tmp_path, {"paper/methods.txt": "third"})
    assert content(tmp_path) == {"paper/methods.txt": "third"}


def test_a_failure_leaves_the_last_report(tmp_path):
    write(tmp_path, {"tables/a.csv": "old"})
    with pytest.raises(ZeroDivisionError), replacing_our_files(tmp_path) as draft:
        (draft / "report.html").write_text("half")
        raise ZeroDivisionError
    assert content(tmp_path) == {"tables/a.csv": "old"}


@pytest.mark.parametrize(("earlier", "kept"), [("% Headline figures. Needs", 0), ("my table", 1)])
def test_without_a_list_only_an_earlier_releases_tables_are_replaced(tmp_path, earlier, kept):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/performance.tex").write_text(earlier)
    write(tmp_path, {"tables/performance.tex": "new"})
    assert sorted(content(tmp_path).values()) == [earlier] * kept + ["new"]


@pytest.mark.slow
def test_dvc_neither_deletes_nor_stores_a_users_files(study):
    study.commit().repro()
    study.commit()
    theirs = ["notes.txt", *(f"{folder}/mine.csv" for folder in ("tables", "figures", "paper", "plots"))]
    for name in theirs:
        (study.root / "reports" / name).write_text("the user's own words")
    assert study.repro() == set()
    (study.root / "reports/paper/methods.tex").write_text("the user's own words")
    theirs.append("paper/methods-yours.tex")
    study.dvc("exp", "run", "-S", "report.prevalence=0.1")
    stated = study.root / "reports/tables/clinical_at_prevalence.csv"
    assert stated.exists()
    study.run("git", "checkout", ".")
    study.dvc("checkout", "--force")
    assert not stated.exists()
    assert all((study.root / "reports" / name).exists() for name in theirs)
    cached = [file for file in (study.root / ".dvc/cache").rglob("*") if file.is_file()]
    assert not any(file.read_bytes() == b"the user's own words" for file in cached)
