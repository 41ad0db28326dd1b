"""Every built-in method, from a folder of features to the report."""

import re
from contextlib import chdir

import numpy as np
import pytest
from folds import make_fold
from sklearn.metrics import roc_auc_score
from studies import Study, write_cohort

from fairrefuse.networks.embedded import Embedded
from fairrefuse.steps.probe import probe_groups
from fairrefuse.study.methods import choose_methods

RULES = ["voice_alone", "survey_alone", "ensemble", "stacking"]
EXPECTED = {
    *RULES,
    *(f"cid_{rule}" for rule in RULES),
    *("refnet", "fairrefuse", "cross_attention", "cid_cross_attention"),
    *(f"fairrefuse_k{k}" for k in (1, 3, 10, 20)),
    *(
        "constant",
        "length",
        "logistic",
        "demographics",
        "conditions",
        "cid_shuffled_stacking",
        "cid_shuffled_refnet",
    ),
    *("reweighed_stacking", "group_dro_stacking", "adversary_stacking", "threshold_optimizer"),
    *("fairrefuse_plus", *(f"fairrefuse_plus_at_{percent}" for percent in (0, 50, 150))),
}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("full")
    study = Study.create(folder / "study").use_table(write_cohort(folder / "cohort"))
    with chdir(study.root):
        choose_methods(everything=True)
    return study.set({"lr": 0.05}).run_stages()


def scores_of(study, method):
    predictions = study.table("data/predictions.parquet")
    return predictions[predictions.method == method].set_index("sample_id").score


def test_every_method_is_judged_on_the_same_people_and_reported(full):
    tested = full.table("data/predictions.parquet").query("split == 'test'")
    people = tested.groupby("method").sample_id.apply(frozenset)
    assert set(people.index) == EXPECTED
    assert people.nunique() == 1
    page = (full.root / "reports/report.html").read_text()
    performance = re.search(r'(?s)id="performance".*?</table>', page)[0]
    sweeps = {name for name in EXPECTED if re.search(r"_(k|at_)\d+$", name)}
    assert set(re.findall(r"<tr[^>]*>\s*<t[hd][^>]*>(\w+)<", performance)) - {"Method"} == EXPECTED - sweeps
    assert set(full.json("reports/results.json")["methods"]) == EXPECTED
    assert not any(sample_id in page for sample_id in people.iloc[0])


def test_the_sweep_gives_what_a_study_with_that_k_gives(full, tmp_path):
    other = full.copy_to(tmp_path / "other").set({"consistency.k": 3, "consistency.sweep": []})
    other.set({"methods": {"cid": ["refnet"]}, "cross_attention": []})
    for modality in ("voice", "survey"):
        other.stage("consistency", modality)
    other.stage("refnet")
    assert scores_of(other, "fairrefuse").equals(scores_of(full, "fairrefuse_k3"))
    assert not scores_of(other, "fairrefuse").equals(scores_of(full, "fairrefuse"))


def test_the_ensemble_without_one_modality_is_the_other_alone(full):
    without = full.table("data/evaluation/without_modality.parquet")
    left = without.query("method == 'ensemble' and modality == 'survey'").set_index("sample_id").score
    assert left.to_numpy() == pytest.approx(scores_of(full, "voice_alone")[left.index].to_numpy())


def test_choosing_the_default_methods_restores_the_parameters(study):
    before = study.params
    with chdir(study.root):
        assert choose_methods(everything=True) == len(EXPECTED - {"demographics", "conditions"})
        choose_methods(everything=False)
    assert study.params == before


@pytest.mark.parametrize(("shift", "auc"), [(0, 0.5), (2, 0.92)])
def test_the_probe_finds_as_much_of_the_group_as_is_there(shift, auc):
    fold, random = make_fold(size=6000), np.random.default_rng(1)
    test = fold.rows("test")
    groups = np.where(fold.groups < 0, np.arange(6000) % 2, fold.groups)
    embeddings = random.normal(size=(6000, 4)) + shift * groups[:, None] * np.eye(4)[0]
    *_, last = probe_groups(Embedded(np.zeros(6000), embeddings, None), fold)
    # Two unit normals d apart have an AUC of Phi(d / sqrt 2).
    assert roc_auc_score(groups[test], last.score) == pytest.approx(auc, abs=0.04)
