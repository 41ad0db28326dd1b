"""Train a multimodal depression detector and learn whom it fails."""

import importlib
from typing import TYPE_CHECKING, Any

from fairrefuse.base.version import __version__ as __version__

if TYPE_CHECKING:
    from fairrefuse.base.errors import FairReFuseError
    from fairrefuse.classifier import FairReFuseClassifier
    from fairrefuse.fusion.referee import RefNet
    from fairrefuse.networks.debiasing.cid import CID
    from fairrefuse.steps.audit import audit
    from fairrefuse.steps.evaluate.cohort import evaluate

__all__ = ["CID", "FairReFuseClassifier", "FairReFuseError", "RefNet", "audit", "evaluate"]

# Imported on first use, so that a stage or command pays only for what it needs.
_HOMES = {
    "CID": "networks.debiasing.cid",
    "FairReFuseClassifier": "classifier",
    "FairReFuseError": "base.errors",
    "RefNet": "fusion.referee",
    "audit": "steps.audit",
    "evaluate": "steps.evaluate.cohort",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fairrefuse' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fairrefuse.{_HOMES[name]}"), name)
