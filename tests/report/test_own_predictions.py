import pandas as pd
import pytest
from report.artifacts import cohort, results, write_study

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_table
from fairrefuse.steps.own_predictions import admit_own_predictions


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("own"), cohort(), folds=5, seeds=(0, 1))


@pytest.fixture
def rows(root):
    table = read_table(root / paths.PREDICTIONS).query("method == 'fairrefuse'")
    return table[["sample_id", "fold", "seed", "split", "score", "prediction"]].reset_index(drop=True)


def admit(root, rows, name="mine", **csv):
    rows.to_csv(root / "mine.csv", index=False, **csv)
    admit_own_predictions(name, root / "mine.csv", root)
    return read_table(root / f"data/evaluation/own/{name}.parquet")


def test_a_copy_of_a_method_gets_its_figures_and_joins_the_comparisons(root, rows):
    admit(root, rows.sample(frac=1, random_state=0), sep=";", decimal=",")
    wanted = {
        "tracked": ["mine"],
        "comparisons": [{"method": "mine", "against": "fairrefuse", "figure": "auc"}],
    }
    found = results(root, own_predictions={"mine": "mine.csv"}, report=wanted)
    assert found["methods"]["mine"] | {"details": None} == found["methods"]["fairrefuse"] | {"details": None}
    assert (found["comparisons"][0]["value"], found["comparisons"][0]["outcome"]) == (0, "undecided")
    for table in ("performance", "fairness", "consistency", "groups", "exploratory_comparisons"):
        assert "mine" in set(pd.read_csv(root / f"reports/tables/{table}.csv")["method"])


def test_test_rows_with_decisions_alone_are_enough(root, rows):
    tested = rows.query("split == 'test' and seed == 0")
    stored = admit(root, tested[["sample_id", "fold", "prediction"]], "bare").set_index("sample_id")
    assert stored["prediction"].to_dict() == tested.set_index("sample_id")["prediction"].to_dict()
    found = results(root, own_predictions={"bare": "mine.csv"}, report={"tracked": ["bare"]})
    assert found["methods"]["bare"]["performance"]["auc"]["reason"] == "there are no scores"


def other_folds(rows):
    return rows.assign(fold=(rows["fold"] + 1) % 5)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows.replace({"person-00007": "stranger"}), "'stranger' is not one of this study's"),
        (lambda rows: rows[1:], "lacks 1 of the 600 predictions of seed 0, such as 'person-00000', a test"),
        (lambda rows: rows.drop(index=1), "'person-00001', a validation sample of fold 0"),
        (other_folds, "is in another split of this study"),
        (lambda rows: other_folds(rows).query("split == 'test'").drop(columns="split"), "not a test sample"),
        (lambda rows: rows.assign(fold=rows["fold"] + 1), "no such fold: they are 0 to 4"),
        (lambda rows: rows.drop(columns="fold"), "This study has 5 folds"),
        (lambda rows: rows.drop(columns="seed"), "is there twice"),
        (lambda rows: rows.query("split == 'train'"), "only training rows"),
        (lambda rows: rows.assign(prediction=rows["score"]), "put probabilities in the column `score`"),
        (lambda rows: rows.assign(score=rows["score"].mask(rows.index == 0)), "line 2, column `score`"),
    ],
)
def test_other_people_or_folds_are_refused(root, rows, spoil, message):
    with pytest.raises(FairReFuseError, match=message):
        admit(root, spoil(rows), "spoiled")
    assert not (root / "data/evaluation/own/spoiled.parquet").exists()


def test_a_built_in_methods_name_is_refused(root):
    with pytest.raises(FairReFuseError, match="names stacking, which is one of this study's methods"):
        results(root, own_predictions={"stacking": "mine.csv"})
