import numpy as np
import pandas as pd
import pytest
from data.outputs import Outputs, params_for
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from fairrefuse.base import paths
from fairrefuse.cohort.pooled import Pooled
from fairrefuse.cohort.scaling import Scaler
from fairrefuse.config import Params
from fairrefuse.sources.nhanes import open_cohort


@pytest.fixture(scope="module")
def nhanes(tmp_path_factory):
    outputs = Outputs(params_for("nhanes", None), tmp_path_factory.mktemp("nhanes"))
    tables = [Pooled.load(outputs.root / paths.POOLED / f"{name}.parquet") for name in ("exam", "lifestyle")]
    return outputs.samples, pd.concat([pd.DataFrame(t.means, columns=t.features) for t in tables], axis=1)


def test_the_counts_are_the_surveys(nhanes):
    samples, _ = nhanes
    counts = samples.groupby("group")["label"].agg(["sum", "size"])
    assert counts.to_numpy().tolist() == [[277, 2590], [182, 2478]]
    assert set(samples["age_band"]) == {"18-39", "40-59", "60+"}
    assert samples["ethnicity"].notna().all()


@pytest.mark.parametrize(("modalities", "warned"), [(["exam", "lifestyle"], True), (["exam"], False)])
def test_the_overlap_of_sleep_questions_is_a_warning_where_they_are_used(modalities, warned):
    findings = open_cohort(Params(modalities=modalities), labelled=True).findings
    assert any(finding.warning and "inflates the AUC" in finding.message for finding in findings) == warned


def test_refusals_are_missing_and_categories_are_one_hot(nhanes):
    _, features = nhanes
    assert features["MinutesSedentaryActivity"].max() <= 24 * 60
    snoring = features.filter(like="HowOftenDoYouSnore=")
    assert set(snoring.dropna().sum(axis=1)) == {1}
    assert set(snoring.isna().sum(axis=1)) == {0, 4}


def test_logistic_regression_finds_the_known_signal_and_no_leak(nhanes):
    samples, features = nhanes
    inputs = Scaler.fit(features.to_numpy()).transform(features.to_numpy())
    scores = cross_val_score(
        LogisticRegression(C=0.05), inputs, np.array(samples["label"]), scoring="roc_auc"
    )
    assert scores.mean() == pytest.approx(0.80, abs=0.015)
