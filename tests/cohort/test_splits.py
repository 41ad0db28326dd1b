import numpy as np
import pandas as pd
import pytest

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.splits import make_splits, split_without_test


def cohort(people=100, seed=0, most_samples=1):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "person_id": [f"p{n}" for n in range(people)],
            "label": pd.array(random.random(people) < 0.35, dtype="Int8"),
            "group": pd.array(random.choice(["a", "b", "c", None], people), dtype="str"),
        }
    )
    table = table.loc[table.index.repeat(random.integers(1, most_samples + 1, people))].reset_index(drop=True)
    return table.assign(sample_id=[f"s{n}" for n in range(len(table))])


def test_one_split_holds_out_a_fifth_and_a_fifth_of_the_rest():
    splits = make_splits(cohort(), folds=0, seed=0)
    assert splits["part"].value_counts().to_dict() == {-1: 20, 0: 16, 1: 16, 2: 16, 3: 16, 4: 16}
    assert splits.groupby("split")["part"].agg(set).to_dict() == {
        "test": {-1},
        "train": {1, 2, 3, 4},
        "validation": {0},
    }


@pytest.mark.parametrize("seed", range(8))
def test_folds_keep_people_whole_test_each_once_and_are_stratified(seed):
    samples, folds = cohort(60 + 7 * seed, seed, most_samples=3), 2 + seed % 5
    splits = make_splits(samples, folds=folds, seed=seed)
    assert (splits.groupby(["fold", "person_id"])["part"].nunique() == 1).all()
    tested = splits[splits["split"] == "test"].merge(samples.fillna({"group": "?"}))
    assert sorted(tested["sample_id"]) == sorted(samples["sample_id"])
    people = tested.drop_duplicates("person_id")
    for stratum in (people["label"], [people["label"], people["group"]]):
        assert np.ptp(pd.crosstab(stratum, people["fold"]).to_numpy(), axis=1).max() <= 1


def test_the_seed_matters_and_row_order_does_not():
    def parts(samples, seed):
        return make_splits(samples, folds=3, seed=seed).set_index(["fold", "sample_id"])["part"].to_dict()

    assert parts(cohort(), 0) == parts(cohort().sample(frac=1, random_state=1), 0) != parts(cohort(), 1)


@pytest.mark.parametrize("validation", [0, 20])
def test_test_labels_and_groups_change_nothing_in_an_official_split(validation):
    samples = cohort().assign(
        split=["train"] * (80 - validation) + ["validation"] * validation + ["test"] * 20
    )
    changed = samples.copy()
    changed.loc[80:, "label"], changed.loc[80:, "group"] = pd.NA, "other"
    splits = make_splits(samples, folds=0, seed=0)
    pd.testing.assert_frame_equal(splits, make_splits(changed, folds=0, seed=0))
    assert list(splits["split"][80:]) == ["test"] * 20
    assert (splits["split"] == "validation").sum() == (validation or 16)


def test_fitting_on_everyone_leaves_no_test_set():
    assert split_without_test(cohort(), seed=0)["part"].value_counts().to_dict() == dict.fromkeys(
        range(5), 20
    )


@pytest.mark.parametrize(
    ("samples", "folds", "message"),
    [
        (cohort().assign(label=0), 0, "train set has 0 positive and 64 negative"),
        (cohort(4), 5, "`folds` is 5, but there are only 4 people"),
        (cohort(4), 0, "needs both"),
        (cohort().assign(split="test"), 0, "train set has 0 positive and 0 negative"),
        (cohort().assign(person_id="one", split=["train", "test"] * 50), 0, "both sides"),
    ],
)
def test_a_cohort_that_cannot_be_split_says_why(samples, folds, message):
    with pytest.raises(FairReFuseError, match=message):
        make_splits(samples, folds=folds, seed=0)
