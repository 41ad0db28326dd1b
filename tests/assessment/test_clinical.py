import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from assessment.tables import drawn, from_counts
from scipy.special import expit, logit
from scipy.stats import t
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from fairrefuse.assessment.assess import assess
from fairrefuse.assessment.calibration import calibration_line
from fairrefuse.assessment.clinical import at_prevalence, by_person, clinical_metrics, net_benefit
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.severity import extra_severity, severity_bands

# 30 found, 10 missed, 32 false alarms and 128 cleared.
SCREENED = Predictions.of(from_counts(a=(30, 10, 32, 128)))


def limits(estimate):
    return estimate.value, estimate.low, estimate.high


def clustered_fit(outcome, design, people, offset=None):
    model = sm.GEE(outcome.astype(float), design, people, family=sm.families.Binomial(), offset=offset)
    return model.fit(cov_type="bias_reduced", ctol=1e-10)


@pytest.mark.parametrize(
    ("name", "hits", "total", "scale"),
    [
        ("sensitivity", 30, 40, 1),
        ("specificity", 128, 160, 1),
        ("ppv", 30, 62, 1),
        ("npv", 128, 138, 1),
        ("missed_per_1000", 10, 200, 1000),
        ("false_alarms_per_1000", 32, 200, 1000),
    ],
)
def test_clinical_figures_are_counts_with_wilson_intervals(name, hits, total, scale):
    expected = scale * np.array([hits / total, *proportion_confint(hits, total, method="wilson")])
    assert limits(clinical_metrics(SCREENED)[name]) == pytest.approx(expected)


def test_a_stated_prevalence_follows_bayes_rule():
    # Of 1,000 people, 100 are positive: 75 are found and 25 missed. Of the other 900, 180 are flagged.
    found = at_prevalence(SCREENED, 0.1)
    assert [it.value for it in found.values()] == pytest.approx([75 / 255, 720 / 745, 25, 180])
    for name, prior, counts in [("ppv", 1 / 9, (30, 40, 32, 160)), ("npv", 9, (128, 160, 10, 40))]:
        odds = prior * np.array(confint_proportions_2indep(*counts, compare="ratio", method="score"))
        assert limits(found[name])[1:] == pytest.approx(odds / (1 + odds), abs=1e-4)
    assert limits(found["missed_per_1000"])[1:] == pytest.approx(
        100 * np.array(proportion_confint(10, 40, method="wilson"))
    )


def test_predictive_values_of_a_model_that_never_errs_or_never_flags():
    perfect = at_prevalence(Predictions.of(from_counts(a=(5, 0, 0, 5))), 0.1)["ppv"]
    assert perfect.low < perfect.value == perfect.high == 1
    silent = Predictions.of(from_counts(a=(0, 5, 0, 5)))
    for found in (clinical_metrics(silent), at_prevalence(silent, 0.5)):
        assert "nobody is predicted positive" in found["ppv"].reason
        assert found["npv"].value == 0.5


def test_net_benefit_by_hand():
    # At a risk of 0.25, a false alarm costs a third of a found case. The scores are 0.2 and 0.8.
    found = net_benefit(SCREENED, 0.25)
    assert found["decisions"].value == found["scores"].value == pytest.approx((30 - 32 / 3) / 200)
    assert found["flag_everyone"].value == pytest.approx((40 - 160 / 3) / 200)
    error = np.std([1] * 30 + [-1 / 3] * 32 + [0] * 138) / np.sqrt(200)
    assert found["decisions"].high - found["decisions"].value == pytest.approx(1.96 * error, rel=1e-3)
    low = net_benefit(SCREENED, 0.1)
    assert low["scores"] == low["flag_everyone"] != low["decisions"]


@pytest.mark.parametrize("samples_each", [1, 5])
def test_calibration_slope_and_intercept_match_statsmodels(samples_each):
    table = drawn(200).assign(
        person_id=np.arange(200) // samples_each, score=lambda it: it.score.clip(0.01, 0.99)
    )
    found, logits, people = calibration_line(Predictions.of(table)), logit(table.score), table.person_id
    fits = {
        "calibration_slope": clustered_fit(table.label, sm.add_constant(logits), people),
        "calibration_intercept": clustered_fit(table.label, np.ones(200), people, logits),
    }
    for name, fit in fits.items():
        value, error = fit.params.iloc[-1], np.sqrt(fit.cov_robust_bc[-1, -1])
        margin = t.ppf(0.975, people.nunique() - len(fit.params)) * error
        assert limits(found[name]) == pytest.approx((value, value - margin, value + margin), abs=1e-5)


def test_calibration_of_separated_constant_or_wildly_high_scores():
    separated = Predictions.of(from_counts(a=(9, 0, 0, 9)))
    constant = Predictions.of(from_counts(a=(9, 0, 27, 0)).assign(score=0.9999))
    assert [calibration_line(it)["calibration_slope"].value for it in (separated, constant)] == [None, None]
    assert calibration_line(constant)["calibration_intercept"].value == pytest.approx(
        logit(0.25) - logit(0.9999)
    )


def test_a_person_is_flagged_by_half_of_their_samples_and_counts_under_each_of_their_labels():
    table = pd.DataFrame(
        {
            "sample_id": range(8),
            "person_id": list("aaabbccc"),
            "label": [1, 1, 1, 1, 1, 0, 0, 1],
            "prediction": [1, 0, 0, 1, 0, 0, 0, 1],
        }
    )
    people = by_person(Predictions.of(table))
    assert list(zip(people.person, people.label, people.prediction[0], strict=True)) == [
        (0, True, False),
        (1, True, True),
        (2, False, False),
        (2, True, True),
    ]


@pytest.mark.parametrize(
    ("scores", "cutoff", "bands"),
    [
        ([0, 4, 5, 10, 14, 27, np.nan], 10, {"0 to 4": 2, "5 to 9": 1, "10 to 14": 2, "20 or more": 1}),
        ([0, 3, 15, 16, 30, 50], 16, {"0 to 2": 1, "3 to 15": 2, "16 to 29": 1, "30 or more": 2}),
        ([-1.5, 0.5, 2.5], 2, {"-1.5 to under 0.5": 1, "0.5 to under 2.5": 1, "2.5 or more": 1}),
    ],
)
def test_severity_bands_never_span_the_cutoff(scores, cutoff, bands):
    scores = np.array(scores)
    scores = np.repeat(scores, 10)
    found = severity_bands(scores, scores >= cutoff, np.arange(len(scores)))
    assert {name: rows.sum() / 10 for name, rows in found.items()} == bands


def test_a_bands_errors_are_counted():
    table = from_counts(a=(9, 3, 2, 18))
    samples = table.assign(severity=12.0 * table["label"])
    bands = [row for row in assess(table, samples).severity.bands if not row.attribute]
    assert [(row.flagged.value, row.errors.value) for row in bands] == [(0.1, 0.1), (0.75, 0.25)]


def screened_by_severity(people, handicap, slope=0.3, flatter=0):
    """Scores are measured from the cut-off. Half of the people are members."""
    random = np.random.default_rng(0)
    severity, member = random.integers(-10, 15, people).astype(float), np.arange(people) % 2 == 0
    flagged = random.random(people) < expit((slope - flatter * member) * (severity - handicap * member))
    table = pd.DataFrame({"sample_id": range(people), "label": severity >= 0, "prediction": flagged})
    return Predictions.of(table), severity, member


def test_a_planted_handicap_is_found_with_fiellers_interval():
    predictions, severity, member = screened_by_severity(600, handicap=4)
    found = extra_severity(predictions, severity, member)
    assert 0 < found.low < 4 < found.high
    design = np.column_stack([np.ones(600), severity * ~member, severity * member, member])
    fit = clustered_fit(predictions.prediction[0], design, np.arange(600))
    # At each limit, the test of that many points is just significant.
    contrasts = np.array([[0, 0, points, 1] for points in limits(found)])
    z = contrasts @ fit.params / np.sqrt(np.diag(contrasts @ fit.cov_robust_bc @ contrasts.T))
    assert z == pytest.approx(t.ppf(0.975, 596) * np.array([0, -1, 1]), abs=1e-4)
    assert extra_severity(predictions, severity, ~member).high < 0
    assert extra_severity(predictions, severity, member, comparisons=4).low < found.low


def test_a_gap_among_healthy_people_alone_is_no_handicap():
    predictions, severity, member = screened_by_severity(8000, handicap=0, flatter=0.15)
    mostly_healthy = np.flatnonzero(severity < 3)
    found = extra_severity(predictions.take(mostly_healthy), severity[mostly_healthy], member[mostly_healthy])
    assert found.low < 0 < found.high


def test_no_handicap_is_given_where_decisions_ignore_severity():
    assert "does not clearly rise" in extra_severity(*screened_by_severity(200, 4, slope=0)).reason
