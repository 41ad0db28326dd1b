"""All that a plugin imports: the types that it is given and gives back."""

import importlib
from typing import TYPE_CHECKING, Any

from pydantic import Field

from fairrefuse.base.errors import FairReFuseError
from fairrefuse.config import Section

if TYPE_CHECKING:
    from fairrefuse.cohort.cohort import Cohort
    from fairrefuse.cohort.finding import Finding
    from fairrefuse.cohort.fold import Targets
    from fairrefuse.cohort.recording import Recording
    from fairrefuse.fusion.evidence import Evidence
    from fairrefuse.fusion.plus.inputs import Inputs
    from fairrefuse.networks.debiasing.head import Head, StepTargets
    from fairrefuse.recordings.averaging import average_frames
    from fairrefuse.recordings.decoding import MediaError
    from fairrefuse.recordings.media import Media

__all__ = [
    "Cohort",
    "Evidence",
    "FairReFuseError",
    "Field",
    "Finding",
    "Head",
    "Inputs",
    "Media",
    "MediaError",
    "Recording",
    "Section",
    "StepTargets",
    "Targets",
    "average_frames",
]

# Imported on first use, so that a plugin loads no package that its stage does not depend on.
_HOMES = {
    "Cohort": "cohort.cohort",
    "Evidence": "fusion.evidence",
    "Finding": "cohort.finding",
    "Head": "networks.debiasing.head",
    "Inputs": "fusion.plus.inputs",
    "Media": "recordings.media",
    "MediaError": "recordings.decoding",
    "Recording": "cohort.recording",
    "StepTargets": "networks.debiasing.head",
    "Targets": "cohort.fold",
    "average_frames": "recordings.averaging",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fairrefuse.plugin' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fairrefuse.{_HOMES[name]}"), name)
