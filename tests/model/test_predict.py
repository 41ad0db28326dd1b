"""`fairrefuse predict`, against the pipeline's own scores."""

import json
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from studies import Study, write_cohort
from typer.testing import CliRunner

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cli import app
from fairrefuse.model.stored import Model
from fairrefuse.steps.predict import predict_files, predict_to_csv

pytestmark = pytest.mark.xdist_group("predict")
MODALITIES = ("voice", "survey")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("predict")
    return Study.create(folder / "study").use_table(write_cohort(folder / "cohort")).run_stages("export")


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained.root / "data/model", tmp_path / "model")


@pytest.fixture
def newcomers(cohort):
    """Features alone: no labels, no genders."""
    (cohort / "subjects.csv").unlink()
    return cohort


def edit(folder, modality, change):
    file = folder / f"{modality}.csv"
    change(pd.read_csv(file)).to_csv(file, index=False)


def pipelines_scores(study, method):
    predictions = study.table("data/predictions.parquet").query("split == 'test' and fold == 0")
    return predictions[predictions.method == method].set_index("sample_id")[["score", "prediction"]]


def assert_same(table, expected):
    actual = table.set_index("sample_id").loc[expected.index, expected.columns]
    np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("method", ["fairrefuse_plus", "fairrefuse", "stacking", "ensemble"])
def test_it_gives_the_pipelines_test_scores_together_and_singly(trained, newcomers, method, tmp_path):
    study = trained.copy_to(tmp_path / "study").set({"model.method": method})
    study.stage("export")
    expected, model = pipelines_scores(study, method), study.root / "data/model"
    assert_same(predict_files(model, newcomers), expected)
    tables = {name: pd.read_csv(newcomers / f"{name}.csv") for name in MODALITIES}
    for sample_id in ["p004", "p009", "p049"]:  # the last has no survey
        for name, table in tables.items():
            table[table.sample_id == sample_id].to_csv(newcomers / f"{name}.csv", index=False)
        assert_same(predict_files(model, newcomers), expected.loc[[sample_id]])


def test_the_command_writes_scores_and_flags(trained, newcomers, tmp_path):
    edit(newcomers, "survey", lambda it: it.assign(a=it.a.mask(it.sample_id == "p004", 1e6)))
    out = tmp_path / "scores.csv"
    said = trained.run("fairrefuse", "predict", "data/model", str(newcomers), "--out", str(out))
    table = pd.read_csv(out).set_index("sample_id")
    parts = [f"{name}_probability" for name in MODALITIES]
    assert list(table) == ["score", "prediction", *parts, "missing_modalities", "unusual_modalities"]
    assert table.missing_modalities.value_counts().to_dict() == {"survey": 8, "voice": 3}
    assert table.survey_probability.isna().equals(table.missing_modalities == "survey")
    assert table.unusual_modalities["p004"] == "survey"
    assert table.unusual_modalities.count() <= 3
    assert "Scored 90 samples" in said


def test_columns_are_matched_by_name(model, newcomers):
    before = predict_files(model, newcomers)
    for name in MODALITIES:
        edit(newcomers, name, lambda table: table.iloc[:, ::-1].assign(extra=1.0))
    pd.testing.assert_frame_equal(predict_files(model, newcomers), before)


def test_letter_case_in_columns_and_in_one_files_ids_makes_no_difference(model, newcomers):
    before = predict_files(model, newcomers).set_index("sample_id")
    edit(
        newcomers,
        "survey",
        lambda it: it.assign(sample_id=it.sample_id.str.upper()).rename(columns=str.upper),
    )
    after = predict_files(model, newcomers).set_index("sample_id").rename(str.lower).sort_index()
    pd.testing.assert_frame_equal(after, before, atol=1e-5)


def test_people_whom_subjects_csv_leaves_out_are_pointed_out(model, cohort, capsys):
    edit(cohort, "subjects", lambda table: table[["sample_id"]].head(10))
    assert len(predict_files(model, cohort)) == 10
    assert "Some ids in voice.csv are not in subjects.csv" in capsys.readouterr().err


def test_a_gender_column_stays_a_feature_where_the_groups_were_by_something_else(study, cohort):
    edit(cohort, "subjects", lambda table: table.rename(columns={"gender": "site"}))
    edit(cohort, "survey", lambda table: table.rename(columns={"a": "gender"}).assign(site="north"))
    study.use_table(cohort, ["survey"]).set({"data.attribute": "site"}).run_stages()
    assert_same(predict_files(study.root / "data/model", cohort), pipelines_scores(study, "fairrefuse_plus"))


def test_tables_without_rows_are_named(model, newcomers):
    for name in MODALITIES:
        edit(newcomers, name, lambda table: table.head(0))
    with pytest.raises(FairReFuseError, match="cohort have no rows"):
        predict_files(model, newcomers)


def test_missing_columns_are_named(model, newcomers):
    edit(newcomers, "survey", lambda table: table.drop(columns=["a", "c"]))
    with pytest.raises(FairReFuseError, match=r"cohort: The survey .* lacks 2 of the model's columns: a, c"):
        predict_files(model, newcomers)


def test_a_modality_that_nobody_has_is_flagged(model, newcomers, capsys):
    (newcomers / "voice.csv").unlink()
    table = predict_files(model, newcomers)
    assert (table.missing_modalities == "voice").all()
    assert table.score.between(0, 1).all()
    assert "cohort has `voice`" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["voices.csv", "voice.json"])
def test_a_modality_under_another_name_stops_until_that_is_accepted(model, newcomers, name):
    (newcomers / "voice.csv").rename(newcomers / name)
    with pytest.raises(FairReFuseError, match=f"has `voice`.*{name}"):
        predict_files(model, newcomers)
    assert len(predict_files(model, newcomers, reading={"accept": ["absent_modality"]})) == 82


def test_a_faster_table_gets_the_scores_of_the_trained_rate_and_a_slower_one_stops(model, newcomers):
    edit(newcomers, "voice", lambda table: table[table.groupby("sample_id").time.transform("size") > 5])
    expected = predict_files(model, newcomers).set_index("sample_id")[["score"]]
    edit(newcomers, "voice", lambda table: pd.concat([table, table.assign(time=table.time + 0.5, pitch=3)]))
    assert_same(predict_files(model, newcomers), expected)
    edit(newcomers, "voice", lambda table: table.assign(time=table.time * 4))
    with pytest.raises(FairReFuseError, match="takes voice at one frame every 1 s"):
        predict_files(model, newcomers)


def test_other_units_stop_with_a_command_that_runs(model, newcomers, tmp_path):
    edit(newcomers, "survey", lambda table: table.assign(b=table.b * 100))
    arguments = ["predict", str(model), str(newcomers), "--out", str(tmp_path / "scores.csv")]
    said = str(CliRunner().invoke(app, arguments).exception)
    assert "other units than in training: b (median" in said
    assert CliRunner().invoke(app, shlex.split(said.splitlines()[-1])[1:]).exit_code == 0
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 90


def test_the_training_where_chooses_among_each_persons_own_rows(model, newcomers):
    expected = predict_files(model, newcomers).set_index("sample_id")[["score"]]
    loaded = Model.load(model)
    loaded.described(plan=loaded.description.plan | {"preferred_rows": {"visit": "1"}}).save(model)
    edit(
        newcomers,
        "survey",
        lambda table: pd.concat(
            [table[:40].assign(visit=1), table[:20].assign(visit=2, a=9), table[40:].assign(visit=2)]
        ),
    )
    assert_same(predict_files(model, newcomers), expected)
    chosen = predict_files(model, newcomers, reading={"where": {"visit": "1"}})
    assert chosen.survey_probability.count() == 40


def test_an_id_stays_text_in_a_spreadsheet(model, newcomers, tmp_path):
    edit(newcomers, "survey", lambda table: table.replace("p004", "=1+1"))
    predict_to_csv(model, newcomers, tmp_path / "scores.csv")
    assert "'=1+1" in pd.read_csv(tmp_path / "scores.csv").sample_id.tolist()


def test_only_an_earlier_file_of_scores_is_overwritten(model, newcomers, tmp_path):
    for _ in range(2):
        predict_to_csv(model, newcomers, tmp_path / "scores.csv")
    edit(tmp_path, "scores", lambda table: table.assign(notes="mine"))
    for out in (newcomers / "survey.csv", tmp_path / "scores.csv", model / "model.json"):
        before = out.read_bytes()
        with pytest.raises(FairReFuseError, match=f"--out .*{out.name}"):
            predict_to_csv(model, newcomers, out)
        assert out.read_bytes() == before


def test_a_model_with_any_file_truncated_or_gone_is_refused_by_name(model, newcomers):
    files = [file for file in model.rglob("*.*") if file.name != "CARD.md"]
    assert len(files) == 6
    for file in files:
        whole = file.read_bytes()
        file.write_bytes(whole[:-9])
        with pytest.raises(FairReFuseError, match=f"{file.name} is .*truncated"):
            predict_files(model, newcomers)
        file.unlink()
        with pytest.raises(FairReFuseError, match=file.name):
            predict_files(model, newcomers)
        file.write_bytes(whole)


def test_a_newer_format_is_refused(model, newcomers):
    manifest = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps({**manifest, "format": 99}))
    with pytest.raises(FairReFuseError, match=r"format version 99.*Install a newer"):
        predict_files(model, newcomers)


def test_the_model_holds_no_id(model):
    stored = b"".join(file.read_bytes() for file in model.rglob("*.*"))
    assert [n for n in range(90) if f"p{n:03d}".encode() in stored] == []
