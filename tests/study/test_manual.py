"""The reference pages: their examples run, and they leave nothing out."""

import re
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from manual import blocks, saved_as
from studies import ROOT

from fairrefuse.steps.predict import predict_files
from fairrefuse.study.use import use_source

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_python_examples(tmp_path, capsys):
    with chdir(tmp_path):
        for _, code in blocks("docs/python.md"):
            exec(code, {})
    printed = capsys.readouterr().out
    assert "'verdict'" in printed
    assert "torch.Size([64, 2])" in printed


def test_a_studys_own_source_encoder_variant_and_rule_reach_the_model(study, tmp_path):
    for _, code in blocks("docs/extending.md") + blocks("docs/tutorial.md"):
        if file := saved_as(code):
            (study.root / file).parent.mkdir(exist_ok=True)
            (study.root / file).write_text(code)
    person, day = np.divmod(np.arange(600), 10)
    days = pd.DataFrame(
        {"sample_id": person, "day": day, "mood": np.sin(day * person) - person % 2, "steps": day}
    )
    (diary := tmp_path / "diary").mkdir()
    days.assign(label=person % 2, gender=np.where(person % 3, "F", "M")).to_json(diary / "diary.json")
    with chdir(study.root):
        use_source("diary", diary)
        methods = {"plain": ["average"], "equal_groups": ["average"]}
        study.set({"methods": methods, "model.method": "equal_groups_average", "report.tracked": ["average"]})
        study.set({"folds": 0, "seeds": [0], "train.cross_fit": False, "fusion.rows": "validation"})
        study.set({"encoder.sequences": "gru", "plugins.encoders": {"gru": {"hidden": 5}}})
        scores = study.run_stages().table("data/predictions.parquet")
        days.to_json(diary / "diary.json")
        predicted = predict_files(study.root / "data/model", diary).set_index("sample_id").score
    scores = scores.pivot(index="sample_id", columns="method", values="score")
    assert (scores.average != scores.equal_groups_average).all()
    np.testing.assert_allclose(predicted[scores.index], scores.equal_groups_average, atol=1e-5)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
