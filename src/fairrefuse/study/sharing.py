"""Whether `dvc push` uploads the model. DVC takes no parameter for this, so dvc.yaml itself changes."""

import re
from pathlib import Path

from fairrefuse.base import paths
from fairrefuse.base.errors import FairReFuseError
from fairrefuse.base.storage import read_json, write_text
from fairrefuse.base.yaml_limits import checked_yaml
from fairrefuse.config import load_params
from fairrefuse.fusion.methods import choose_method, needs_bank
from fairrefuse.fusion.rules import plus
from fairrefuse.model.card import describe_holdings

_MODEL_OUTPUT = re.compile(rf"(- {paths.MODEL.as_posix()}:\s+\{{?push: )(true|false)")


def is_shared(study: Path) -> bool:
    """Whether `dvc push` uploads the study's model."""
    return with_sharing(study, shared=True) == _pipeline(study)


def with_sharing(study: Path, *, shared: bool) -> str:
    """The text that the study's dvc.yaml would have, with the model `shared` or not."""
    text, found = _MODEL_OUTPUT.subn(rf"\g<1>{str(shared).lower()}", _pipeline(study))
    if not found:
        raise FairReFuseError(
            f"{paths.PIPELINE} has no `{paths.MODEL}: {{push: false}}` in `export`. Restore it."
        )
    return text


def share_model(study: Path, *, shared: bool) -> None:
    """Rewrite the study's dvc.yaml, so that `dvc push` uploads the model or skips it."""
    write_text(with_sharing(study, shared=shared), study / paths.PIPELINE)


def describe_shared(study: Path) -> str:
    """What the model tells of participants: the exported one, or else the one that params.yaml asks for."""
    if (manifest := study / paths.MODEL / "model.json").is_file():
        details = read_json(manifest)
        # Every model of formats 1 and 2 holds rows, and does not say so.
        return describe_holdings(holds_rows=details.get("holds_rows", True), variant=details["variant"])
    params = load_params(study / paths.PARAMS)
    method = choose_method(params, params.model.method)
    in_plus = method.rule == "plus" and plus.holds_rows(params.fusion.plus)
    return describe_holdings(holds_rows=needs_bank(method.rule) or in_plus, variant=str(method.variant))


def _pipeline(study: Path) -> str:
    return checked_yaml(study / paths.PIPELINE).decode()
