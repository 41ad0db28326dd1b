import numpy as np
import pytest
from report.artifacts import (
    METHODS,
    assessed,
    cohort,
    report,
    write_diagnostics,
    write_importance,
    write_model,
    write_study,
)

SCRIPT, FORMULA, MARKUP = "<script>alert(1)</script>", "=1+1", "[red]$\\input{x}$ 100%\x1b[2J 女"
CORRECTION = {
    "further_attributes": ["age"],
    "runs": 15,
    "runs_corrected": 12,
    "uncorrected": "fairrefuse_plus_at_50",
}
EVERY_KIND = {
    "cid_shuffled_refnet": ("cid_shuffled", "refnet", 2.0),
    "audio_alone": ("plain", "alone", 1.0, {"modality": "audio", "fitting_positives": 7}),
    "threshold_optimizer": ("plain", "threshold_optimizer", 1.0, {"needs_group": True}),
    "fairrefuse_k1": ("cid", "refnet", 2.0, {"k": 1, "sweep": True}),
    "fairrefuse_k9": ("cid", "refnet", 2.0, {"k": 9, "sweep": True}),
    "fairrefuse_plus": ("cid", "plus", 2.0, {"strength": 1.0, "correction": CORRECTION}),
    "fairrefuse_plus_at_50": ("cid", "plus", 2.0, {"strength": 0.5, "sweep": True}),
}
SETTINGS = {
    "comparisons": [
        {"method": "fairrefuse", "against": rival, "figure": "auc"} for rival in ("ensemble", "stacking")
    ],
    "prevalence": 0.1,
}


@pytest.fixture(scope="session")
def full_study(tmp_path_factory):
    """The folder of a reported study with every kind of method, on D-Vlog by name, with awkward groups."""
    samples = cohort(groups=(SCRIPT, FORMULA, MARKUP))
    samples["severity"] = 10.0 * samples["label"].to_numpy(int) + np.arange(len(samples)) % 10
    options = {"folds": 5, "seeds": (0, 1, 2), "methods": METHODS | EVERY_KIND, "source": "dvlog"}
    root = write_diagnostics(write_study(tmp_path_factory.mktemp("full"), samples, **options))
    write_importance(write_model(root, "fairrefuse_plus", rule="plus"), "fairrefuse_plus")
    report(root, page=True, report=SETTINGS)
    return root


@pytest.fixture(scope="session")
def full_assessment(full_study):
    return assessed(full_study, report=SETTINGS)
