"""The stage scripts, end to end, without DVC's start-up cost."""

import pandas as pd
import pytest
from studies import Study, write_cohort

from fairrefuse.config import load_params
from fairrefuse.study.verify import differences


def test_seeds_and_folds_test_everyone_once_with_three_groups(study, tmp_path):
    cohort = write_cohort(tmp_path / "cohort", groups=("a", "b", "c"))
    study.use_table(cohort).set({"seeds": [3, 4], "folds": 2, "epochs": 1}).run_stages()
    predictions = study.table("data/predictions.parquet")
    assert " ".join(predictions) == "method seed fold sample_id person_id split label group score prediction"
    assert predictions.score.between(0, 1).all()
    tested = predictions[predictions.split == "test"]
    assert tested.groupby(["method", "seed", "sample_id"]).size().eq(1).all()
    assert tested.groupby(["method", "seed"]).size().eq(90).all()
    by_seed = tested[tested.method == "fairrefuse"].pivot(index="sample_id", columns="seed", values="score")
    assert (by_seed[3] != by_seed[4]).all()
    assert study.json("metrics/performance.json")["constant"]["balanced_accuracy"] == 0.5


def test_test_labels_and_genders_change_no_prediction_and_no_validation_figure(study, cohort, tmp_path):
    study.use_table(cohort).set({"fusion.threshold": "balanced_accuracy"})
    other = study.copy_to(tmp_path / "other")
    study.run_stages()
    subjects = pd.read_csv(cohort / "subjects.csv")
    test = subjects.split == "test"
    subjects.loc[test, "label"] ^= 1
    subjects.loc[test, "gender"] = ["nonbinary"] * 2 + ["male"] * (test.sum() - 2)
    subjects.to_csv(cohort / "subjects.csv", index=False)
    other.run_stages()
    first, second = (
        it.table("data/predictions.parquet").drop(columns=["label", "group"]) for it in (study, other)
    )
    pd.testing.assert_frame_equal(first, second, check_exact=True)
    assert study.metrics()["validation.json"] == other.metrics()["validation.json"]
    assert study.metrics()["performance.json"] != other.metrics()["performance.json"]


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("pristine"))
    return study, (study.root / "params.yaml").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"lr": -1}, "`lr` is -1"),
        ({"lr": "fast"}, "`lr` is 'fast'"),
        ({"epochs": True}, "`epochs` is True"),
        ({"seeds": 3}, "`seeds` is 3"),
        ({"seeds": [1, 1]}, "only once"),
        ({"folds": 1}, "`folds` is 1"),
        ({"consistency.k": 0}, "`consistency.k` is 0"),
        ({"consistency.kk": 3}, "`consistency.kk` is not a parameter"),
        ({"data.refrence": "male"}, "`data.refrence` is not a parameter"),
        ({"learning_rate": 0.1}, "`learning_rate` is not a parameter"),
        ({"encoder.heads": 3}, "multiple of `encoder.heads`"),
        ({"modalities": ["a; ls"]}, "`modalities.0`"),
        ({"methods.cid": ["referee"]}, "`methods.cid`: 'referee' is not among"),
        ({"fusion.rows": "cross_fit"}, "needs `train.cross_fit: true`"),
        ({"data.path": "nowhere"}, "`data.path` is nowhere"),
        ({"format": 4}, "install a newer one"),
    ],
)
def test_a_wrong_parameter_is_named_by_the_first_stage(pristine, capsys, change, message):
    study, text = pristine
    (study.root / "params.yaml").write_text(text)
    with pytest.raises(SystemExit, match="2"):
        study.set(change).stage("validate")
    assert message in capsys.readouterr().err


def test_an_lr_that_yaml_reads_as_text_is_a_number(tmp_path):
    (tmp_path / "params.yaml").write_text("lr: 1e-05")
    assert load_params(tmp_path / "params.yaml").lr == 0.00001


def test_metrics_may_differ_only_within_the_tolerance():
    committed = {"auc": 0.8, "f1": 0.7, "ratio": {"value": 1.5, "low": 1.0, "high": None}, "gone": 1}
    fresh = {"auc": 0.81, "f1": 0.73, "ratio": {"value": 1.6, "low": 1.3, "high": 4.0}}
    found = [line.split(":")[0] for line in differences(committed, fresh, "m")]
    assert found == ["m.f1", "m.ratio.low", "m.ratio.high", "m.gone"]
