"""A study with questionnaire scores and the manual's expert, from files to `predict`."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from manual import blocks, saved_as
from studies import Study

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.steps.predict import predict_files

ESTIMATES = ["score", "severity_estimate", "severity_low", "severity_high"]
PLUGIN = "plugins/experts/lasso.py"


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("scored"), np.random.default_rng(0)
    (cohort := folder / "cohort").mkdir()
    ids, site, features = (
        [f"p{n}" for n in range(200)],
        random.integers(2, size=200),
        random.normal(size=(200, 2)),
    )
    subjects = {
        "sample_id": ids,
        "phq9": (8 + 3 * features[:, 0] + 2 * site + random.normal(0, 3, 200)).round().clip(0, 27),
        "gender": random.choice(["female", "male"], 200),
        "site": np.array(["north", "south"])[site],
    }
    pd.DataFrame(subjects).to_csv(cohort / "subjects.csv", index=False)
    survey = {"sample_id": ids, "a": features[:, 0], "b": features[:, 1] + 2 * site}
    pd.DataFrame(survey).to_csv(cohort / "survey.csv", index=False)
    study = Study.create(folder / "study").use_table(cohort, ["survey"])
    (code,) = (code for _, code in blocks("docs/extending.md") if saved_as(code) == PLUGIN)
    (study.root / PLUGIN).parent.mkdir()
    (study.root / PLUGIN).write_text(code)
    study.set({"reading.label_column": "phq9", "reading.cutoff": 10, "methods": {"plain": ["plus"]}})
    return study.set({"fusion.plus.experts": ["trees", "lasso"]}).run_stages("export"), cohort


def our_test_rows(study):
    rows = study.table("data/predictions.parquet").query("method == 'fairrefuse_plus' and split == 'test'")
    return rows.set_index("sample_id")


def test_predict_gives_the_estimates_that_the_study_was_judged_on(scored):
    study, cohort = scored
    tested = our_test_rows(study)
    with chdir(study.root):
        predicted = predict_files(study.root / "data/model", cohort).set_index("sample_id")
    np.testing.assert_allclose(predicted.loc[tested.index, ESTIMATES], tested[ESTIMATES], atol=1e-4)
    assert tested["severity_estimate"].corr(tested["severity"]) > 0.5


def test_the_model_needs_its_expert_unchanged(scored, tmp_path):
    study = scored[0].copy_to(tmp_path / "study")
    study.append(PLUGIN, "# edited\n")
    with chdir(study.root), pytest.raises(FairReFuseError, match=r"lasso\.py is missing, or is not the file"):
        predict_files(study.root / "data/model", scored[1])


def test_the_price_of_an_attribute_is_what_correcting_it_gives(scored, tmp_path):
    priced = scored[0].table("data/evaluation/with_attribute.parquet").set_index("sample_id")
    assert set(priced["attribute"]) == {"site"}
    study = scored[0].copy_to(tmp_path / "study").set({"fusion.plus.attributes": ["site"]})
    study.stage("refnet")
    np.testing.assert_allclose(priced["score"], our_test_rows(study)["score"][priced.index], atol=1e-9)
    assert (priced["score"] - our_test_rows(scored[0])["score"]).abs().max() > 0.02
