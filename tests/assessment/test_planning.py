"""`fairrefuse plan`, against hand-worked cases and simulation."""

import json

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import ndtri
from typer.testing import CliRunner

from fairrefuse.assessment.effective_size import Size
from fairrefuse.assessment.folds import REPEATED_IN_A_RATE, noise_share_of_scores
from fairrefuse.assessment.planning import cox_snell, people_to_fit, plan_study
from fairrefuse.assessment.power import growth_to_decide
from fairrefuse.assessment.rates import RATES, Rate
from fairrefuse.assessment.verdicts import decide
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cli import app

TRIALS = 1500


def rate_of(hits, people, fold_effect=1.0):
    size = Size(people, people, people, people, fold_effect=fold_effect)
    return Rate(RATES["recall"], size, np.array([hits / people]), hits / people)


def test_rileys_criteria_by_hand():
    # 24 / (-0.1 ln(1 - 0.288 / 0.9)) = 622.3. The highest R squared is 0.6032, so the optimism's shrinkage
    # is 0.288 / (0.288 + 0.0302) = 0.9052, which gives 661.2. (1.96 / 0.05)^2 x 0.174 x 0.826 = 220.8.
    assert people_to_fit(0.174, 0.288, 24) == {"shrinkage": 623, "optimism": 662, "prevalence": 221}


@pytest.mark.parametrize(("prevalence", "auc"), [(0.1, 0.7), (0.4, 0.9)])
def test_r_squared_is_that_of_a_regression_on_simulated_scores(prevalence, auc):
    random, people = np.random.default_rng(0), 200_000
    labels = random.random(people) < prevalence
    scores = random.normal(labels * np.sqrt(2) * ndtri(auc))
    fit = sm.Logit(labels, sm.add_constant(scores)).fit(disp=False)
    assert cox_snell(prevalence, auc) == pytest.approx(1 - np.exp(-fit.llr / people), abs=0.003)


@pytest.mark.parametrize(
    ("prevalence", "shares", "auc", "ratio", "power"),
    [
        (0.1, [0.5, 0.5], 0.8, 1.0, 0.8),
        (0.3, [0.7, 0.3], 0.7, 1.0, 0.9),
        (0.3, [0.6, 0.4], 0.75, 0.5, 0.8),
        (0.2, [0.5, 0.3, 0.2], 0.8, 1.0, 0.8),
    ],
)
def test_a_study_of_the_planned_size_is_decided_as_often_as_promised(prevalence, shares, auc, ratio, power):
    plan = plan_study(
        prevalence, dict(zip("abc", shares, strict=False)), auc, predictors=10, ratio=ratio, power=power
    )
    people, random = plan.to_decide["equalised_odds"], np.random.default_rng(0)
    widening = 1 + REPEATED_IN_A_RATE * noise_share_of_scores(
        auc, people * prevalence, people * (1 - prevalence)
    )
    truth = np.outer([plan.recall, plan.false_positive_rate], [1] + [ratio] * (len(shares) - 1))

    def share_decided(size):
        decided = 0
        for _ in range(TRIALS):
            cells = random.multinomial(size, np.outer([prevalence, 1 - prevalence], shares).ravel()).reshape(
                2, -1
            )
            hits = random.binomial(cells, truth)
            rates = [
                [rate_of(*cell, widening) for cell in zip(*row, strict=True)]
                for row in zip(hits, cells, strict=True)
            ]
            decided += decide([(rate, row[0]) for row in rates for rate in row[1:]]) != "undecided"
        return decided / TRIALS

    assert power - 0.03 <= share_decided(people) <= power + 0.08
    assert share_decided(int(0.7 * people)) < power - 0.03


def test_the_reports_advice_aims_at_the_same_power():
    growth, _ = growth_to_decide([(rate_of(38, 50), rate_of(60, 80))])
    random, sizes = np.random.default_rng(0), (round(50 * growth), round(80 * growth))
    hits = random.binomial(sizes, (38 / 50, 60 / 80), (TRIALS, 2))
    verdicts = [decide([tuple(map(rate_of, trial, sizes))]) for trial in hits]
    assert verdicts.count("within") / TRIALS == pytest.approx(0.8, abs=0.04)


def test_a_ratio_on_the_bands_edge_cannot_be_decided():
    assert set(plan_study(0.2, {"a": 1, "b": 1}, 0.8, predictors=5, ratio=0.8).to_decide.values()) == {None}


def test_every_fault_is_named_at_once():
    with pytest.raises(FairReFuseError, match=r"--prevalence .*; --auc .*; --groups "):
        plan_study(10, {"a": 1}, 0.4, predictors=5)


def test_the_command_prints_what_its_json_holds():
    words = ["plan", "--prevalence", "0.1", "--auc", "0.8", "--groups", "men=40,women=60"]
    text, found = (
        CliRunner().invoke(app, words).output,
        json.loads(CliRunner().invoke(app, [*words, "--json"]).output),
    )
    assert f"20 predictors: {max(found['to_fit'].values()):,} people" in text
    assert f"{found['to_decide']['equalised_odds']:,}  equalised_odds" in text
    assert "80% power, if it is truly 1 against women" in text
