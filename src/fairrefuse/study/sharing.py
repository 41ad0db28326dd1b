"""Whether `dvc push` uploads the model. DVC takes no parameter for this, so dvc.yaml itself changes."""

from pathlib import Path
from typing import Any

from fairrefuse.core import paths
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.storage import read_json, write_text
from fairrefuse.fusion.methods import choose_method, needs_bank
from fairrefuse.model.card import describe_holdings
from fairrefuse.params.base import load_params
from fairrefuse.params.export import ExportParams
from fairrefuse.study import yaml_file


def is_shared(study: Path) -> bool:
    return bool(_model_output(yaml_file.load(study / paths.PIPELINE)).get("push", True))


def with_sharing(study: Path, *, shared: bool) -> str:
    """The text that dvc.yaml would have."""
    pipeline = yaml_file.load(study / paths.PIPELINE)
    _model_output(pipeline)["push"] = shared
    return yaml_file.dump(pipeline)


def share_model(study: Path, *, shared: bool) -> None:
    write_text(with_sharing(study, shared=shared), study / paths.PIPELINE)


def describe_shared(study: Path) -> str:
    """What the model tells of participants: the exported one, or else the one that params.yaml asks for."""
    if (manifest := study / paths.MODEL / "model.json").is_file():
        details = read_json(manifest)
        # Every model of formats 1 and 2 holds rows, and does not say so.
        return describe_holdings(holds_rows=details.get("holds_rows", True), variant=details["variant"])
    params = load_params(ExportParams, study / paths.PARAMS)
    method = choose_method(params, params.model.method)
    smoothed = method.rule == "plus" and params.fusion.plus.smoothing > 0
    return describe_holdings(holds_rows=needs_bank(method.rule) or smoothed, variant=str(method.variant))


def _model_output(pipeline: Any) -> Any:
    for output in pipeline.get("stages", {}).get("export", {}).get("outs", []):
        if isinstance(output, dict) and paths.MODEL.as_posix() in output:
            return output[paths.MODEL.as_posix()]
    raise FairReFuseError(
        f"{paths.PIPELINE} has no `{paths.MODEL}: {{push: false}}` in `export`. Restore it."
    )
