"""Everything that is pushed or tracked is searched for groups that are too small to publish."""

import numpy as np
import pandas as pd
from report.artifacts import cohort, report, results, write_diagnostics, write_study

from fairrefuse.base import paths
from fairrefuse.base.storage import read_json, read_table, write_table

PLANTED = ("Zyxgender", "Zyxage")


def planted_study(root, label, score, people=4):
    samples = cohort(120)
    samples.loc[0, ["group", "gender"]], samples.loc[1 : people - 1, "age"] = PLANTED
    samples.loc[: people - 1, "label"] = label
    samples["severity"] = 10.0 * samples["label"].to_numpy(int) + np.arange(len(samples)) % 10
    write_study(root, samples, folds=5)
    predictions = read_table(root / paths.PREDICTIONS)
    theirs = predictions["sample_id"].isin(samples["sample_id"][:people])
    predictions.loc[theirs, ["score", "prediction"]] = score, round(score)
    write_table(predictions, root / paths.PREDICTIONS)
    return write_diagnostics(root)


def published(root):
    files = [file for folder in (paths.REPORTS, paths.METRICS) for file in (root / folder).rglob("*")]
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in files if file.is_file()}


def test_no_file_names_a_planted_group(tmp_path):
    report(planted_study(tmp_path, 1, 0.1), page=True)
    files = published(tmp_path)
    assert {"reports/report.html", "reports/figures/roc.svg", "metrics/fairness.json"} <= set(files)
    assert [
        name for name, content in files.items() if any(group.encode() in content for group in PLANTED)
    ] == []
    fairness = read_json(tmp_path / "metrics/fairness.json")["fairrefuse"]["equalised_odds"]
    assert (fairness["attribute"], fairness["groups_not_judged"]) == ("gender", 1)


def test_no_test_result_depends_on_the_label_or_score_of_the_main_attributes_lone_person(tmp_path):
    first, second = (
        results(planted_study(tmp_path / str(label), label, label / 2 + 0.2, 1)) for label in (0, 1)
    )
    assert [key for key in first if first[key] != second[key]] == ["provenance"]
    assert first["withheld"]["people_left_out"] == 1


def test_a_further_attributes_small_group_hides_behind_stand_ins_and_moves_nothing_else(tmp_path):
    samples = cohort(200)
    samples.loc[:1, "age"] = "Zyxage"
    found, without = (
        results(write_study(tmp_path, samples, folds=5), report={"attributes": names})
        for names in (["age"], [])
    )
    method = found["methods"]["fairrefuse"]
    age = method.pop("attributes")["age"]
    assert method | {"attributes": {}} == without["methods"]["fairrefuse"]
    assert (method["people"], list(age["groups"])) == (200, ["old", "young"])
    rest, positive = (
        method[key] - sum(group[key] for group in age["groups"].values())
        for key in ("people", "positive_people")
    )
    assert rest >= 10
    assert 5 <= positive <= rest - 5
    assert age["equalised_odds"]["value"] is not None
    rows = [row for row in found["participants"]["characteristics"] if row["characteristic"] == "age"]
    assert [(row["level"], row["positive"]) for row in rows] == [("old", ""), ("young", "")]


def test_a_handful_of_test_people_still_gets_a_page(tmp_path):
    found = results(write_study(tmp_path, cohort(20)), page=True)
    assert found["methods"]["fairrefuse"]["performance"]["auc"]["value"] is None
    assert "withheld" in found["withheld"]["notes"][0]
    assert all(row["value"] is None for row in found["comparisons"])


def test_a_person_counts_in_each_group_that_they_pass_through(tmp_path):
    people = cohort(60)
    visits = [people.assign(sample_id=people["sample_id"] + wave, wave=wave) for wave in "123"]
    root = write_study(tmp_path, pd.concat(visits, ignore_index=True), folds=5)
    rows = results(root, report={"attributes": ["wave"]})["clinical"]["people"]
    assert [row["people"] for row in rows if row["attribute"] == "wave"] == [60, 60, 60]


def test_a_small_band_of_scores_joins_its_neighbour(tmp_path):
    samples = cohort()
    samples["severity"] = 10.0 * samples["label"].to_numpy(int) + np.arange(len(samples)) % 10
    samples.loc[samples.index[samples["label"] == 1][:2], "severity"] = 25
    bands = results(write_study(tmp_path, samples, folds=5))["severity"]["bands"]
    assert [row["band"] for row in bands if not row["attribute"]][-1] == "15 or more"
    assert min(row["people"] for row in bands) >= 10
    for rows in ([row for row in bands if bool(row["attribute"]) == split] for split in (False, True)):
        assert sum(row["people"] for row in rows) == len(samples)
