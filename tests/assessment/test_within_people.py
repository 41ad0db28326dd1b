import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as regression
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from fairrefuse.assessment.assess import assess
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.within_people import within_and_between
from fairrefuse.report.page import write_page


def followed(people=90, visits=6, between=1.0, within=1.0, seed=0):
    """The model sees `between` times a person's usual level, and `within` times their departure from it."""
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), visits)
    usual, departure = random.normal(size=people)[person], random.normal(size=len(person))
    output = between * usual + within * departure + random.normal(size=len(person))
    severity = 9 + 3 * (usual + departure)
    return pd.DataFrame(
        {
            "sample_id": [f"p{code}-{row % visits}" for row, code in enumerate(person)],
            "person_id": person,
            "group": np.where(person % 2, "a", "b"),
            "label": (severity >= 10) * 1,
            "severity": severity,
            "score": expit(output),
            "prediction": (output > 0) * 1,
            "severity_estimate": 9 + 2 * output,
        }
    )


def test_the_metrics_agree_with_independent_computations():
    table = followed()
    found = {name: estimate.value for name, estimate in within_and_between(Predictions.of(table)).items()}
    changed = [rows for _, rows in table.groupby("person_id") if rows["label"].nunique() == 2]
    means = table.groupby("person_id").mean(numeric_only=True)
    fit = regression.ols("severity_estimate ~ severity + C(person_id)", table).fit()
    t = fit.tvalues["severity"]
    assert found == pytest.approx(
        {
            "auc_within_people": np.mean([roc_auc_score(rows["label"], rows["score"]) for rows in changed]),
            "auc_between_people": roc_auc_score(means["label"] >= 0.5, means["score"]),
            "correlation_within_people": t / np.sqrt(t**2 + fit.df_resid),
            "correlation_between_people": means["severity"].corr(means["severity_estimate"]),
        }
    )


def test_a_signal_is_found_only_where_it_lies():
    between = within_and_between(Predictions.of(followed(300, within=0)))
    assert between["auc_between_people"].is_above(0.8)
    assert not between["auc_within_people"].excludes(0.5)
    assert not between["correlation_within_people"].excludes(0)
    assert within_and_between(Predictions.of(followed(between=0)))["auc_within_people"].is_above(0.7)


def test_the_intervals_within_people_cover_chance_in_a_small_cohort():
    cohorts = [
        within_and_between(Predictions.of(followed(25, 4, within=0, seed=seed))) for seed in range(300)
    ]
    for name, chance in (("auc_within_people", 0.5), ("correlation_within_people", 0)):
        assert np.mean([not found[name].excludes(chance) for found in cohorts]) >= 0.93


def test_a_score_that_is_constant_within_people_is_at_chance_and_has_no_correlation():
    table = followed().drop(columns="severity_estimate")
    found = within_and_between(
        Predictions.of(table.assign(score=table.groupby("person_id")["score"].transform("mean")))
    )
    assert (found["auc_within_people"].value, found["correlation_within_people"].value) == (0.5, None)


def test_repeated_samples_that_never_change_give_no_result():
    table = followed().drop(columns="severity").assign(label=lambda table: table["person_id"] % 3 // 2)
    assert assess(table, table).within_people is None


def test_a_group_in_which_few_people_changed_is_withheld_with_its_complement():
    table = followed()
    steady = (table["group"] == "a") & (table["person_id"] > 6)
    table.loc[steady, "label"] = table["person_id"] % 4 // 2
    rows = assess(table, table).within_people.rows
    assert [row.estimates["auc_within_people"].value is None for row in rows] == [False, True, True]


def test_each_course_is_a_mean_of_the_same_ten_people_or_more(tmp_path):
    table = followed(35, 12).sample(frac=0.9, random_state=0)
    assessment = assess(table, table)
    points = pd.DataFrame(map(vars, assessment.within_people.courses))
    assert points.groupby("course", sort=False)["people"].unique().map(list).tolist() == [[12], [12], [11]]
    falling, _, rising = (
        own["true"].iloc[-1].value - own["true"].iloc[0].value
        for _, own in points.groupby("course", sort=False)
    )
    assert falling < 0 < rising
    write_page(assessment, tmp_path / "page.html")
    assert "Mean true (solid)" in (tmp_path / "page.html").read_text()
    few = followed(9)
    assert assess(few, few).within_people.courses == []
