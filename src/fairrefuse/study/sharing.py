"""Whether `dvc push` uploads the model. DVC takes no parameter for this, so dvc.yaml itself changes."""

from pathlib import Path
from typing import Any

from fairrefuse.core import paths
from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.storage import write_text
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


def _model_output(pipeline: Any) -> Any:
    for output in pipeline.get("stages", {}).get("export", {}).get("outs", []):
        if isinstance(output, dict) and paths.MODEL.as_posix() in output:
            return output[paths.MODEL.as_posix()]
    raise FairReFuseError(
        f"{paths.PIPELINE} has no `{paths.MODEL}: {{push: false}}` in `export`. Restore it."
    )
