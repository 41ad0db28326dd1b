"""All that needs settling comes in one stop, whose last line runs as printed."""

import shlex
import shutil

import pytest
import yaml
from data.builders import npy, write_files
from data.lab import folder
from data.noise import People
from studies import ROOT
from typer.testing import CliRunner

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_json
from fairrefuse.cli import app
from fairrefuse.config import load_params
from fairrefuse.steps.ingest import ingest

PEOPLE = People(40)
LABS = PEOPLE.noise(2).assign(sample_id=PEOPLE.table["sample_id"], insulin=PEOPLE.noise(1)["x0"])


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    shutil.copy(ROOT / "params.yaml", tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")


def run(line):
    assert line.startswith("fairrefuse ")
    return CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False)


def stop_of(action, *arguments):
    with pytest.raises(FairReFuseError) as error:
        action(*arguments)
    return str(error.value), str(error.value).splitlines()[-1]


def ingested():
    ingest(load_params())
    return read_json(paths.FINDINGS)


def test_choices_and_findings_come_in_one_stop(tmp_path):
    subjects = PEOPLE.table.rename(columns={"gender": "ethnicity"})
    write_files(tmp_path / "lab", folder(subjects=subjects, labs=LABS))
    message, command = stop_of(run, "fairrefuse use table ../lab --ignore insuln")
    assert "`data.attribute`" in message
    assert "nearly that name is in use: insulin" in message
    run(command)
    assert "insulin" not in str([use for use in ingested()["account"] if use["used"]])


def test_ingest_stops_at_a_new_linked_folder_and_the_override_is_on_record(tmp_path):
    write_files(tmp_path / "lab", folder(subjects=PEOPLE.table, labs=LABS))
    run("fairrefuse use table ../lab --missing -99")
    before = yaml.safe_load(paths.PARAMS.read_text())
    write_files(tmp_path / "server", {"p000.npy": npy([[1.0]])})
    (tmp_path / "lab/voice").symlink_to(tmp_path / "server")
    message, command = stop_of(ingested)
    assert "symbolic link" in message
    assert not paths.FINDINGS.exists()
    run(command)
    before["reading"]["accept"] = ["linked_folder"]
    assert yaml.safe_load(paths.PARAMS.read_text()) == before
    assert [(override["kind"], override["parameter"]) for override in ingested()["overrides"]] == [
        ("linked_folder", "reading.accept")
    ]


@pytest.mark.parametrize(("options", "modalities"), [("", ["labs"]), ("--keep 'q*'", ["gad7", "labs"])])
def test_a_table_of_another_scale_is_left_out_unless_it_is_kept(tmp_path, options, modalities):
    scale = PEOPLE.answers(7, "q", loading=0.3).assign(sample_id=LABS["sample_id"])
    write_files(tmp_path / "lab", folder(subjects=PEOPLE.table, labs=LABS, gad7=scale))
    run(f"fairrefuse use table ../lab {options}")
    assert load_params().modalities == modalities


def test_an_edit_of_the_plan_is_shown_used_and_kept_until_the_data_is_another(tmp_path):
    for name in ("lab", "other"):
        write_files(tmp_path / name, folder(subjects=PEOPLE.table, labs=LABS))
    run("fairrefuse use table ../lab")
    paths.READ_PLAN.write_text(paths.READ_PLAN.read_text().replace("[x0, x1, insulin]", "[x0, x1]"))
    run("fairrefuse use --missing -99")
    assert "features: [x0, x1]\n" in run("fairrefuse check").stdout
    assert [override["parameter"] for override in ingested()["overrides"]] == ["reading.yaml"]
    run("fairrefuse use table ../other")
    assert "[x0, x1, insulin]" in paths.READ_PLAN.read_text()
