"""Train a multimodal depression detector and learn whom it fails."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairrefuse.classifier import FairReFuseClassifier
    from fairrefuse.errors import FairReFuseError
    from fairrefuse.fusion.referee import RefNet
    from fairrefuse.models.cid import CID
    from fairrefuse.report.audit import audit

__version__ = "0.1.0"
__all__ = ["CID", "FairReFuseClassifier", "FairReFuseError", "RefNet", "audit"]

# Imported on first use, so that a stage or command pays only for what it needs.
_HOMES = {
    "CID": "models.cid",
    "FairReFuseClassifier": "classifier",
    "FairReFuseError": "errors",
    "RefNet": "fusion.referee",
    "audit": "report.audit",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fairrefuse' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fairrefuse.{_HOMES[name]}"), name)
