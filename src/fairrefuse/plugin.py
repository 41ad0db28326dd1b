"""All that a plugin imports. docs/extending.md has an example of each kind."""

import importlib
from typing import TYPE_CHECKING, Any

from pydantic import Field

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.cohort.cohort import Cohort, Finding
from fairrefuse.cohort.fold import Targets
from fairrefuse.cohort.recording import Recording
from fairrefuse.config import Section
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.recordings.averaging import average_frames
from fairrefuse.recordings.decoding import MediaError
from fairrefuse.recordings.media import Media

if TYPE_CHECKING:
    from fairrefuse.networks.debiasing.head import Head, StepTargets

__all__ = [
    "Cohort",
    "Evidence",
    "FairReFuseError",
    "Field",
    "Finding",
    "Head",
    "Media",
    "MediaError",
    "Recording",
    "Section",
    "StepTargets",
    "Targets",
    "average_frames",
]


def __getattr__(name: str) -> Any:
    """The heads bring torch, which a source or a rule should not wait for."""
    if name not in ("Head", "StepTargets"):
        raise AttributeError(f"module 'fairrefuse.plugin' has no attribute {name!r}")
    return getattr(importlib.import_module("fairrefuse.networks.debiasing.head"), name)
