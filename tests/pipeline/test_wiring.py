"""dvc.yaml says what each stage really reads."""

import ast
import importlib

import pytest
import yaml
from import_graph import PACKAGE, ROOT, code_of, imported_names, with_code_deps

from fairrefuse.core.library import files_in
from fairrefuse.params.base import load_params
from fairrefuse.params.study import StudyParams
from fairrefuse.study.params_file import assign
from fairrefuse.study.sizing import NEW_DEFAULTS
from fairrefuse.training.resume import TRAINING_CODE

DEFINITIONS = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
STAGES = {name: stage.get("do", stage) for name, stage in DEFINITIONS.items()}


def leaves(tree, prefix=""):
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}"


def script(stage):
    return ROOT / "stages" / f"{STAGES[stage]['cmd'].split()[2]}.py"


def keys_read_by(stage):
    for node in ast.walk(ast.parse(script(stage).read_text())):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "load_params":
            (name,) = (it for it in imported_names(script(stage)) if it.endswith(f".{node.args[0].id}"))
            module, _, model = name.rpartition(".")
            return set(leaves(getattr(importlib.import_module(module), model)().model_dump()))
    return set()


def test_the_shipped_file_has_every_key_at_its_default():
    shipped = yaml.safe_load((ROOT / "params.yaml").read_text())
    assert set(leaves(shipped)) == set(leaves(StudyParams().model_dump()))
    # The schema's defaults keep the meaning of an older file.
    expected = StudyParams().model_dump()
    for key, value in NEW_DEFAULTS.items():
        assign(expected, key, value)
    assert load_params(StudyParams, ROOT / "params.yaml") == StudyParams(**expected)


@pytest.mark.parametrize("stage", sorted(set(STAGES) - {"validate"}))
def test_a_stage_tracks_exactly_the_keys_that_it_reads(stage):
    tracked = tuple(f"{key}." for key in STAGES[stage].get("params", []))
    assert {
        key for key in leaves(StudyParams().model_dump()) if f"{key}.".startswith(tracked)
    } == keys_read_by(stage)


def test_every_key_is_read_by_a_stage_that_does_work():
    read = set().union(*(keys_read_by(stage) for stage in STAGES if stage != "validate"))
    assert set(leaves(StudyParams().model_dump())) - read == {"format"}


def test_each_stage_depends_on_the_code_that_it_imports():
    pipeline = (ROOT / "dvc.yaml").read_text()
    assert pipeline == with_code_deps(pipeline), "run `make deps`"


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("report/templates/page.html", {"report", "evaluate"}),
        ("fusion/rules/stacking.py", {"validate", "refnet", "probe", "export", "evaluate"}),
        ("training/trainer.py", {"train", "embed", "cross_attention", "probe", "export", "evaluate"}),
    ],
)
def test_an_edit_reaches_only_the_stages_that_run_the_file(file, stages):
    assert {
        name
        for name, stage in STAGES.items()
        if any((PACKAGE / file).is_relative_to(ROOT / dep) for dep in stage["deps"])
    } == stages


def test_only_the_stages_that_run_networks_import_torch_and_none_imports_dvc():
    def importers(library):
        names = {
            stage: [name for file in code_of(stage) for name in imported_names(file)] for stage in STAGES
        }
        return {stage for stage in STAGES if any(name.split(".")[0] == library for name in names[stage])}

    assert importers("torch") - {"extract", "probe", "evaluate"} == {
        "train",
        "embed",
        "cross_attention",
        "export",
    }
    assert importers("dvc") == set()


@pytest.mark.parametrize("stage", ["train", "cross_attention"])
def test_resumable_state_is_tied_to_all_the_code_that_training_imports(stage):
    digested = {file for part in TRAINING_CODE for file in files_in(PACKAGE / part)}
    assert {file.name for file in code_of(stage) - digested - {script(stage)}} <= {"__init__.py"}
