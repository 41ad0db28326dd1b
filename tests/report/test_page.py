import csv
import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from report.conftest import FORMULA, SCRIPT

from fairrefuse.base.storage import read_json
from fairrefuse.report.terminal import print_study

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
# The page allows no script, so another page frames it and says what the browser made of it.
INSPECTOR = """<iframe src="report.html" width="1100" height="800"></iframe><pre id="seen"></pre><script>
onload = () => {
  const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
  const folded = page.documentElement.scrollHeight;
  const findings = page.getElementById("findings").getBoundingClientRect().bottom;
  all("details").forEach((fold) => fold.open = true);
  document.getElementById("seen").textContent = JSON.stringify({
    headings: all("h2").map((heading) => heading.innerText),
    text: page.body.innerText,
    folded,
    scripts: page.scripts.length,
    drawn: all("img").map((image) => image.naturalWidth > 0),
    findings,
    overflow: [1100, 390].map((width) => {
      frames[0].frameElement.width = width;
      return page.documentElement.scrollWidth - page.documentElement.clientWidth;
    }),
  });
};</script>"""


def test_the_page_is_self_contained_and_holds_no_person(full_study):
    page = (full_study / "reports/report.html").read_text(encoding="utf-8")
    assert {link[:5] for link in re.findall(r"(?:src|href)=\"([^\"]*)", page)} == {"data:"}
    assert not re.search(r"url\(|@import|<script|\x1b", page)
    for path in (full_study / "reports").rglob("*.*"):
        assert b"person-0" not in path.read_bytes()


def test_group_names_stay_text_in_the_charts(full_study):
    chart = ElementTree.parse(full_study / "reports/figures/roc.svg")
    texts = {element.text for element in chart.iter("{http://www.w3.org/2000/svg}text")}
    assert {f"gender: {SCRIPT}", f"gender: {FORMULA}"} < texts
    assert any(text.startswith("gender: [red]$\\input{x}$") for text in texts)


def test_group_names_stay_text_in_spreadsheets(full_study):
    cells = set()
    for path in (full_study / "reports").rglob("*.csv"):
        cells.update(*csv.reader(path.read_text(encoding="utf-8").splitlines()))
    assert {"'" + FORMULA, SCRIPT} < cells
    assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]


def test_group_names_stay_text_in_latex(full_study):
    table = (full_study / "reports/tables/groups.tex").read_text(encoding="utf-8")
    assert r"\textless{}script\textgreater{}" in table
    assert r"{[}red{]}\$\textbackslash{}input" in table
    assert r"100\%" in table


def test_group_names_stay_text_in_the_terminal(full_assessment, capsys):
    print_study(replace(full_assessment, attribute="[red]\x1b[2J"))
    assert r"Ratios by [red]\x1b[2J" in capsys.readouterr().out


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_a_real_browser_draws_the_page(full_study, tmp_path):
    shutil.copy(full_study / "reports/report.html", tmp_path)
    (tmp_path / "inspector.html").write_text(INSPECTOR)
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--allow-file-access-from-files"),
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    command = [CHROMIUM, *flags, "--dump-dom", (tmp_path / "inspector.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    seen = json.loads(html.unescape(re.search(r'<pre id="seen">(.*?)</pre>', dom, re.S)[1]))

    assert seen["headings"][:3] == ["Findings", "Clinical figures", "Severity"]
    assert {"What each part adds", "The paper", "Model card"} < set(seen["headings"])
    assert (seen["scripts"], seen["overflow"], seen["drawn"]) == (0, [0, 0], [True] * 9)
    assert seen["folded"] < 1600
    assert SCRIPT in seen["text"]
    assert seen["findings"] < 800
    ratio = read_json(full_study / "reports/results.json")["methods"]["fairrefuse_plus"]["statistical_parity"]
    assert (
        f"{ratio['value']:.2f}\n[{ratio['low']:.2f}, {ratio['high']:.2f}]\n{ratio['verdict']}" in seen["text"]
    )
