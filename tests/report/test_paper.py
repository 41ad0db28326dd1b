"""What an author takes from the report: figures, LaTeX, the methods and the checklist."""

import math
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from report.artifacts import METHODS, cohort, report, results, write_model, write_study

from fairrefuse.assessment.estimate import Estimate
from fairrefuse.base import paths
from fairrefuse.base.storage import read_json, write_json
from fairrefuse.report.latex import escape
from fairrefuse.report.table import write_rows

LATEX = shutil.which("pdflatex")


def test_each_figure_is_an_svg_and_a_pdf_of_a_columns_width_beside_its_data(full_study):
    folder = full_study / "reports/figures"
    names = {file.stem for file in folder.iterdir()}
    assert names == {
        "rates",
        "ratios",
        "trade_off",
        "roc",
        "calibration",
        "decision_curve",
        "severity",
        "importance",
        "flow",
    }
    for name in names:
        pdf = (folder / f"{name}.pdf").read_bytes()
        assert b"/MediaBox [ 0 0 237.6 " in pdf
        assert b"/Type3" not in pdf
        assert 'width="237.6pt"' in (folder / f"{name}.svg").read_text(encoding="utf-8")
        assert len(pd.read_csv(folder / f"{name}.csv")) > 1
    drawn = pd.read_csv(folder / "rates.csv").set_index("group").loc["old"]
    found = read_json(full_study / "reports/results.json")["methods"]["fairrefuse_plus"]["attributes"]["age"]
    assert drawn["recall_low"] == found["groups"]["old"]["recall"]["low"]


def test_in_csv_an_infinite_limit_differs_from_an_undefined_one(tmp_path):
    estimates = [(2.0, 1.5, 3.0), (None, 1.5, None), (None, None, None)]
    write_rows(
        [{"ratio": Estimate(*numbers)} for numbers in estimates],
        tmp_path / "t.csv",
    )
    assert pd.read_csv(tmp_path / "t.csv")["ratio_high"].tolist() == pytest.approx(
        [3, math.inf, math.nan], nan_ok=True
    )


def test_latex_gets_symbols_as_commands_and_accents_whole():
    assert escape("≥65 & Mu\N{COMBINING DIAERESIS}ller") == r"$\geq$65 \& Müller"


def test_the_flow_and_the_methods_give_the_counts_and_the_settings(tmp_path):
    samples = cohort(100).assign(person_id=lambda it: np.repeat(it.person_id[:50].to_numpy(), 2))
    root = write_model(write_study(tmp_path, samples, folds=5, source="table"), "stacking")
    lost = {"reason": "no_label", "explanation": "the label is missing", "samples": 7, "people": 3}
    write_json(
        read_json(root / paths.FINDINGS) | {"excluded": 7, "flow": {"left_out": [lost]}},
        root / paths.FINDINGS,
    )
    flow = results(root)["participants"]["flow"]
    positive = samples.query("label == 1").person_id.nunique()
    assert [(it["people"], it["samples"]) for it in flow] == [(53, 107), (3, 7), (50, 100), (50, 100)]
    text = (root / "reports/paper/methods.txt").read_text(encoding="utf-8")
    for phrase in [
        "107 samples from 53 people",
        "7 samples because the label is missing",
        f"{positive} people ({positive / 50:.1%}) had at least one positive label",
        "audio (2 features)",
        "learning rate 0.002",
        "5-fold cross-validation",
        "Korn and Graubard",
    ]:
        assert phrase in text


def test_the_first_table_counts_people_by_label(full_study):
    table = pd.read_csv(full_study / "reports/tables/characteristics.csv").set_index(
        ["characteristic", "level"]
    )
    positive = pd.read_parquet(full_study / paths.SAMPLES).query("label == 1")
    old = positive["age"] == "old"
    assert table.loc[("age", "old"), "positive"] == f"{old.sum()} ({old.mean():.1%})"
    assert table.loc[("symptom score", "median (IQR)"), "positive"].startswith(
        f"{positive.severity.median():g} ("
    )


def test_the_checklist_has_every_item_and_points_only_to_sections_that_exist(full_study):
    items = pd.read_csv(full_study / "reports/paper/tripod_ai.csv", dtype=str).fillna("")
    assert len(items) == 52
    assert {int(item.rstrip("abcdefg")) for item in items["item"]} == set(range(1, 28))
    assert (items["in_this_report"] + items["left_to_the_author"]).str.len().all()
    headings = re.findall(r"<h2>(.*?)</h2>", (full_study / "reports/report.html").read_text(encoding="utf-8"))
    places = {place for cell in items["in_this_report"] for place in cell.split(", ")}
    assert places - set(headings) == {"", "For a second cohort"}


@pytest.mark.slow
@pytest.mark.skipif(LATEX is None, reason="pdflatex is not installed")
def test_every_table_compiles_and_fits_a_page(full_study, tmp_path):
    groups = (
        "≥65",
        "[18\N{EN DASH}64]",
        "Māori, Ελληνικά",
        "W" * 70,
        "*ñ_ß^~ 5µg ±Ø",
        *(f"site {n}" for n in range(20)),
    )
    root = write_model(
        write_study(tmp_path / "many", cohort(900, groups), folds=5, methods=METHODS), "stacking"
    )
    report(root, report={"prevalence": 0.05})
    files = sorted(file for study in (full_study, root) for file in (study / "reports").rglob("*.tex"))
    assert r"$\geq$65" in (root / "reports/tables/groups.tex").read_text(encoding="utf-8")
    # With few groups, each table also fits one float.
    floated = [file for file in files if file.is_relative_to(full_study / "reports/tables")]
    body = [
        *(rf"\input{{{file}}}\clearpage" for file in files),
        *(rf"\begin{{table}}[p]\centering\input{{{file}}}\end{{table}}\clearpage" for file in floated),
    ]
    document = [
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\sloppy",
        *body,
        r"\end{document}",
    ]
    (tmp_path / "paper.tex").write_text("\n".join(document))
    command = [LATEX, "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "paper.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert run.returncode == 0, run.stdout[-2000:]
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert not re.findall(r"Overfull.*|Float too large.*|Missing character.*", log)
