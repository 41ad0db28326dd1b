"""`fairrefuse methods`: the full study, or the default one."""

from typing import Any

from fairrefuse.base import paths
from fairrefuse.base.storage import write_text
from fairrefuse.config import Params
from fairrefuse.fusion.methods import plan_methods
from fairrefuse.study import params_file, yaml_file
from fairrefuse.study.params_file import Key

_PAPERS_RULES = ["alone", "ensemble", "stacking", "refnet"]
_EVERYTHING: dict[Key, Any] = {
    ("methods",): {
        "plain": [*_PAPERS_RULES, "threshold_optimizer", "plus"],
        "cid": list(_PAPERS_RULES),
        "cid_shuffled": ["stacking", "refnet"],
        "reweighed": ["stacking"],
        "group_dro": ["stacking"],
        "adversary": ["stacking"],
    },
    ("cross_attention",): ["plain", "cid"],
    ("baselines",): ["logistic", "length", "demographics", "last_score", "conditions"],
    ("consistency", "sweep"): [1, 3, 10, 20],
}
_AGAINST_CONTROL = {"method": "fairrefuse", "against": "cid_shuffled_refnet", "figure": "equalised_odds"}


def choose_methods(*, everything: bool) -> int:
    """Rewrite params.yaml, and count the methods that then run whatever the data."""
    document = yaml_file.load(paths.PARAMS)
    before = params_file.validate(document, paths.PARAMS)
    defaults = Params().model_dump()
    changes = {key: value if everything else _at(defaults, key) for key, value in _EVERYTHING.items()}
    if len(before.modalities) < 2:
        changes["cross_attention",] = []
    comparisons = [named for named in before.report.model_dump()["comparisons"] if named != _AGAINST_CONTROL]
    changes["report", "comparisons"] = [*comparisons, _AGAINST_CONTROL] if everything else comparisons
    for key, value in changes.items():
        params_file.assign(document, key, value)
    after = params_file.validate(document, paths.PARAMS)
    write_text(yaml_file.dump(document), paths.PARAMS)
    return len(plan_methods(after))


def _at(settings: Any, key: Key) -> Any:
    return _at(settings[key[0]], key[1:]) if key else settings
