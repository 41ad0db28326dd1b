import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from assessment.tables import measure
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from fairrefuse.assessment.comparisons import compare
from fairrefuse.assessment.groups import Grouping
from fairrefuse.assessment.intervals import Z, wilson
from fairrefuse.assessment.predictions import Predictions
from fairrefuse.assessment.rates import share


def clips(people=24, each=60, spread=0.0, seed=0, rates=(0.15, 0.405), both_labels=True):
    """Men's false-positive rate is 2.7 times women's, before each person's own offset of sd `spread`."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), each)
    label = np.arange(len(person)) % 3 == 0 if both_labels else person % 4 < 2
    male = person % 2
    mean = stats.norm.ppf(np.where(label, 0.7, np.take(rates, male)))
    score = mean + spread * rng.normal(size=people)[person] + rng.normal(size=len(person))
    columns = {"person_id": person, "label": label, "score": score, "prediction": score > 0}
    return pd.DataFrame({"sample_id": range(len(person)), "group": np.take(["f", "m"], male), **columns})


def test_a_hand_worked_effective_size():
    hits, each = np.array([8, 12, 10, 14, 6]), 20
    said = (np.arange(each) < hits[:, None]).ravel()
    table = pd.DataFrame({"sample_id": range(100), "person_id": np.repeat(range(5), each), "group": "a"})
    recall = measure(table.assign(label=1, prediction=said))["groups"]["a"]["recall"]
    # The people's rates have variance 0.025, so the mean's is 0.005: twice 0.5 * 0.5 / 100.
    # The excess of 1 grows by 0.5 / (5 * 0.5), and t with 4 degrees of freedom is 2.776.
    assert (recall["low"], recall["high"]) == pytest.approx(wilson(0.5, 100 / 2.2 * (Z / 2.776445) ** 2))


def test_the_design_effect_matches_statsmodels_clustered_variance():
    table = clips(spread=0.5)
    said = table["prediction"].to_numpy(float)
    fit = sm.OLS(said, np.ones(len(said))).fit(cov_type="cluster", cov_kwds={"groups": table["person_id"]})
    rows = Predictions.of(table)
    expected = fit.bse[0] ** 2 / (said.var() / len(said))
    assert rows.size(values=rows.prediction).design_effect == pytest.approx(expected)


def test_many_clips_from_few_people_decide_a_plain_gap():
    table = clips()
    ratio = measure(table, reference="f")["false_positive_parity"]
    rates = table[~table["label"]].groupby(["group", "person_id"])["prediction"].mean()
    draws = [np.random.default_rng(1).choice(rates[name], (2000, 12)).mean(axis=1) for name in "mf"]
    low, high = np.percentile(draws[0] / draws[1][::-1], [2.5, 97.5])
    assert ratio["verdict"] == "outside"
    assert 1 < np.log(ratio["high"] / ratio["low"]) / np.log(high / low) < 1.6


@pytest.mark.parametrize("both_labels", [True, False])
def test_auc_and_balanced_accuracy_are_about_as_sure_as_a_jackknife_over_people(both_labels):
    table = clips(people=80, each=30, spread=0.6, both_labels=both_labels)
    found = measure(table)["performance"]
    rest = [table[table["person_id"] != person] for person in range(80)]
    oracles = {"auc": (roc_auc_score, "score"), "balanced_accuracy": (balanced_accuracy_score, "prediction")}
    for name, (oracle, column) in oracles.items():
        error = np.std([oracle(rows["label"], rows[column]) for rows in rest]) * np.sqrt(79)
        assert 0.95 < (found[name]["high"] - found[name]["low"]) / (2 * Z * error) < 1.3


def test_a_rate_of_zero_shows_nothing_of_how_people_differ_so_it_counts_people():
    rate = measure(clips().assign(prediction=False))["groups"]["f"]["false_positive_rate"]
    assert rate["high"] == pytest.approx(wilson(0, 12)[1])


def test_any_share_has_the_interval_of_a_rate():
    table = clips(spread=0.5).assign(group="a")
    rows = Predictions.of(table)
    expected = measure(table)["groups"]["a"]["recall"]
    assert vars(share(rows, rows.label, rows.prediction)) == pytest.approx(expected)


def test_seeds_do_not_add_to_the_effective_size():
    runs = [clips(spread=0.5, seed=seed).assign(seed=seed) for seed in range(4)]
    sizes = [
        rows.size(values=rows.prediction).effective for rows in map(Predictions.of, [pd.concat(runs), *runs])
    ]
    assert min(sizes[1:]) < sizes[0] < max(sizes[1:])


def test_that_many_more_people_with_as_many_clips_decide_it():
    table = clips(people=12, spread=0.6)

    def ratio(times):
        copies = (table.assign(person_id=table["person_id"] + 100 * copy) for copy in range(times))
        rows = pd.concat(copies, ignore_index=True)
        return measure(rows.assign(sample_id=rows.index), reference="f")["equal_opportunity"]

    times = 1 + ratio(1)["more_people"] / 12
    assert ratio(int(np.ceil(times * 1.05)))["verdict"] != "undecided"
    assert ratio(int(times * 0.3))["verdict"] == "undecided"


@pytest.mark.parametrize(
    ("people", "each", "outcome"), [(28, 40, "better"), (28, 1, "withheld"), (16, 40, "withheld")]
)
def test_clips_support_a_claim_from_five_people_in_a_cell(people, each, outcome):
    weak = clips(people, each, both_labels=False)
    strong = weak.assign(score=weak["score"] + weak["label"])
    methods = {
        name: Predictions.of(pd.concat(table.assign(seed=seed) for seed in range(3)))
        for name, table in {"strong": strong, "weak": weak}.items()
    }
    assert (
        compare(methods, Grouping.of(weak), [("strong", "weak", "auc_within_groups")])[0].outcome == outcome
    )
