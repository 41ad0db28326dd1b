"""Train a multimodal depression detector and learn whom it fails."""

import importlib
from typing import TYPE_CHECKING, Any

from fairrefuse import aliases

if TYPE_CHECKING:
    from fairrefuse.classifier import FairReFuseClassifier
    from fairrefuse.core.errors import FairReFuseError
    from fairrefuse.debiasing.cid import CID
    from fairrefuse.fusion.referee import RefNet
    from fairrefuse.pipeline.audit import audit
    from fairrefuse.pipeline.evaluate.cohort import evaluate

__version__ = "0.3.0"
__all__ = ["CID", "FairReFuseClassifier", "FairReFuseError", "RefNet", "audit", "evaluate"]

# Imported on first use, so that a stage or command pays only for what it needs.
_HOMES = {
    "CID": "debiasing.cid",
    "FairReFuseClassifier": "classifier",
    "FairReFuseError": "core.errors",
    "RefNet": "fusion.referee",
    "audit": "pipeline.audit",
    "evaluate": "pipeline.evaluate.cohort",
}
aliases.install()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fairrefuse' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fairrefuse.{_HOMES[name]}"), name)
