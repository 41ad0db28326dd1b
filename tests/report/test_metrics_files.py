import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from report.artifacts import METHODS, cohort, report, write_study
from sklearn.metrics import recall_score, roc_auc_score

from fairrefuse.assessment.ratios import RATIOS
from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_table

STAGE = Path(__file__).parents[2] / "stages" / "report.py"


def test_tracked_files_hold_the_right_splits_figures(tmp_path):
    files = report(write_study(tmp_path, cohort(), folds=5), data={"reference": "Male"})
    rows = read_table(tmp_path / paths.PREDICTIONS).query("method == 'stacking'").astype({"label": int})
    for file, split in [("performance", "test"), ("validation", "validation")]:
        part = rows[rows["split"] == split]
        assert list(files[file]) == list(METHODS)
        assert files[file]["stacking"]["auc"] == pytest.approx(
            roc_auc_score(part["label"], part["score"]), abs=1e-6
        )
    recall = {
        name: recall_score(part["label"], part["prediction"])
        for name, part in rows.query("split == 'test'").groupby("group")
    }
    fairness = files["fairness"]["stacking"]
    assert list(fairness) == [*RATIOS, "consistency"]
    assert fairness["equal_opportunity"]["value"] == pytest.approx(
        recall["female"] / recall["male"], abs=1e-6
    )
    assert files["fairness"]["constant"]["consistency"] == 1


def test_test_labels_and_groups_reach_no_validation_figure(tmp_path):
    samples = cohort()
    tested = np.arange(len(samples)) % 5 == 0
    changed = samples.copy()
    changed.loc[tested, "label"] = 1 - changed["label"]
    changed.loc[tested, "group"] = samples["group"].value_counts().idxmin()
    changed.loc[0, "group"] = "another"
    before = report(write_study(tmp_path / "before", samples))
    after = report(write_study(tmp_path / "after", changed, truth=samples))
    references = [files["fairness"]["stacking"]["equalised_odds"]["reference"] for files in (before, after)]
    assert references[0] != references[1]
    assert before["validation"] == after["validation"]


def test_withheld_test_labels_give_validation_figures_marked_as_such(tmp_path, capsys):
    samples = cohort()
    withheld = samples.assign(label=samples["label"].mask(np.arange(len(samples)) % 5 == 0))
    files = report(write_study(tmp_path, withheld, truth=samples))
    assert files["performance"]["stacking"]["auc"] == files["validation"]["stacking"]["auc"]
    assert files["performance"]["stacking"]["used_for_selection"]
    assert "used for selection" in capsys.readouterr().out


def test_a_tracked_method_that_did_not_run_is_skipped_with_a_warning(tmp_path, capsys):
    files = report(write_study(tmp_path, cohort()), report={"tracked": ["absent", "stacking"]})
    assert list(files["fairness"]) == ["stacking"]
    assert "`report.tracked` names absent" in capsys.readouterr().err


def test_a_reference_that_names_no_group_is_refused(tmp_path):
    with pytest.raises(FairReFuseError, match=r"`data.reference` is 'men'.*'female', 'male'"):
        report(write_study(tmp_path, cohort()), data={"reference": "men"})


def test_the_stage_writes_the_same_bytes_in_another_process_without_torch_or_dvc(tmp_path):
    here, there = (write_study(tmp_path / name, cohort(), seeds=(0, 1)) for name in "ab")
    report(here, page=True)
    (there / paths.PARAMS).write_text("format: 3\n")
    run = subprocess.run(
        [sys.executable, "-X", "importtime", STAGE], cwd=there, capture_output=True, text=True, check=True
    )
    assert not {"torch", "dvc"} & {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "60 simulated test people" in run.stdout
    written = [path for folder in (paths.METRICS, paths.REPORTS) for path in (here / folder).rglob("*.*")]
    assert len(written) >= 4
    for path in written:
        assert path.read_bytes() == (there / path.relative_to(here)).read_bytes()
        assert b"person-0" not in path.read_bytes()
        assert str(tmp_path).encode() not in path.read_bytes()
