"""Each corpus from its archives to metrics, with the paper's settings but for a tiny encoder."""

import pytest
from data.builders import write_files
from data.corpora import DOWNLOADS
from studies import TINY

from fairrefuse.study.use import use_source


def run(study, source, files, tmp_path):
    use_source(source, write_files(tmp_path / "download", files), params_file=study.root / "params.yaml")
    predictions = study.set(TINY | {"train.threads": 1}).run_stages().table("data/predictions.parquet")
    return predictions.query("method == 'fairrefuse'").set_index("sample_id")


@pytest.mark.parametrize("source", ["dvlog", "daic-woz", "e-daic", "lmvd"])
def test_a_corpus_runs_from_its_archives_to_metrics(source, study, tmp_path):
    predictions = run(study, source, DOWNLOADS[source](), tmp_path)
    assert len(predictions) == 24
    assert predictions["score"].between(0, 1).all()
    share_positive = predictions.query("split == 'test'")["label"].mean()
    performance = study.json("metrics/performance.json")
    assert performance["constant"]["precision"] == pytest.approx(share_positive, abs=1e-3)
    assert 0 <= performance["fairrefuse"]["auc"] <= 1


def test_without_test_labels_those_people_are_predicted_and_dev_is_reported(study, tmp_path, capsys):
    files = {
        name: content for name, content in DOWNLOADS["daic-woz"]().items() if name != "full_test_split.csv"
    }
    test = run(study, "daic-woz", files, tmp_path).query("split == 'test'")
    assert (test["label"].isna().tolist(), test["score"].notna().tolist()) == ([True] * 4, [True] * 4)
    assert "used for selection" in capsys.readouterr().out


def test_without_test_interviews_dev_is_reported(study, tmp_path, capsys):
    files = {
        name: content for name, content in DOWNLOADS["e-daic"]().items() if not name.startswith("data/61")
    }
    assert set(run(study, "e-daic", files, tmp_path)["split"]) == {"train", "validation"}
    assert "used for selection" in capsys.readouterr().out
