"""One schema gives the defaults, the descriptions, the options and the reference."""

import pytest
import yaml
from studies import ROOT
from typer.testing import CliRunner

from fairrefuse.cli import app
from fairrefuse.config import Params, load_params
from fairrefuse.config.options import OPTIONS, as_options
from fairrefuse.config.reference import default_params_file, reference_page
from fairrefuse.study.params_file import add_missing_keys


def test_the_shipped_file_and_the_reference_page_are_current():
    assert load_params(ROOT / "params.yaml") == Params()
    assert (ROOT / "params.yaml").read_text() == default_params_file(), "run `make reference`"
    assert (ROOT / "docs/parameters.md").read_text() == reference_page(), "run `make reference`"


def test_every_key_is_described():
    rows = [line.split(" | ") for line in reference_page().splitlines() if line.startswith("| `")]
    assert len(rows) > 100
    assert [row[0] for row in rows if len(row[-1].split()) < 3] == []


def test_an_options_help_is_its_keys_description():
    shown = " ".join(CliRunner().invoke(app, ["init", "--help"]).output.split())
    assert "--cutoff SCORE The lowest score that counts as depressed." in shown


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("groups", {"sex": {"1": "male", "2": "female"}, "site": {"a": "north"}}),
        ("bands", {"age": [40.0, 60.5]}),
        ("where", {"visit": "1", "arm": "b"}),
        ("missing", ["-99", "phq9=99"]),
    ],
)
def test_a_printed_option_gives_its_setting_back(key, value):
    words = list(as_options({key: value}))
    assert set(words[::2]) == {f"--{key}"}
    assert OPTIONS[key].parse(words[1::2]) == value


@pytest.mark.parametrize("stamp", ["", "format: 1\n"])
def test_an_earlier_file_keeps_the_meaning_of_its_missing_keys(tmp_path, stamp):
    file = tmp_path / "params.yaml"
    file.write_text(f"{stamp}lr: 0.1  # mine\nfusion:\n  plus:\n    strength: 0.5\n")
    params = load_params(file)
    assert (params.encoder.long_sequences, params.fusion.plus.smoothing) == ("cut", 0.6)
    assert (params.report.validation, params.fusion.plus.strength) == (None, 0.5)

    add_missing_keys(file)
    assert "lr: 0.1  # mine" in file.read_text()
    assert yaml.safe_load(file.read_text())["format"] == 3
    assert load_params(file) == params


def test_a_current_file_gets_the_defaults(tmp_path):
    (tmp_path / "params.yaml").write_text("format: 3\n")
    assert load_params(tmp_path / "params.yaml") == Params()
