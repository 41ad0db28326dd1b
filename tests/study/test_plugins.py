"""A slip in a study's own module is named."""

from contextlib import chdir

import pytest
from folds import make_evidence, make_fold

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.fusion.protocol import fit_and_predict
from fairrefuse.params.fusion import FusionSettings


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
        ("{}", ".probabilities", r"shape \(120, 2\)"),
        ("{}", ".probabilities.mean(axis=1)", "returned nan"),
        ("{}", ".probabilities[:, 1] * 0 + 3", "returned 3"),
    ],
)
def test_a_rule_that_returns_the_wrong_thing_is_refused(tmp_path, state, scores, message):
    write_plugin(tmp_path, "rules", f"fit = lambda *_: {state}\nscore = lambda _, evidence: evidence{scores}")
    with chdir(tmp_path), pytest.raises(FairReFuseError, match=rf"mine\.py .*{message}"):
        fit_and_predict("mine", make_evidence(), make_fold(), FusionSettings())
