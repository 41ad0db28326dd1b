import pytest
from report.artifacts import METHODS, cohort, results, write_diagnostics, write_study

SCRIPT, FORMULA, MARKUP = "<script>alert(1)</script>", "=1+1", "[red]$\\input{x}$ 100%\x1b[2J 女"
EVERY_KIND = {
    "cid_shuffled_refnet": ("cid_shuffled", "refnet", 2.0),
    "audio_alone": ("plain", "alone", 1.0, {"modality": "audio", "fitting_positives": 7}),
    "threshold_optimizer": ("plain", "threshold_optimizer", 1.0, {"needs_group": True}),
    "fairrefuse_k1": ("cid", "refnet", 2.0, {"k": 1, "sweep": True}),
    "fairrefuse_k9": ("cid", "refnet", 2.0, {"k": 9, "sweep": True}),
    "fairrefuse_plus": ("cid", "plus", 2.0, {"strength": 1.0}),
    "fairrefuse_plus_at_50": ("cid", "plus", 2.0, {"strength": 0.5, "sweep": True}),
}


@pytest.fixture(scope="session")
def full_study(tmp_path_factory):
    """The folder of a reported study with every kind of method, on D-Vlog by name, with awkward groups."""
    samples = cohort(groups=(SCRIPT, FORMULA, MARKUP))
    options = {"folds": 5, "seeds": (0, 1, 2), "methods": METHODS | EVERY_KIND, "source": "dvlog"}
    root = write_diagnostics(write_study(tmp_path_factory.mktemp("full"), samples, **options))
    comparisons = [
        {"method": "fairrefuse", "against": rival, "figure": "auc"} for rival in ("ensemble", "stacking")
    ]
    results(root, page=True, report={"comparisons": comparisons})
    return root
