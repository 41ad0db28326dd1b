import audmetric
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as regression
from report.artifacts import cohort, report, write_study
from sklearn.metrics import mean_absolute_error

from fairrefuse.assessment.assess import assess
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.severity_estimates import agreement, bias_at_equal_severity
from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_table, write_table
from fairrefuse.steps.audit import audit


def estimated(people=300, bias=0.0, seed=0, visits=1):
    """Group b is 4 points more depressed, and estimates shrink halfway to the mean."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), visits)
    member = person % 3 == 0
    truth = 8 + 4 * member + random.normal(0, 4, people)[person] + random.normal(0, 1, len(person))
    guess = 4 + truth / 2 + bias * member + random.normal(0, 2, people)[person]
    return pd.DataFrame(
        {
            "sample_id": np.arange(len(person)),
            "person_id": person,
            "group": np.where(member, "b", "a"),
            "label": (truth >= 10) * 1,
            "prediction": (guess >= 10) * 1,
            "severity": truth,
            "severity_estimate": guess,
            "severity_low": guess - 5,
            "severity_high": guess + 5,
        }
    )


def by_group(table):
    return {row.group: row.estimates for row in assess(table, table).severity_estimates.rows}


def test_the_metrics_agree_with_independent_libraries():
    table = estimated(bias=1)
    found = by_group(table)
    for name, rows in [("everyone", table), *table.groupby("group")]:
        truth, guess = rows["severity"], rows["severity_estimate"]
        expected = {
            "mae": mean_absolute_error(truth, guess),
            "mae_of_the_mean": mean_absolute_error(truth, np.full(len(rows), table["severity"].mean())),
            "ccc": audmetric.concordance_cc(truth.to_numpy(), guess.to_numpy()),
            "coverage": ((truth - guess).abs() <= 5).mean(),
            "interval_width": 10,
        }
        assert {key: found[name][key].value for key in expected} == pytest.approx(expected, abs=1e-6)
    fit = regression.ols("severity_estimate ~ severity + group", table).fit(cov_type="HC3")
    bias = found["b"]["bias"]
    assert (bias.low, bias.high) == pytest.approx(fit.conf_int().loc["group[T.b]"].tolist(), abs=0.01)


def test_a_more_depressed_group_is_underestimated_without_being_biased():
    found = by_group(estimated(3000))["b"]
    assert found["mean_error"].is_below(-1)
    assert not found["bias"].excludes(0)


def test_the_intervals_cover_with_few_people_and_several_visits():
    truth = agreement(Predictions.of(estimated(200_000, bias=1)))
    covered = []
    for seed in range(300):
        table = estimated(45, bias=1, seed=seed, visits=3)
        rows = Predictions.of(table)
        found = [not estimate.excludes(truth[name].value) for name, estimate in agreement(rows).items()]
        covered.append(
            [*found, not bias_at_equal_severity(rows, table["group"].eq("b").to_numpy()).excludes(1)]
        )
    assert np.mean(covered, axis=0).min() >= 0.92


def test_a_group_with_few_known_scores_is_withheld_and_so_is_its_complement():
    table = estimated()
    table.loc[table.index[table["group"] == "b"][3:], "severity"] = np.nan
    found = by_group(table)
    assert [found[name]["mae"].value is None for name in ("everyone", "a", "b")] == [False, True, True]


def test_audit_reads_a_regression_models_output_under_any_names(tmp_path):
    table = estimated().assign(severity=lambda table: table["severity"].clip(0, 27))
    expected = audit(table)["severity_estimates"]
    names = {"severity": "phq9", "severity_estimate": "guess", "severity_low": "from", "severity_high": "to"}
    theirs = table.drop(columns=["label", "prediction"]).rename(columns=names)
    options = {"label": "phq9", "cutoff": 10, "severity_low": "from", "severity_high": "to"}
    named = audit(theirs, severity_estimate="guess", html=tmp_path / "page.html", **options)
    assert named["severity_estimates"] == expected
    assert named["equalised_odds"] == audit(table)["equalised_odds"]
    assert audit(theirs, prediction="guess", threshold=10, **options)["severity_estimates"] == expected
    assert "Estimates of the symptom score" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (
            lambda table: table.drop(columns="severity"),
            {"severity_estimate": "severity_low"},
            "--severity\\.",
        ),
        (lambda table: table.drop(columns="severity_high"), {}, "both limits"),
        (lambda table: table.assign(severity_low=99), {}, "is above `severity_high`"),
        (lambda table: table.assign(severity_estimate=table["severity_estimate"][1:]), {}, "missing value"),
    ],
)
def test_audit_refuses_estimates_that_it_cannot_judge(spoil, options, message):
    with pytest.raises(FairReFuseError, match=message):
        audit(spoil(estimated()), **options)


def test_the_tracked_metrics_have_the_error_of_a_method_that_estimates(tmp_path):
    samples = cohort()
    samples["severity"] = 10.0 * samples["label"].to_numpy(int) + np.arange(len(samples)) % 10
    path = write_study(tmp_path, samples) / paths.PREDICTIONS
    rows = read_table(path).merge(samples[["sample_id", "severity"]])
    write_table(
        rows.assign(severity_estimate=(rows["severity"] + 2).where(rows["method"] == "fairrefuse")), path
    )
    tracked = report(tmp_path)["performance"]
    assert tracked["fairrefuse"]["mae"] == 2
    assert 0.9 < tracked["fairrefuse"]["ccc"] < 1
    assert "mae" not in tracked["stacking"]
