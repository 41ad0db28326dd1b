"""What the ingest stage reads."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from fairrefuse import layout
from fairrefuse.params.base import Modalities, Name, Natural, Section, View
from fairrefuse.params.simulated import SimulatedSettings


def _not_one(folds: int) -> int:
    if folds == 1:
        raise ValueError("use 0 for a single split, or 2 or more folds")
    return folds


class SourceChoice(View):
    source: Name = "simulated"
    path: Path = layout.NO_PATH
    attribute: str = "gender"


class ReadingSettings(Section):
    """How a source's files are read."""

    strict: bool = False


class IngestParams(View):
    modalities: Modalities = Field(default=["audio", "visual"])
    folds: Annotated[Natural, AfterValidator(_not_one)] = 0
    split_seed: Natural = 0
    data: SourceChoice = SourceChoice()
    reading: ReadingSettings = ReadingSettings()
    simulated: SimulatedSettings = SimulatedSettings()
