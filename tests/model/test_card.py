"""What an exported model holds of participants, and what its card says."""

import numpy as np
import pandas as pd
import pytest
from studies import Study, write_cohort

from fairrefuse.base.storage import read_arrays, write_table
from fairrefuse.model.stored import Model
from fairrefuse.study.sharing import describe_shared


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    cohort = write_cohort(folder / "cohort", people=230)
    pd.DataFrame({"sample_id": ["p001"], "x": [1]}).to_csv(cohort / "Jane Doe.csv", index=False)
    settings = {"methods": {"plain": ["plus", "refnet"]}, "reading.ignore": ["Jane Doe.csv"]}
    study = Study.create(folder / "study").use_table(cohort, ["survey"]).set(settings)
    return study.run_stages("export")


def card_of(study):
    return " ".join((study.root / "data/model/CARD.md").read_text().split())


def longest_axis(study):
    files = (study.root / "data/model").rglob("*.safetensors")
    arrays = [pair for file in files for pair in read_arrays(file)[0].items()]
    # The trees have many nodes. Their own tests show that none is of a single person.
    return max(size for name, array in arrays if "/trees/" not in name for size in array.shape)


def test_the_default_model_holds_no_row_and_no_name(fitted):
    assert longest_axis(fitted) < 40
    assert "Jane" not in (fitted.root / "data/model/model.json").read_text()
    assert "no row for any person" in card_of(fitted)
    assert "no row for any person" in describe_shared(fitted.root)


@pytest.mark.parametrize("change", [{"model.method": "refnet"}, {"fusion.plus.smoothing": 0.5}])
def test_a_model_with_rows_says_that_features_can_be_recovered(fitted, tmp_path, change):
    study = fitted.copy_to(tmp_path / "study").set(change)
    study.stage("refnet")
    study.stage("export")
    assert longest_axis(study) > 100
    assert "can recover participants' features" in card_of(study)
    assert "can recover participants' features" in describe_shared(study.root)
    (study.root / "data/model/model.json").unlink()
    assert "can recover participants' features" in describe_shared(study.root)


def test_the_card_names_what_the_model_relies_on_also_after_saving_again(fitted, tmp_path):
    assert "in survey" in card_of(fitted).partition("Shuffling these inputs lowers it most:")[2]
    Model.load(fitted.root / "data/model").save(tmp_path / "data/model")
    assert card_of(Study(tmp_path)) == card_of(fitted)


def test_the_card_says_when_the_model_is_at_chance(fitted, tmp_path):
    study = fitted.copy_to(tmp_path / "study")
    predictions = study.table("data/predictions.parquet")
    noise = np.random.default_rng(0).random(len(predictions))
    write_table(predictions.assign(score=noise), study.root / "data/predictions.parquet")
    study.stage("export")
    assert "cannot be told from chance" in card_of(study)
    assert "Shuffling" not in card_of(study)
