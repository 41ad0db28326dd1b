"""All that a plugin imports. docs/extending.md has an example of each kind."""

import importlib
from typing import TYPE_CHECKING, Any

from pydantic import Field

from fairrefuse.core.errors import FairReFuseError
from fairrefuse.core.fold import Targets
from fairrefuse.core.recording import Recording
from fairrefuse.data.cohort import Cohort, Finding
from fairrefuse.data.media.averaging import average_frames
from fairrefuse.data.media.decoding import MediaError
from fairrefuse.data.media.media import Media
from fairrefuse.fusion.evidence import Evidence
from fairrefuse.params.base import Section

if TYPE_CHECKING:
    from fairrefuse.debiasing.head import Head, StepTargets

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
    return getattr(importlib.import_module("fairrefuse.debiasing.head"), name)
