"""Each corpus from its archives to metrics, with the paper's settings but for a tiny encoder."""

import pytest
from data.builders import PEOPLE, is_female, label_of, side_of, write_files
from data.corpora import DOWNLOADS
from studies import TINY

from fairrefuse.study.use import use_source


def run(study, source, files, tmp_path):
    use_source(source, write_files(tmp_path / "download", files), params_file=study.root / "params.yaml")
    predictions = (
        study.set(TINY | {"train.threads": 1, "folds": 0}).run_stages().table("data/predictions.parquet")
    )
    return predictions.query("method == 'fairrefuse'").set_index("sample_id")


@pytest.mark.parametrize(
    ("source", "first_id"), [("dvlog", 0), ("daic-woz", 460), ("e-daic", 590), ("lmvd", 590)]
)
def test_a_corpus_runs_from_its_archives_to_metrics(source, first_id, study, tmp_path):
    predictions = run(study, source, DOWNLOADS[source](), tmp_path)
    people = range(PEOPLE)
    assert len(predictions) == PEOPLE
    predictions = predictions.loc[[str(first_id + n) for n in people]]
    assert predictions["label"].tolist() == [label_of(n) for n in people]
    assert predictions["group"].tolist() == ["female" if is_female(n) else "male" for n in people]
    if source != "lmvd":  # it has no split of its own
        assert predictions["split"].tolist() == [side_of(n) for n in people]
    # Everyone's features differ, so equal scores would mean that they never reached the model.
    assert predictions["score"].nunique() > PEOPLE / 2

    # Under 10 people are tested, so no metric may be published.
    assert set(study.json("metrics/performance.json")["fairrefuse"].values()) == {None}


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
