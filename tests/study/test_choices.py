"""The options of `init`, `use` and `check`, and the command that an error prints."""

import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from data.builders import write_files
from data.lab import N, excel, folder, labs, subjects
from studies import GIT_IDENTITY, ROOT, TINY, Study
from typer.testing import CliRunner

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cli import app
from fairrefuse.steps.predict import predict_files


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in GIT_IDENTITY.items():
        monkeypatch.setenv(name, value)


def run(line):
    return CliRunner().invoke(app, shlex.split(line.removeprefix("fairrefuse ")), catch_exceptions=False)


def refused(line):
    """The error, and the command that it prints."""
    with pytest.raises(FairReFuseError) as error:
        run(line)
    return str(error.value), str(error.value).splitlines()[-1].strip()


def test_one_error_asks_for_every_choice_and_its_command_works(tmp_path):
    table = subjects(**{"PHQ-9 total": np.where(N == 3, 99, N), "age": 20 + 2 * N, "Race": N % 3})
    table = table.drop(columns=["label", "gender"]).rename(columns={"sample_id": "code"})
    tables = folder(subjects=None, labs=labs().rename(columns={"sample_id": "code"}))
    files = tables | {
        "participant list.xlsx": excel(table),
        "budget.xlsx": excel(pd.DataFrame({"cost": [5]})),
    }
    write_files(tmp_path / "my lab", files)
    shutil.copy(ROOT / "params.yaml", tmp_path)
    message, command = refused("use table 'my lab' --missing -9")
    assert "candidates are: PHQ-9 total, age, Race" in message
    assert command == (
        "fairrefuse use table 'my lab' --missing -9 --subjects-file 'participant list.xlsx' --id-column code "
        "--label-column 'PHQ-9 total' --cutoff 10 --attribute race"
    )
    assert "budget.xlsx is not used" in run(command).stderr
    params = yaml.safe_load((tmp_path / "params.yaml").read_text())
    assert (params["modalities"], params["reading"]["bands"]) == (["labs"], {"age": [40, 60]})
    assert "What was used" in run("check").stdout


def test_a_choice_that_cannot_be_suggested_is_left_to_fill_in(tmp_path):
    write_files(tmp_path / "lab", folder(subjects=subjects(label=np.where(N % 2, "A", "B"))))
    message, command = refused("check table lab")
    assert ("It holds A, B" in message, command) == (
        True,
        "fairrefuse check table lab --positive-label VALUE",
    )


def wrist_folder(place, people):
    """An Excel sheet of participants, with coded sex and a PHQ-9 total, and timestamped wrist files."""
    random, n = np.random.default_rng(0), np.arange(people)
    sheet = {
        "Participant ID": 100 + n,
        "Sex": 1 + n // 2 % 2,
        "PHQ-9 total": n % 2 * 10 + n % 9,
        "Days": 3 + n % 5,
    }
    files = {"participants.xlsx": excel(pd.DataFrame(sheet), title="Wrist study")}
    stamps = pd.date_range("2021-10-30 18:00", periods=24, freq="30min", tz="Europe/Oslo").tz_localize(None)
    for own in n:
        wrist = {"timestamp": stamps, "date": stamps.date, "activity": random.poisson(90 - 9 * (own % 2), 24)}
        wrist["posture"] = random.choice(["sit", "lie", "walk"][: 1 + own % 3], 24)
        files[f"wrist/{100 + own}.csv"] = pd.DataFrame(wrist).to_csv(index=False)
    return write_files(place, files)


def init_wrist_study(tmp_path):
    wrist_folder(tmp_path / "lab", 48)
    run(refused("init study table lab --groups 1=male,2=female")[1])
    return Study(tmp_path / "study")


def check_wrist_study(study, tmp_path):
    page = (study.root / "reports/report.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("female", "What was used", "summer time", "PHQ-9"))
    predictions = study.table("data/predictions.parquet")
    assert (predictions["sample_id"].nunique(), set(predictions["group"])) == (48, {"female", "male"})
    everyone = predict_files(study.root / "data/model", tmp_path / "lab").set_index("sample_id")
    # This person only ever sits, and comes without a table of participants.
    new = write_files(tmp_path / "new", {"wrist/103.csv": (tmp_path / "lab/wrist/103.csv").read_bytes()})
    alone = predict_files(study.root / "data/model", new)
    assert alone["score"].item() == pytest.approx(everyone["score"]["103"], abs=1e-5)


def test_a_labs_folder_reaches_a_report_and_a_model_that_scores_one_person(tmp_path):
    study = init_wrist_study(tmp_path)
    assert study.params["reading"]["groups"] == {"sex": {"1": "male", "2": "female"}}
    quick = {
        "folds": 0,
        "train.cross_fit": False,
        "fusion.rows": "validation",
        "methods": {"plain": ["plus"]},
    }
    check_wrist_study(study.set(TINY | quick).run_stages(), tmp_path)


@pytest.mark.slow
def test_it_does_so_through_init_and_dvc_repro_alone(tmp_path):
    study = init_wrist_study(tmp_path)
    study.repro()
    check_wrist_study(study, tmp_path)
