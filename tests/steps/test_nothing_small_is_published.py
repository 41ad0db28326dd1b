"""A whole study with two planted people, searched for them wherever git or `dvc push` would take them."""

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from studies import Study

PLANTED = (b"zyxgender", b"zyxpeople")


def pushed_outputs(study):
    for stage in YAML().load(study.root / "dvc.yaml")["stages"].values():
        stage = stage.get("do", stage)
        for output in [*stage.get("outs", []), *stage.get("metrics", [])]:
            [(name, options)] = output.items() if isinstance(output, dict) else [(output, {})]
            if options.get("push", True):
                yield study.root / name.partition("$")[0]


def test_no_pushed_tracked_or_exported_file_names_a_planted_group(tmp_path):
    random, lab = np.random.default_rng(0), tmp_path / "lab"
    lab.mkdir()
    subjects = pd.DataFrame(
        {
            "sample_id": [f"p{number}" for number in range(100)],
            "label": random.integers(2, size=100),
            "gender": ["Zyxgender", *random.choice(["female", "male"], 99)],
            "ethnicity": [*random.choice(["White", "Black"], 98), "Zyxpeople", "Zyxpeople"],
        }
    )
    subjects.to_csv(lab / "subjects.csv", index=False)
    features = {name: random.normal(subjects["label"]) for name in ("sleep", "steps")}
    subjects[["sample_id"]].assign(**features).to_csv(lab / "watch.csv", index=False)
    study = (
        Study.create(tmp_path / "study", figures=True)
        .use_table(lab, ["watch"])
        .set({"folds": 2})
        .run_stages()
    )

    places = [*pushed_outputs(study), study.root / "data/model"]
    files = {file for place in places for file in (place, *place.rglob("*")) if file.is_file()}
    assert {"report.html", "fairness.json", "importance.json", "model.json"} <= {file.name for file in files}
    assert [file.name for file in files if any(name in file.read_bytes().lower() for name in PLANTED)] == []
    assert b"too small to judge" in (study.root / "reports/report.html").read_bytes()
