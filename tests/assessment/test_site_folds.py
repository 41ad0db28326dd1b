import pandas as pd
import pytest
from studies import write_cohort

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.splits import make_splits


def sites(people=60):
    person = pd.Series(range(people)).repeat(2).reset_index(drop=True)
    columns = {"person_id": "p" + person.astype(str), "label": person % 2, "group": "a"}
    site = (person % 3).map({0: "York", 1: "Bath", 2: "Leeds"})
    return pd.DataFrame({"sample_id": "s" + person.index.astype(str), **columns, "site": site})


def test_each_fold_tests_one_whole_site_whatever_folds_says():
    samples = sites()
    splits = make_splits(samples, folds=5, seed=0, by="Site").merge(samples)
    seen = splits.groupby(["fold", splits["split"] == "test"])["site"].agg(set)
    for fold, site in enumerate(["Bath", "Leeds", "York"]):
        assert (seen[fold, True], seen[fold, False]) == ({site}, {"Bath", "Leeds", "York"} - {site})
    assert splits["fold"].value_counts().tolist() == [120] * 3
    assert (splits.groupby(["fold", "person_id"])["part"].nunique() == 1).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda it: it.rename(columns={"site": "clinic"}), "the people's columns are: .?clinic"),
        (lambda it: it.assign(site=it["site"].mask(it.index == 7)), "unknown for .?s7"),
        (lambda it: it.assign(site="York"), "2 to 50 values, and `site` has 1"),
        (lambda it: it.assign(site=it["site"].mask(it.index == 0, "Bath")), "both sides of a split: .?p0"),
        (lambda it: it.assign(label=(it["site"] == "Leeds") * it["label"]), "without site 'Leeds' has 0 pos"),
    ],
)
def test_sites_that_cannot_be_folds_are_refused_by_name(change, message):
    with pytest.raises(FairReFuseError, match=message):
        make_splits(change(sites()), folds=0, seed=0, by="site")


def test_a_study_with_many_sites_replaces_the_sources_split(study, tmp_path):
    folder = write_cohort(tmp_path / "cohort")
    subjects = pd.read_csv(folder / "subjects.csv")
    subjects.assign(Site=subjects.index // 4).to_csv(folder / "subjects.csv", index=False)
    study.use_table(folder).set({"fold_by": "site"}).stage("ingest")
    tested = (
        study.table("data/splits.parquet").query("split == 'test'").merge(study.table("data/samples.parquet"))
    )
    assert tested.groupby("fold")["site"].nunique().tolist() == [1] * 23
    assert study.json("data/findings.json")["official_split"] == "dissolved"
