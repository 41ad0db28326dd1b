"""A study's own modules: their faults, their parameters, and the models made with them."""

from contextlib import chdir

import numpy as np
import pytest
from folds import make_evidence, make_fold

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import FusionSettings
from fairrefuse.fusion.protocol import fit_and_predict
from fairrefuse.fusion.rule import Rule
from fairrefuse.steps.predict import predict_files
from fairrefuse.study.params_file import add_missing_keys


def write_plugin(root, kind, code):
    (root / "plugins" / kind).mkdir(parents=True)
    (root / "plugins" / kind / "mine.py").write_text(code)


@pytest.mark.parametrize(
    ("kind", "change", "code", "message"),
    [
        ("rules", {"methods.plain": ["mine"]}, "\ndef fit(:", "line 2"),
        ("rules", {"methods.plain": ["mine"]}, "fit = print", "must define score"),
        (
            "variants",
            {"methods.mine": ["stacking"]},
            "\n\nimport absent",
            "line 3, cannot be loaded: No module",
        ),
        ("encoders", {"encoder.rows": "mine"}, "", "must define Encoder"),
        ("sources", {"data.source": "mine"}, "", "must define preset and open_cohort"),
    ],
)
def test_a_broken_module_stops_the_first_stage(study, capsys, kind, change, code, message):
    write_plugin(study.root, kind, code)
    with pytest.raises(SystemExit, match="2"):
        study.set(change).stage("validate")
    error = capsys.readouterr().err
    assert f"plugins/{kind}/mine.py" in error
    assert message in error


@pytest.mark.parametrize(
    ("state", "scores", "message"),
    [
        ("None", "", "dict of numeric arrays"),
        ("{'model': object()}", "", "dict of numeric arrays"),
        ("{}", ".probabilities", r"shape \(20, 2\)"),
        ("{}", ".probabilities.mean(axis=1)", "returned nan"),
        ("{}", ".probabilities[:, 1] * 0 + 3", "returned 3"),
    ],
)
def test_a_rule_that_returns_the_wrong_thing_is_refused(tmp_path, state, scores, message):
    write_plugin(tmp_path, "rules", f"fit = lambda *_: {state}\nscore = lambda _, evidence: evidence{scores}")
    with chdir(tmp_path), pytest.raises(FairReFuseError, match=rf"mine\.py .*{message}"):
        next(fit_and_predict(Rule("mine"), make_evidence(), make_fold(), [FusionSettings()]))


SHIFTED = """
import numpy as np
from fairrefuse.plugin import Field
from fairrefuse.plugin import Section

class Parameters(Section):
    level: float = Field(0.5, le=1)

fit = lambda *_: {}
score = lambda _, evidence: np.full(len(evidence), parameters.level)
"""


@pytest.mark.parametrize(
    ("values", "message"),
    [({"level": 2}, "`plugins.rules.mine.level` is 2"), ({"levl": 1}, "mine.levl` is not a parameter")],
)
def test_a_plugins_parameters_are_validated(study, capsys, values, message):
    write_plugin(study.root, "rules", SHIFTED)
    with pytest.raises(SystemExit, match="2"):
        study.set({"methods": {"plain": ["mine"]}, "plugins.rules": {"mine": values}}).stage("validate")
    assert message in capsys.readouterr().err


def test_a_model_keeps_its_plugins_parameters_and_refuses_an_edited_plugin(study, cohort):
    write_plugin(study.root, "rules", SHIFTED)
    study.use_table(cohort, ["survey"]).set({"methods": {"plain": ["mine"]}, "report.tracked": ["mine"]})
    with chdir(study.root):
        assert add_missing_keys(study.root / "params.yaml") == 1
        assert study.params["plugins"]["rules"] == {"mine": {"level": 0.5}}
        study.set({"plugins.rules.mine.level": 0.25}).run_stages().set({"plugins.rules.mine.level": 0.75})
        np.testing.assert_array_equal(predict_files(study.root / "data/model", cohort).score, 0.25)
        study.append("plugins/rules/mine.py", "# edited\n")
        with pytest.raises(FairReFuseError, match=r"mine\.py is missing, or is not the file"):
            predict_files(study.root / "data/model", cohort)


def test_a_rule_that_decides_by_group_is_never_exported(study, capsys):
    write_plugin(study.root, "rules", SHIFTED + "decide = lambda state, scores, groups: groups == 0")
    study.set({"methods": {"plain": ["mine", "stacking"]}}).stage("validate")
    with pytest.raises(SystemExit, match="2"):
        study.set({"model.method": "mine"}).stage("validate")
    assert (
        "cannot define `decide`. Of this study's `methods`, these qualify: stacking"
        in capsys.readouterr().err
    )
