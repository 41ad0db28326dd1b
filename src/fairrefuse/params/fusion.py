"""What the refnet stage reads."""

from typing import Literal

from pydantic import Field

from fairrefuse.params.base import Modalities, Section
from fairrefuse.params.methods import MethodParams

Rows = Literal["validation", "train", "cross_fit"]


class FusionSettings(Section):
    rows: Rows = "validation"
    balanced: bool = True
    threshold: Literal["argmax", "balanced_accuracy"] = "argmax"


class FusionParams(MethodParams):
    modalities: Modalities = Field(default=["audio", "visual"])
    fusion: FusionSettings = FusionSettings()
