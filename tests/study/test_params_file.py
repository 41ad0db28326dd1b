"""Editing params.yaml, also after DVC has laid it out anew."""

import pytest
import yaml
from dvc.utils.hydra import apply_overrides

from fairrefuse.config.reference import default_params_file
from fairrefuse.study import template, yaml_file
from fairrefuse.study.params_file import assign, leaves
from fairrefuse.study.use import use_source

VALUES = [None, "no", 3, [], ["a", "b"], [{"a": 1}], {}, {"a": {"b": [1]}}]


@pytest.fixture(params=["as written", "after an experiment"])
def file(request, tmp_path):
    (path := tmp_path / "params.yaml").write_text(default_params_file())
    if request.param == "after an experiment":
        apply_overrides(path, ["lr=0.0005"])
    return path


@pytest.mark.parametrize("value", VALUES, ids=str)
@pytest.mark.parametrize("start", [0, 1])
def test_any_key_takes_any_value_and_the_others_stay(file, value, start):
    document, expected = yaml_file.load(file), yaml.safe_load(file.read_text())
    for key, _ in list(leaves(expected))[start::2]:
        assign(document, key, value)
        assign(expected, key, value)
    assert yaml.load(yaml_file.dump(document), yaml.CSafeLoader) == expected


def test_the_source_can_be_switched_and_comments_stay(file, monkeypatch):
    monkeypatch.chdir(file.parent)
    use_source("nhanes", None)
    assert yaml.safe_load(file.read_text())["data"]["source"] == "nhanes"
    assert "# The modalities to use" in file.read_text()


def test_a_new_study_does_not_inherit_the_checkouts_experiment(tmp_path, monkeypatch):
    monkeypatch.setattr(template, "_STARTERS", ())
    monkeypatch.setattr(template, "ROOT", tmp_path)
    (tmp_path / "params.yaml").write_text("lr: 0.0005")
    assert template.starter_files()["params.yaml"].decode() == default_params_file()
